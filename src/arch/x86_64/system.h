/* x86-64's part of arch/system.h. */
#pragma once

#include "arch/abi.h"

#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define SYSTEM_LARGEST_PAGE_SIZE 4096

static inline size_t system_page_size(void) {
    return SYSTEM_LARGEST_PAGE_SIZE;
}

/* The C library's first version on this machine, and that of today's condition variables. */
#define SYSTEM_FIRST_LIBC_VERSION "GLIBC_2.2.5"
#define SYSTEM_CONDITION_VERSION "GLIBC_2.3.2"
#define SYSTEM_HAS_OLD_CONDITIONS 1

/* Tells the CPU that the thread spins. */
static inline void system_relax(void) {
    __builtin_ia32_pause();
}

/* Returns the result, or minus the error number. */
static inline long system_call6(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline void system_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void system_fill(void *to, int byte, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}

static inline uintptr_t context_stack_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

/* In DWARF's order. */
static inline void context_read_registers(const ucontext_t *context,
                                          uint64_t values[ABI_REGISTER_LIMIT]) {
    static const uint8_t order[ABI_REGISTER_LIMIT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < ABI_REGISTER_LIMIT; i++)
        values[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
}

/* Stores the registers that unwinding needs, as they are at this point of the caller. */
__attribute__((always_inline)) static inline void
system_read_registers(uint64_t (*values)[ABI_REGISTER_LIMIT]) {
    __asm__ volatile("movq %%rbx, 24(%1); movq %%rbp, 48(%1); movq %%rsp, 56(%1)\n"
                     "movq %%r12, 96(%1); movq %%r13, 104(%1); movq %%r14, 112(%1)\n"
                     "movq %%r15, 120(%1); leaq 0(%%rip), %%rax; movq %%rax, 128(%1)"
                     : "=m"(*values)
                     : "D"(values)
                     : "rax");
}
#define SYSTEM_STACK_POINTER 7

/* Defines the function to which a signal handler returns. Its unwind data points into the context
 * that lies at the stack pointer, and starts a byte early, where unwinders look for a caller. */
#define SYSTEM_DEFINE_SIGNAL_RETURN(name)                                                          \
    __asm__(".pushsection .text\n"                                                                 \
            ".macro saved_at number, offset\n"                                                     \
            ".cfi_escape 0x10, \\number, 3, 0x77, (\\offset & 0x7f) | 0x80, \\offset >> 7\n"       \
            ".endm\n"                                                                              \
            ".cfi_startproc simple; .cfi_signal_frame\n"                                           \
            ".cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06\n"                                        \
            "saved_at 3, 128; saved_at 6, 120; saved_at 16, 168\n"                                 \
            "saved_at 12, 72; saved_at 13, 80; saved_at 14, 88; saved_at 15, 96\n"                 \
            ".type " #name "_frame, @function; " #name "_frame: nop\n"                             \
            ".hidden " #name "; .globl " #name "; " #name ": movq $15, %rax; syscall\n"            \
            ".cfi_endproc; .size " #name "_frame, . - " #name "_frame\n"                           \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) void name(void)
