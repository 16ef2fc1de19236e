#include "unwind/signal_frame.h"

enum {
    WORD = 8,
    INSTRUCTION_SIZE = 4
};

bool signal_frame_returns_at(const struct elf_image *image, uint64_t address) {
    const struct abi_signal_frame *frame = abi_signal_frame;
    for (size_t before = 0; frame && before < sizeof frame->return_code;
         before += INSTRUCTION_SIZE) {
        struct span code = elf_image_bytes_at(image, address - before);
        if (code.size >= sizeof frame->return_code &&
            memcmp(code.bytes, frame->return_code, sizeof frame->return_code) == 0)
            return true;
    }
    return false;
}

static bool are_equal(struct stack_memory *memory, uint64_t address, uint64_t other_address) {
    uint64_t word, other;
    return stack_memory_read(memory, address, WORD, &word) &&
           stack_memory_read(memory, other_address, WORD, &other) && word == other;
}

/* The mark alone may be left from an earlier signal. But the kernel also points the frame pointer
 * at a second copy of the interrupted frame pointer and link register. */
bool signal_frame_is_on_top(const struct snapshot *snapshot) {
    const struct abi_signal_frame *frame = abi_signal_frame;
    const struct abi *abi = snapshot->abi;
    if (!frame || !(snapshot->registers.known >> abi->frame_pointer & 1))
        return false;
    struct stack_memory memory = snapshot->memory;
    uint64_t top = snapshot->registers.values[abi->stack_pointer], mark;
    uint64_t record = snapshot->registers.values[abi->frame_pointer];
    uint64_t saved = top + frame->registers_offset + (uint64_t)abi->frame_pointer * WORD;
    return stack_memory_read(&memory, top + frame->mark_offset, WORD, &mark) &&
           mark == frame->mark && are_equal(&memory, record, saved) &&
           are_equal(&memory, record + WORD, saved + WORD);
}

void signal_frame_describe(struct frame_row *row) {
    *row = (struct frame_row){
        .cfa = {RECOVER_REGISTER, abi_native.stack_pointer, abi_signal_frame->registers_offset},
        .signal_frame = true};
    for (int64_t number = 0; number < ABI_REGISTER_LIMIT; number++)
        row->registers[number] = (struct recovery){RECOVER_AT_OFFSET, 0, number * WORD};
}
