/* Calls from the middle of other code, where every register and flag may be in use. */
#pragma once

/* Defines the entry `name`. It passes rcx and its caller's stack pointer to `function`, returns
 * that one's result in rcx, and changes nothing else. The function must keep to the general
 * registers, and the caller must have stepped over the red zone. */
#define TRANSPARENT_CALL_DEFINE(name, function)                                                    \
    __asm__(".pushsection .text\n"                                                                 \
            ".hidden " #name "; .globl " #name "; .type " #name ", @function; " #name ":\n"        \
            "pushfq; push %rbp; mov %rsp, %rbp\n"                                                  \
            ".irp saved, rax, rdx, rsi, rdi, r8, r9, r10, r11; push %\\saved; .endr\n"             \
            "and $-16, %rsp; cld; mov %rcx, %rdi; lea 24(%rbp), %rsi\n"                            \
            "call " #function "; mov %rax, %rcx; lea -64(%rbp), %rsp\n"                            \
            ".irp saved, r11, r10, r9, r8, rdi, rsi, rdx, rax; pop %\\saved; .endr\n"              \
            "pop %rbp; popfq; ret\n"                                                               \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) void name(void)

/* The word at this offset from where gs points. */
static inline unsigned long transparent_read_gs(unsigned long offset) {
    unsigned long word;
    __asm__ volatile("mov %%gs:(%1), %0" : "=r"(word) : "r"(offset) : "memory");
    return word;
}

static inline unsigned long transparent_thread_pointer(void) {
    unsigned long pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}
