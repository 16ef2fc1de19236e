/* AArch64's part of arch/system.h. x86_64/system.h says what each name means. */
#pragma once

#include "arch/abi.h"

#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* A kernel has pages of 4, 16 or 64 KB. */
#define SYSTEM_LARGEST_PAGE_SIZE 65536

static inline size_t system_page_size(void) {
    return getauxval(AT_PAGESZ);
}

#define SYSTEM_FIRST_LIBC_VERSION "GLIBC_2.17"
#define SYSTEM_CONDITION_VERSION "GLIBC_2.17"
#define SYSTEM_HAS_OLD_CONDITIONS 0

static inline void system_relax(void) {
    __asm__ volatile("yield");
}

static inline long system_call6(long number, long a, long b, long c, long d, long e, long f) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* In C, the compiler would turn these two loops into calls of memcpy and memset. */
static inline void system_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("1: cmp %2, #16; b.lo 2f\n"
                     "   ldp x9, x10, [%1], #16; stp x9, x10, [%0], #16; sub %2, %2, #16; b 1b\n"
                     "2: cbz %2, 3f\n"
                     "   ldrb w9, [%1], #1; strb w9, [%0], #1; sub %2, %2, #1; b 2b\n"
                     "3:"
                     : "+r"(to), "+r"(from), "+r"(size)
                     :
                     : "x9", "x10", "cc", "memory");
}

static inline void system_fill(void *to, int byte, size_t size) {
    __asm__ volatile("1: cmp %1, #16; b.lo 2f\n"
                     "   stp %2, %2, [%0], #16; sub %1, %1, #16; b 1b\n"
                     "2: cbz %1, 3f\n"
                     "   strb %w2, [%0], #1; sub %1, %1, #1; b 2b\n"
                     "3:"
                     : "+&r"(to), "+&r"(size)
                     : "r"((uint8_t)byte * UINT64_C(0x0101010101010101))
                     : "cc", "memory");
}

static inline uintptr_t context_stack_pointer(const ucontext_t *context) {
    return context->uc_mcontext.sp;
}

static inline void context_read_registers(const ucontext_t *context,
                                          uint64_t values[ABI_REGISTER_LIMIT]) {
    system_copy(values, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    values[31] = context->uc_mcontext.sp;
    values[32] = context->uc_mcontext.pc;
}

/* As it overwrites the link register, the caller has its return address on the stack by then. */
__attribute__((always_inline)) static inline void
system_read_registers(uint64_t (*values)[ABI_REGISTER_LIMIT]) {
    __asm__ volatile("stp x19, x20, [%1, #152]; stp x21, x22, [%1, #168]\n"
                     "stp x23, x24, [%1, #184]; stp x25, x26, [%1, #200]\n"
                     "stp x27, x28, [%1, #216]; str x29, [%1, #232]\n"
                     "mov x30, sp; str x30, [%1, #248]; adr x30, .; str x30, [%1, #256]"
                     : "=m"(*values)
                     : "r"(values)
                     : "x30");
}
#define SYSTEM_STACK_POINTER 31

/* Unwinders know it by its instructions, if no unwind data covers the one before them. */
#define SYSTEM_DEFINE_SIGNAL_RETURN(name)                                                          \
    __asm__(".pushsection .text\n"                                                                 \
            ".p2align 2; .type " #name "_frame, %function; " #name "_frame: nop\n"                 \
            ".hidden " #name "; .globl " #name "; " #name ": mov x8, #139; svc #0\n"               \
            ".size " #name "_frame, . - " #name "_frame\n"                                         \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) void name(void)
