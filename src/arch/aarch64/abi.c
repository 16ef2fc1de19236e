#include "arch/abi.h"

#include <elf.h>
#include <signal.h>
#include <stddef.h>

const struct abi abi_native = {
    .machine = EM_AARCH64,
    .word_size = 8,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .program_counter = 32,
    .callee_saved = 0x7ff << 19,
    .perf_positions = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                       17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
};

/* 32-bit Arm has unwind tables of its own kind. As no module is for this machine, a stack ends
 * after the sampled function. */
const struct abi abi_compat = {
    .machine = EM_NONE,
    .word_size = 4,
    .stack_pointer = 13,
    .frame_pointer = 11,
    .program_counter = 15,
    .perf_positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 32},
};

/* The machine's context is the fault's address, the registers, the flags, and then records. */
#define CONTEXT_OFFSET (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext))

const struct abi_signal_frame *const abi_signal_frame = &(const struct abi_signal_frame){
    .return_code = {0xd2801168, 0xd4000001}, /* mov x8, #139; svc #0 */
    .registers_offset = CONTEXT_OFFSET + offsetof(mcontext_t, regs),
    .mark_offset = CONTEXT_OFFSET + offsetof(mcontext_t, __reserved),
    .mark =
        UINT64_C(0x21046508001), /* the size and the magic number of the vector registers' record */
};
