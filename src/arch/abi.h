/* The registers of each calling convention that Sonde can unwind, numbered as in DWARF. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __aarch64__
#include "arch/aarch64/abi.h"
#else
#include "arch/x86_64/abi.h"
#endif

#define REGISTER_BIT(number) ((register_set)1 << (number))

struct abi {
    uint16_t machine; /* ELF's EM_ value */
    uint8_t word_size;
    uint8_t stack_pointer, frame_pointer;
    uint8_t program_counter; /* the highest number. In a row, its column has the return address */
    register_set callee_saved;
    /* Where each register stands among those that ABI_PERF_REGISTER_MASK selects. */
    uint8_t perf_positions[ABI_REGISTER_LIMIT];
};

extern const struct abi abi_native;
/* That of 32-bit programs on this machine. */
extern const struct abi abi_compat;

/* The kernel's frame for a signal handler, where no unwind data describes it. The offsets are from
 * the stack pointer that the handler returns with. */
struct abi_signal_frame {
    uint32_t return_code[2];   /* the instructions that the handler returns to */
    uint32_t registers_offset; /* of the interrupted ones, in DWARF's order */
    uint32_t mark_offset;
    uint64_t mark; /* a word that every such frame has */
};
/* NULL if unwind data describes it. */
extern const struct abi_signal_frame *const abi_signal_frame;
