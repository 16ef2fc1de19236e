/* How to get from one instruction's frame to its caller's, in DWARF's general form. The canonical
 * frame address (CFA) is the caller's stack pointer. */
#pragma once

#include "binary/frame_index.h"
#include "unwind/snapshot.h"

enum recovery_kind {
    RECOVER_UNCHANGED,
    RECOVER_UNDEFINED,
    RECOVER_AT_OFFSET,     /* saved at CFA + offset */
    RECOVER_OFFSET,        /* equals CFA + offset */
    RECOVER_REGISTER,      /* equals register `source` + offset */
    RECOVER_AT_EXPRESSION, /* saved where the expression says */
    RECOVER_EXPRESSION,
};

struct recovery {
    enum recovery_kind kind;
    uint32_t source;
    int64_t offset;
    struct span expression;
};

struct frame_row {
    struct recovery cfa; /* RECOVER_REGISTER or RECOVER_EXPRESSION */
    struct recovery registers[ABI_REGISTER_LIMIT];
    bool signal_frame;
};

/* Runs an entry's instructions up to `address`. False if they are malformed. */
bool frame_row_compute(const struct frame_entry *entry, uint64_t address, struct frame_row *row);

/* Moves the return address from its entry's column, which is a link register's on a machine that
 * has one, to that of the program counter. False if there is no such column. */
bool frame_row_place_return(struct frame_row *row, const struct abi *abi, uint32_t column);

/* Replaces the snapshot's registers by the caller's. False if its frame cannot be found. */
bool frame_row_apply(const struct frame_row *row, struct snapshot *snapshot);

/* In an epilogue, compilers go on saying that a register is saved after they have popped it. Its
 * slot then lies just below the stack pointer, outside the copy, and the register has the value. */
static inline bool frame_slot_was_popped(uint64_t slot_address, uint64_t stack_pointer) {
    return stack_pointer - slot_address - 1 < 4096;
}
