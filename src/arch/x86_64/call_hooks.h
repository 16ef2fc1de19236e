/* The hooks that compilers call at a function's entry, and the code that is patched in for them.
 *
 * A hook changes only %r10, %r11 and the flags, as glibc's mcount may. Compilers expect no call at
 * a patched entry, so that hook saves even those two, below the stack pointer, where signals do not
 * reach. A hook counts with a single instruction, and holds nothing between two: a handler may run
 * hooks, or never return, anywhere.
 *
 * CALL_HOOKS_DEFINE uses `call_epoch`, `call_thread` and `call_table_enter` of
 * runtime/calls/table.h, which asserts the offsets below. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CALL_HOOK_THREAD_EPOCH 0
#define CALL_HOOK_THREAD_ORDER_WORD 8
#define CALL_HOOK_THREAD_STEP 16
#define CALL_HOOK_THREAD_HEADS 24
#define CALL_HOOK_THREAD_MASK 32
#define CALL_HOOK_THREAD_ORDER 36
#define CALL_HOOK_THREAD_IS_OFF 40
#define CALL_HOOK_ARC_PLACE 8
#define CALL_HOOK_ARC_CALLER 16
#define CALL_HOOK_ARC_FUNCTION 24
#define CALL_HOOK_ARC_COUNT 32

#define CALL_HOOK_HASH_FACTOR 0x61c88647
#define CALL_HOOK_HASH_SHIFT 13

static inline uint32_t call_hook_hash(uint64_t place, uint64_t caller) {
    return (uint32_t)(caller + place) * CALL_HOOK_HASH_FACTOR >> CALL_HOOK_HASH_SHIFT;
}

#define CALL_HOOK_TEXT(value) #value
#define CALL_HOOK_SET(name) ".set " #name ", " CALL_HOOK_TEXT_OF(CALL_HOOK_##name) "\n"
#define CALL_HOOK_TEXT_OF(value) CALL_HOOK_TEXT(value)

#define CALL_HOOK_PAGE_SIZE 4096

/* clang-format off */
#define CALL_HOOK_CONSTANTS                                                                        \
    CALL_HOOK_SET(THREAD_EPOCH) CALL_HOOK_SET(THREAD_ORDER_WORD) CALL_HOOK_SET(THREAD_STEP)        \
    CALL_HOOK_SET(THREAD_HEADS) CALL_HOOK_SET(THREAD_MASK) CALL_HOOK_SET(THREAD_ORDER)             \
    CALL_HOOK_SET(THREAD_IS_OFF) CALL_HOOK_SET(ARC_PLACE) CALL_HOOK_SET(ARC_CALLER)                \
    CALL_HOOK_SET(ARC_FUNCTION) CALL_HOOK_SET(ARC_COUNT) CALL_HOOK_SET(HASH_FACTOR)                \
    CALL_HOOK_SET(HASH_SHIFT)

/* `caller` is where the function's return address is, and `function` where its entry is, if at all.
 * The call of a `patched` hook is not in the file. Unwinders that look for it are told that the
 * function was interrupted. */
#define CALL_HOOK_FAST_PATH                                                                        \
    ".macro hook name, caller, function=, patched=0\n"                                             \
    ".p2align 6; .globl \\name; .type \\name, @function\n"                                         \
    "\\name: .cfi_startproc\n"                                                                     \
    "   endbr64\n"                                                                                 \
    ".if \\patched; .cfi_signal_frame; mov %r10, -8(%rsp); mov %r11, -16(%rsp); .endif\n"          \
    "   mov call_thread@gottpoff(%rip), %r11\n"                                                    \
    "   mov call_epoch(%rip), %r10; inc %r10\n"                                                    \
    "   cmp %r10, %fs:THREAD_EPOCH(%r11); jne 4f\n"                                                \
    "   mov %fs:THREAD_ORDER_WORD(%r11), %r10; mov (%r10), %r10d\n"                                \
    "   cmp %r10d, %fs:THREAD_ORDER(%r11); jne 4f\n"                                               \
    "   mov \\caller, %r10; add (%rsp), %r10d\n"                                                   \
    "   imul $HASH_FACTOR, %r10d, %r10d; shr $HASH_SHIFT, %r10d\n"                                 \
    "   and %fs:THREAD_MASK(%r11), %r10d\n"                                                        \
    "   mov %fs:THREAD_HEADS(%r11), %r11; mov (%r11,%r10,8), %r10\n"                               \
    "1: test %r10, %r10; jz 3f\n"                                                                  \
    "   mov \\caller, %r11; cmp %r11, ARC_CALLER(%r10); jne 5f\n"                                  \
    "   mov (%rsp), %r11; cmp %r11, ARC_PLACE(%r10); jne 5f\n"                                     \
    ".ifnb \\function; cmp \\function, ARC_FUNCTION(%r10); jne 5f; .endif\n"                       \
    "   mov call_thread@gottpoff(%rip), %r11\n"                                                    \
    "   mov %fs:THREAD_STEP(%r11), %r11; add %r11, ARC_COUNT(%r10)\n"                              \
    "2: .if \\patched; mov -8(%rsp), %r10; mov -16(%rsp), %r11; .endif\n"                          \
    "   ret\n"                                                                                     \
    "5: mov (%r10), %r10; jmp 1b\n"                                                                \
    "3: mov call_thread@gottpoff(%rip), %r11\n"                                                    \
    "   cmpb $0, %fs:THREAD_IS_OFF(%r11); jne 2b\n"                                                \
    "4: mov \\caller, %r10\n"                                                                      \
    ".ifnb \\function; mov \\function, %r11; .else; xor %r11d, %r11d; .endif\n"                    \
    "   sub $16, %rsp; .cfi_adjust_cfa_offset 16\n"                                                \
    "   call call_hook_slow_path\n"                                                                \
    "   add $16, %rsp; .cfi_adjust_cfa_offset -16\n"                                               \
    "   jmp 2b\n"                                                                                  \
    ".cfi_endproc; .size \\name, . - \\name\n"                                                     \
    ".endm\n"

/* Calls call_table_enter(the hook's return address, %r10, %r11), and keeps all other registers. The
 * vector registers, up to those of AVX-512, take 2,688 bytes. The 64 at 512 are XSAVE's header. */
#define CALL_HOOK_SLOW_PATH                                                                        \
    ".type call_hook_slow_path, @function\n"                                                       \
    "call_hook_slow_path: .cfi_startproc\n"                                                        \
    "   push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"                                \
    "   mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"                                              \
    "   push %rbx; .cfi_offset %rbx, -24\n"                                                        \
    "   push %rax; push %rcx; push %rdx; push %rsi; push %rdi; push %r8; push %r9\n"               \
    "   sub $2688, %rsp; and $-64, %rsp\n"                                                         \
    "   mov call_hook_features(%rip), %ebx; test %ebx, %ebx; jnz 1f\n"                             \
    "   mov $1, %eax; cpuid; or $1, %ecx; mov %ecx, %ebx\n"                                        \
    "   mov %ebx, call_hook_features(%rip)\n"                                                      \
    "1: bt $27, %ebx; jc 2f\n"                                                                     \
    "   fxsave (%rsp); jmp 3f\n"                                                                   \
    "2: xor %edx, %edx\n"                                                                          \
    ".irp at, 512, 520, 528, 536, 544, 552, 560, 568; mov %rdx, \\at(%rsp); .endr\n"               \
    "   mov $0xe6, %eax; xsave (%rsp)\n"                                                           \
    "3: mov 32(%rbp), %rdi; mov %r10, %rsi; mov %r11, %rdx; call call_table_enter\n"               \
    "   bt $27, %ebx; jc 4f\n"                                                                     \
    "   fxrstor (%rsp); jmp 5f\n"                                                                  \
    "4: mov $0xe6, %eax; xor %edx, %edx; xrstor (%rsp)\n"                                          \
    "5: lea -64(%rbp), %rsp\n"                                                                     \
    "   pop %r9; pop %r8; pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %rax\n"                      \
    "   pop %rbx; .cfi_restore %rbx\n"                                                             \
    "   pop %rbp; .cfi_def_cfa %rsp, 8; .cfi_restore %rbp\n"                                       \
    "   ret\n"                                                                                     \
    ".cfi_endproc; .size call_hook_slow_path, . - call_hook_slow_path\n"                           \
    ".lcomm call_hook_features, 4\n"

/* The relay is a jump to the address that follows it. A copy of its page, mapped near a module,
 * brings a hook within reach of a patched call. */
#define CALL_HOOK_RELAY                                                                            \
    ".p2align 4; .globl call_hook_relay; .hidden call_hook_relay\n"                                \
    ".type call_hook_relay, @function\n"                                                           \
    "call_hook_relay: .cfi_startproc; .cfi_signal_frame\n"                                         \
    "   jmp *1f(%rip)\n"                                                                           \
    ".p2align 3; 1: .quad 0\n"                                                                     \
    ".cfi_endproc; .size call_hook_relay, . - call_hook_relay\n"

#define CALL_HOOKS_DEFINE                                                                          \
    __asm__(".pushsection .text\n"                                                                 \
            CALL_HOOK_CONSTANTS CALL_HOOK_FAST_PATH CALL_HOOK_SLOW_PATH CALL_HOOK_RELAY            \
            "hook mcount, 8(%rbp)\n"                                                               \
            ".globl _mcount; .type _mcount, @function; .set _mcount, mcount\n"                     \
            "hook __fentry__, 8(%rsp)\n"                                                           \
            "hook __cyg_profile_func_enter, %rsi, %rdi\n"                                          \
            "hook call_hook_patched, 8(%rsp), , 1; .hidden call_hook_patched\n"                    \
            ".popsection")
/* clang-format on */

__attribute__((visibility("hidden"))) extern const uint8_t call_hook_patched[], call_hook_relay[];
#define CALL_HOOK_RELAY_TARGET 8 /* the offset of its address */

#define CALL_PATCH_SIZE 5
#define CALL_PATCH_REACH (UINT64_C(1) << 31)
#define CALL_PATCH_LANDING_SIZE 4

/* The length of the no-op at `code`, or 0 if it is another instruction. */
static inline size_t call_patch_nop_size(const uint8_t *code) {
    size_t prefixes = 0;
    while (prefixes < 7 && (code[prefixes] == 0x66 || code[prefixes] == 0x2e))
        prefixes++;
    code += prefixes;
    if (code[0] == 0x90)
        return prefixes + 1;
    if (code[0] != 0x0f || code[1] != 0x1f)
        return 0;
    static const uint8_t forms[][2] = {{0x00, 3}, {0x40, 4}, {0x44, 5}, {0x80, 7}, {0x84, 8}};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (code[2] == forms[i][0])
            return prefixes + forms[i][1];
    return 0;
}

/* Whether this is the mark with which the target of an indirect call may begin. */
static inline bool call_patch_is_landing(const uint8_t *code) {
    return code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa;
}

/* Turns the no-ops at `code` into a call. False if they are too few. */
static inline bool call_patch_write(uint8_t *code, uintptr_t target) {
    size_t size = 0;
    for (size_t more; size < CALL_PATCH_SIZE; size += more)
        if (!(more = call_patch_nop_size(code + size)))
            return false;
    uint32_t distance = (uint32_t)(target - (uintptr_t)code - CALL_PATCH_SIZE);
    code[0] = 0xe8;
    __builtin_memcpy(code + 1, &distance, sizeof distance);
    while (size > CALL_PATCH_SIZE)
        code[--size] = 0x90;
    return true;
}
