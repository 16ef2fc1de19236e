/* The module under test is this program, and arrays play the stacks. */
#include "support.h"
#include "unwind/expression.h"
#include "unwind/unwinder.h"

#include <dwarf.h>
#include <link.h>

/* `outer` calls `framed`, which calls `bare`. Only `bare` has no unwind data. None of them runs. */
__asm__(".text\n"
        "outer: .cfi_startproc; .cfi_undefined rip; call framed\n"
        "outer_return: hlt; .cfi_endproc\n"
        "framed: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
        "  mov %rsp, %rbp; .cfi_def_cfa_register rbp; sub $32, %rsp; call bare\n"
        "framed_return: leave; .cfi_def_cfa rsp, 8\n"
        "framed_end: ret; .cfi_endproc\n"
        "bare: push %rbp; push %rbx; mov %rsp, %rbx; sub $100, %rsp; and $-64, %rsp\n"
        "bare_loop: inc %rbp; dec %rax; jnz bare_loop\n"
        "  mov %rbx, %rsp; pop %rbx; pop %rbp; ret\n"
        "endless: jmp endless\n");
extern const char outer_return[], framed[], framed_return[], framed_end[], bare[], bare_loop[],
    endless[];

enum {
    STACK_ADDRESS = 0x7000,
    RBX = 3,
    RBP = 6,
    RSP = 7,
    RIP = 16,
    WORDS = 32
};
#define SLOT(index) (STACK_ADDRESS + 8 * (uint64_t)(index))

static struct mapped_module module = {.id = 1};
static struct address_space space;
static struct rule_cache cache;
static u64_vector frames;

static int map_program(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size, (void)context;
    VECTOR_FOR_EACH (segment, &module.image->segments) {
        uint64_t begin = info->dlpi_addr + segment->address;
        if (segment->executable)
            address_space_map(&space, (struct mapping){begin, begin + segment->file_size,
                                                       segment->file_offset, &module});
    }
    return 1;
}

static int set_up(void **state) {
    (void)state;
    struct elf_image *image = NULL;
    assert_succeeds(elf_image_open("/proc/self/exe", &image));
    module.image = image;
    module.frames = frame_index_create(image);
    return dl_iterate_phdr(map_program, NULL) - 1;
}

static struct snapshot snapshot_at(const char *code, const uint64_t *stack, size_t first,
                                   size_t end) {
    return (struct snapshot){
        &abi_native,
        {.values = {[RSP] = SLOT(first), [RIP] = (uintptr_t)code}, .known = 0x1ffff},
        {.copies = {{SLOT(first), {(const uint8_t *)(stack + first), 8 * (end - first)}}}}};
}

static void expect(struct snapshot snapshot, enum unwind_end end, size_t count,
                   const char *const *addresses) {
    frames.count = 0;
    assert_int_equal(unwind(&cache, &space, &snapshot, &frames), end);
    assert_int_equal(frames.count, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t address = (uintptr_t)addresses[i] - (i > 0);
        assert_int_equal(frames.items[i],
                         mapping_frame(address_space_find(&space, address), address));
    }
}

/* As it stands in `bare_loop`: slots 20 and 21 are bare's pushes, and 27 is framed's. */
static void fill_stack(uint64_t stack[WORDS]) {
    memset(stack, 0, WORDS * sizeof *stack);
    stack[21] = SLOT(27);
    stack[22] = (uintptr_t)framed_return;
    stack[28] = (uintptr_t)outer_return;
}

static void code_without_unwind_data_is_followed(void **state) {
    (void)state;
    uint64_t stack[WORDS];
    fill_stack(stack);
    struct snapshot in_loop = snapshot_at(bare_loop, stack, 0, WORDS);
    in_loop.registers.values[RBX] = SLOT(20);
    expect(in_loop, UNWIND_COMPLETE, 3, (const char *[]){bare_loop, framed_return, outer_return});
    struct snapshot at_entry = snapshot_at(bare, stack, 22, WORDS);
    at_entry.registers.values[RBP] = SLOT(27);
    expect(at_entry, UNWIND_COMPLETE, 3, (const char *[]){bare, framed_return, outer_return});
    expect(snapshot_at(endless, stack, 22, WORDS), UNWIND_LOST, 1, (const char *[]){endless});
}

static void prologue_and_epilogue_are_complete(void **state) {
    (void)state;
    uint64_t stack[WORDS];
    fill_stack(stack);
    const char *const places[] = {framed, framed_end};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        expect(snapshot_at(places[i], stack, 28, WORDS), UNWIND_COMPLETE, 2,
               (const char *[]){places[i], outer_return});
}

static void a_short_copy_is_told_from_a_wrong_caller(void **state) {
    (void)state;
    uint64_t stack[WORDS];
    fill_stack(stack);
    struct snapshot snapshot = snapshot_at(bare, stack, 22, 28);
    snapshot.registers.values[RBP] = SLOT(27);
    expect(snapshot, UNWIND_OUT_OF_COPY, 2, (const char *[]){bare, framed_return});
    stack[22] = (uintptr_t)framed_end;
    expect(snapshot, UNWIND_LOST, 1, (const char *[]){bare});
}

static void random_stacks_end(void **state) {
    (void)state;
    const char *const places[] = {outer_return, framed, framed_return, framed_end, bare, bare_loop};
    for (uint64_t seed = 6, round = 0; round < 20000; round++) {
        uint64_t stack[WORDS];
        for (size_t i = 0; i < WORDS; i++)
            stack[i] = random_below(&seed, 2)
                           ? (uintptr_t)places[random_below(&seed, COUNT_OF(places))]
                           : SLOT(random_below(&seed, WORDS + 4));
        struct snapshot snapshot = snapshot_at(places[round % COUNT_OF(places)], stack, 0, WORDS);
        snapshot.registers.values[RBP] = SLOT(random_below(&seed, WORDS));
        frames.count = 0;
        unwind(&cache, &space, &snapshot, &frames);
        assert_in_range(frames.count, 1, WORDS + 1);
    }
}

/* The linker's rule for a PLT: 8 more bytes are on the stack from the 11th byte of an entry. */
static void plt_expression_depends_on_the_address(void **state) {
    (void)state;
    static const uint8_t plt[] = {DW_OP_breg7, 8,         DW_OP_breg16, 0,
                                  DW_OP_lit15, DW_OP_and, DW_OP_lit11,  DW_OP_ge,
                                  DW_OP_lit3,  DW_OP_shl, DW_OP_plus};
    struct snapshot snapshot = {&abi_native, {.values = {[RSP] = 800}, .known = 0x1ffff}};
    for (uint64_t address = 0x1020, cfa; address < 0x1030; address++) {
        snapshot.registers.values[RIP] = address;
        assert_true(expression_evaluate((struct span){plt, sizeof plt}, &snapshot, NULL, &cfa));
        assert_int_equal(cfa, address < 0x102b ? 808 : 816);
    }
    static const uint8_t loop[] = {DW_OP_skip, 0xfd, 0xff};
    assert_false(
        expression_evaluate((struct span){loop, sizeof loop}, &snapshot, NULL, &(uint64_t){0}));
}

static void address_space_agrees_with_an_array(void **state) {
    (void)state;
    enum {
        SIZE = 64
    };
    uint64_t model[SIZE] = {0};
    struct address_space random_space = {0};
    for (uint64_t seed = 7, round = 1; round < 2000; round++) {
        uint64_t begin = random_below(&seed, SIZE - 9), end = begin + random_below(&seed, 10);
        address_space_map(&random_space, (struct mapping){begin, end, round * 100, &module});
        for (uint64_t address = 0; address < SIZE; address++) {
            if (address >= begin && address < end)
                model[address] = frame_make(1, round * 100 + address - begin);
            const struct mapping *mapping = address_space_find(&random_space, address);
            assert_int_equal(mapping ? mapping_frame(mapping, address) : 0, model[address]);
        }
    }
    address_space_deinit(&random_space);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_without_unwind_data_is_followed),
        cmocka_unit_test(prologue_and_epilogue_are_complete),
        cmocka_unit_test(a_short_copy_is_told_from_a_wrong_caller),
        cmocka_unit_test(random_stacks_end),
        cmocka_unit_test(plt_expression_depends_on_the_address),
        cmocka_unit_test(address_space_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
