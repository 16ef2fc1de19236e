/* The registers of each calling convention that Sonde can unwind, numbered as in DWARF. */
#pragma once

#include <stdint.h>

#define ABI_REGISTER_LIMIT 17

struct abi {
    uint16_t machine; /* ELF's EM_ value */
    uint8_t word_size;
    uint8_t stack_pointer, frame_pointer;
    uint8_t program_counter; /* also the column of the return address, and the highest number */
    uint32_t callee_saved;   /* a bit for each register */
    /* Where each register stands among those that ABI_PERF_REGISTER_MASK selects. */
    uint8_t perf_positions[ABI_REGISTER_LIMIT];
};

/* The general registers and ip, without flags and segments. */
#define ABI_PERF_REGISTER_MASK UINT64_C(0xff01ff)
#define ABI_PERF_REGISTER_COUNT 17

extern const struct abi abi_native;
/* That of 32-bit programs on this machine. */
extern const struct abi abi_compat;
