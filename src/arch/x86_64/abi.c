#include "arch/abi.h"

#include <elf.h>
#include <stddef.h>

/* perf's order is ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15. */

/* DWARF's is ax, dx, cx, bx, si, di, bp, sp, r8 to r15, ip. */
const struct abi abi_native = {
    .machine = EM_X86_64,
    .word_size = 8,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .program_counter = 16,
    .callee_saved = 1 << 3 | 1 << 6 | 0xf << 12,
    .perf_positions = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8},
};

/* DWARF's is ax, cx, dx, bx, sp, bp, si, di, ip. */
const struct abi abi_compat = {
    .machine = EM_386,
    .word_size = 4,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .program_counter = 8,
    .callee_saved = 1 << 3 | 1 << 5 | 1 << 6 | 1 << 7,
    .perf_positions = {0, 2, 3, 1, 7, 6, 4, 5, 8},
};

const struct abi_signal_frame *const abi_signal_frame = NULL;
