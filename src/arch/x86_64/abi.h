/* x86-64's part of arch/abi.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ABI_NAME "x86-64"
/* What uname says of the machines whose registers these are. */
#define ABI_MACHINE_NAMES "x86_64", "i686"
/* Whether Sonde can decode and patch this machine's code in full. */
#define ABI_HAS_DECODER true

#define ABI_REGISTER_LIMIT 17
typedef uint32_t register_set;
/* How many registers a function saves at most, with the return address. */
#define ABI_SAVED_LIMIT 7
/* Where a call leaves the return address; 0 if it pushes it. */
#define ABI_LINK_REGISTER 0

/* The general registers and ip, without flags and segments. */
#define ABI_PERF_REGISTER_MASK UINT64_C(0xff01ff)
#define ABI_PERF_REGISTER_COUNT 17

/* A return address as it was before pointer authentication signed it. */
static inline uint64_t abi_strip_signature(uint64_t address) {
    return address;
}
