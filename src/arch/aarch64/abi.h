/* AArch64's part of arch/abi.h. x86_64/abi.h says what each name means. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ABI_NAME "AArch64"
#define ABI_MACHINE_NAMES "aarch64", "arm64"
#define ABI_HAS_DECODER false

/* x0 to x30, sp and pc, for DWARF, perf and a signal's context alike. */
#define ABI_REGISTER_LIMIT 33
typedef uint64_t register_set;
#define ABI_SAVED_LIMIT 15
#define ABI_LINK_REGISTER 30

#define ABI_PERF_REGISTER_MASK UINT64_C(0x1ffffffff)
#define ABI_PERF_REGISTER_COUNT 33

/* xpaclri knows how wide this kernel's addresses are, and does nothing on a CPU that cannot sign.
 * The mask is for what another machine recorded: Linux maps nothing above it unless asked to. */
static inline uint64_t abi_strip_signature(uint64_t address) {
    __asm__("mov x30, %0; hint #7; mov %0, x30" : "+r"(address) : : "x30");
    return address & ((UINT64_C(1) << 48) - 1);
}
