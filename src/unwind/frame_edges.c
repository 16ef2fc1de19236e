#include "unwind/frame_edges.h"

enum {
    EDGE_SIZE_LIMIT = 32 * AARCH64_INSTRUCTION_SIZE
};

/* Where the straight code that leads to `address` begins. */
static uint64_t find_stretch(const struct walkable_code *code, const struct frame_entry *entry,
                             uint64_t address) {
    uint64_t begin = address;
    struct decoding before;
    while (begin > entry->begin_address && address - begin < EDGE_SIZE_LIMIT &&
           code_decode(code, begin - AARCH64_INSTRUCTION_SIZE, &before) &&
           before.parts[0].flow == FLOW_NEXT)
        begin -= AARCH64_INSTRUCTION_SIZE;
    return begin;
}

/* Stops at `end`, or before an instruction that may lead elsewhere, which it leaves in `last`. */
static struct path follow(const struct walkable_code *code, uint64_t begin, uint64_t end,
                          struct instruction *last) {
    struct path path = code_path_begin(code->abi, begin);
    *last = (struct instruction){.flow = FLOW_NEXT};
    for (struct decoding next; path.address < end && code_decode(code, path.address, &next);
         path.address += AARCH64_INSTRUCTION_SIZE) {
        *last = next.parts[0];
        if (last->flow != FLOW_NEXT)
            break;
        code_path_run(code->abi, &next, &path);
    }
    return path;
}

/* 0 if that is not known. */
static int32_t stack_change(const struct abi *abi, const struct path *path) {
    struct value stack = path->registers[abi->stack_pointer];
    return stack.kind == VALUE_SUM && stack.base == abi->stack_pointer ? stack.offset : 0;
}

static bool says_no_frame(const struct abi *abi, const struct frame_row *row) {
    return row->cfa.kind == RECOVER_REGISTER && row->cfa.source == abi->stack_pointer &&
           !row->cfa.offset;
}

static void correct_prologue(const struct walkable_code *code, uint64_t begin, uint64_t address,
                             struct frame_row *row) {
    struct instruction last;
    struct path path = follow(code, begin, address, &last);
    if (stack_change(code->abi, &path) >= 0)
        return;
    row->cfa.offset = -(int64_t)stack_change(code->abi, &path);
    for (size_t i = 0; i < path.pushed_count; i++) {
        struct value slot = path.pushed[i].slot, content = path.pushed[i].content;
        if (slot.base == code->abi->stack_pointer && content.kind == VALUE_SUM && !content.offset &&
            code->abi->callee_saved >> content.base & 1)
            row->registers[content.base] = (struct recovery){RECOVER_AT_OFFSET, 0, slot.offset};
    }
}

/* A jump may also lead to a switch's case, or to the function's cold part. Before a tail call, the
 * frame is given up, with the return address in it. */
static bool is_tail_call(const struct walkable_code *code, const struct frame_entry *entry,
                         uint64_t begin, uint64_t end) {
    struct instruction jump;
    struct path path = follow(code, begin, end, &jump);
    struct value stack = path.registers[code->abi->stack_pointer];
    return jump.flow == FLOW_JUMP &&
           (jump.target <= entry->begin_address || jump.target >= entry->end_address) &&
           path.registers[ABI_LINK_REGISTER].kind == VALUE_LOADED && stack.kind == VALUE_SUM &&
           stack.offset > 0;
}

void frame_edges_correct(const struct walkable_code *code, const struct frame_entry *entry,
                         uint64_t address, struct frame_row *row) {
    uint64_t begin = find_stretch(code, entry, address);
    if (says_no_frame(code->abi, row)) {
        correct_prologue(code, begin, address, row);
        return;
    }
    uint64_t end = MIN(address + EDGE_SIZE_LIMIT, entry->end_address);
    struct instruction last;
    struct path path = follow(code, address, end, &last);
    struct frame_row at_exit, followed;
    /* Unwind data that has the frame gone by the end is exact, and is trusted. */
    if ((last.flow == FLOW_RETURN || is_tail_call(code, entry, begin, end)) &&
        frame_row_compute(entry, path.address, &at_exit) && !says_no_frame(code->abi, &at_exit) &&
        code_path_conclude(code->abi, &path, &followed))
        *row = followed;
}
