#include "instrument/probes.h"

enum {
    GS = 0x65,
    JUMP_IF_EQUAL = 0x74,
    JUMP_IF_RCX_ZERO = 0xe3,
    JUMP_SHORT = 0xeb,
    RCX = 1,
    RSP = 4,
};

static uint32_t offset_of_word(uint32_t word) {
    return (uint32_t)(offsetof(struct loops_thread, words) + word * sizeof(uint64_t));
}

static void borrow_rcx(struct assembler *out) {
    ASSEMBLE(out, 0x48, 0x8d, 0x64, 0x24, 0x80, 0x51); /* lea -128(%rsp),%rsp; push %rcx */
}

static void return_rcx(struct assembler *out) {
    ASSEMBLE(out, 0x59, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0); /* pop %rcx; lea 128(%rsp),%rsp */
}

static void load_rcx(struct assembler *out, uint32_t offset) {
    ASSEMBLE(out, GS, 0x48, 0x8b, 0x0c, 0x25);
    assembler_put32(out, offset);
}

static void add_to_rcx_and_store(struct assembler *out, int8_t amount, uint32_t offset) {
    ASSEMBLE(out, 0x48, 0x8d, 0x49, (uint8_t)amount, GS, 0x48, 0x89, 0x0c, 0x25);
    assembler_put32(out, offset);
}

static void call_hook(struct assembler *out, enum loops_hook hook) {
    ASSEMBLE(out, 0xff, 0x15);
    assembler_put_offset(out, (int32_t)(hook * sizeof(uint64_t)));
}

static void call_hook_with(struct assembler *out, enum loops_hook hook, uint32_t value) {
    ASSEMBLE(out, 0xb9); /* mov $value,%ecx */
    assembler_put32(out, value);
    call_hook(out, hook);
}

/* Leaves rcx borrowed where it does not jump. */
static void jump_unless_rcx_zero(struct assembler *out, uint32_t label) {
    uint32_t zero = assembler_skip(out, JUMP_IF_RCX_ZERO);
    return_rcx(out);
    assembler_jump(out, ASSEMBLER_ALWAYS, label);
    assembler_land(out, zero);
}

void probes_count(struct assembler *out, uint32_t word, uint8_t amount, bool keeps_flags) {
    if (keeps_flags) {
        borrow_rcx(out);
        load_rcx(out, offset_of_word(word));
        add_to_rcx_and_store(out, (int8_t)amount, offset_of_word(word));
        return_rcx(out);
    } else {
        ASSEMBLE(out, GS, 0x48, 0x83, 0x04, 0x25); /* addq $amount,%gs:offset */
        assembler_put32(out, offset_of_word(word));
        ASSEMBLE(out, amount);
    }
}

void probes_check_owner(struct assembler *out, bool keeps_flags) {
    borrow_rcx(out);
    if (keeps_flags)
        ASSEMBLE(out, 0x9c);                                 /* pushfq */
    ASSEMBLE(out, 0x64, 0x48, 0x8b, 0x0c, 0x25, 0, 0, 0, 0); /* mov %fs:0,%rcx */
    ASSEMBLE(out, 0x48, 0x03, 0x0d);                         /* add epoch(%rip),%rcx */
    assembler_put_offset(out, -LOOPS_EPOCH_DISTANCE);
    ASSEMBLE(out, GS, 0x48, 0x3b, 0x0c, 0x25); /* cmp %gs:owner,%rcx */
    assembler_put32(out, offsetof(struct loops_thread, owner));
    uint32_t is_own = assembler_skip(out, JUMP_IF_EQUAL);
    ASSEMBLE(out, 0x48, 0x8d, 0x0d); /* lea epoch(%rip),%rcx */
    assembler_put_offset(out, -LOOPS_EPOCH_DISTANCE);
    call_hook(out, LOOPS_HOOK_ADOPT);
    assembler_land(out, is_own);
    if (keeps_flags)
        ASSEMBLE(out, 0x9d); /* popfq */
    return_rcx(out);
}

void probes_join_burst(struct assembler *out, uint32_t label) {
    borrow_rcx(out);
    load_rcx(out, offsetof(struct loops_thread, chunk));
    jump_unless_rcx_zero(out, label);
    return_rcx(out);
}

void probes_begin_burst(struct assembler *out, uint32_t watch, uint32_t label) {
    uint32_t countdown = offset_of_word(loops_countdown_word(watch));
    borrow_rcx(out);
    load_rcx(out, countdown);
    uint32_t is_due = assembler_skip(out, JUMP_IF_RCX_ZERO);
    add_to_rcx_and_store(out, -1, countdown);
    uint32_t done = assembler_skip(out, JUMP_SHORT);
    assembler_land(out, is_due);
    call_hook_with(out, LOOPS_HOOK_BEGIN, watch);
    jump_unless_rcx_zero(out, label);
    assembler_land(out, done);
    return_rcx(out);
}

void probes_log_stretch(struct assembler *out, uint32_t stretch, uint32_t label) {
    borrow_rcx(out);
    call_hook_with(out, LOOPS_HOOK_STEP, stretch);
    uint32_t is_over = assembler_skip(out, JUMP_IF_RCX_ZERO);
    uint32_t goes_on = assembler_skip(out, JUMP_SHORT);
    assembler_land(out, is_over);
    return_rcx(out);
    assembler_jump(out, ASSEMBLER_ALWAYS, label);
    assembler_land(out, goes_on);
    return_rcx(out);
}

/* lea displacement(base,index,scale),%rcx, always with a SIB byte and 32 bits of displacement. */
static void load_address(struct assembler *out, const struct mobility *access) {
    bool has_base = access->base != REGISTER_NONE, has_index = access->index != REGISTER_NONE;
    unsigned base = has_base ? access->base : 5, index = has_index ? access->index : RSP;
    unsigned scale = has_index ? (unsigned)__builtin_ctz(access->scale) : 0;
    ASSEMBLE(out, (uint8_t)(0x48 | (index >> 3) << 1 | base >> 3), 0x8d,
             (uint8_t)((has_base ? 0x80 : 0) | RCX << 3 | RSP),
             (uint8_t)(scale << 6 | (index & 7) << 3 | (base & 7)));
    assembler_put32(out, (uint32_t)access->displacement + (base == RSP ? PROBES_STACK_DEPTH : 0));
}

void probes_log_access(struct assembler *out, const struct mobility *access,
                       uint64_t data_address) {
    borrow_rcx(out);
    if (access->relative_offset) {
        ASSEMBLE(out, 0x48, 0x8d, 0x0d);
        assembler_put_address(out, data_address);
    } else {
        load_address(out, access);
    }
    call_hook(out, LOOPS_HOOK_ACCESS);
    return_rcx(out);
}
