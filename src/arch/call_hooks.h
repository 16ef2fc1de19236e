/* The hooks that compilers call at a function's entry, and the code that is patched in for them.
 *
 * A hook keeps every register but the flags, since a caller that knows its callee may count on any.
 * It saves three below the stack pointer, where signals do not reach. It counts with a single
 * instruction, and holds nothing between two: a handler may run hooks, or never return, anywhere.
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
    return (uint32_t)(caller + 2 * place) * CALL_HOOK_HASH_FACTOR >> CALL_HOOK_HASH_SHIFT;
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
    ".if \\patched; .cfi_signal_frame; .endif\n"                                                   \
    "   endbr64\n"                                                                                 \
    "   mov %rax, -8(%rsp); mov %rcx, -16(%rsp); mov %rdx, -24(%rsp)\n"                            \
    "   mov call_thread@gottpoff(%rip), %rcx\n"                                                    \
    "   mov call_epoch(%rip), %rax; inc %rax\n"                                                    \
    "   cmp %rax, %fs:THREAD_EPOCH(%rcx); jne 4f\n"                                                \
    "   mov %fs:THREAD_ORDER_WORD(%rcx), %rax; mov (%rax), %eax\n"                                 \
    "   cmp %eax, %fs:THREAD_ORDER(%rcx); jne 4f\n"                                                \
    "   mov (%rsp), %rax; mov \\caller, %rdx; lea (%rdx,%rax,2), %eax\n"                           \
    "   imul $HASH_FACTOR, %eax, %eax; shr $HASH_SHIFT, %eax\n"                                    \
    "   and %fs:THREAD_MASK(%rcx), %eax\n"                                                         \
    "   mov %fs:THREAD_HEADS(%rcx), %rdx; lea (%rdx,%rax,8), %rax\n"                               \
    "1: mov (%rax), %rax; test %rax, %rax; jz 3f\n"                                                \
    "   mov \\caller, %rdx; cmp %rdx, ARC_CALLER(%rax); jne 1b\n"                                  \
    "   mov (%rsp), %rdx; cmp %rdx, ARC_PLACE(%rax); jne 1b\n"                                     \
    ".ifnb \\function; cmp \\function, ARC_FUNCTION(%rax); jne 1b; .endif\n"                       \
    "   mov %fs:THREAD_STEP(%rcx), %rdx; add %rdx, ARC_COUNT(%rax)\n"                              \
    "2: mov -8(%rsp), %rax; mov -16(%rsp), %rcx; mov -24(%rsp), %rdx\n"                            \
    "   ret\n"                                                                                     \
    "3: cmpb $0, %fs:THREAD_IS_OFF(%rcx); jne 2b\n"                                                \
    "4: mov (%rsp), %rax; mov \\caller, %rcx\n"                                                    \
    ".ifnb \\function; mov \\function, %rdx; .else; xor %edx, %edx; .endif\n"                      \
    "   sub $24, %rsp; .cfi_adjust_cfa_offset 24\n"                                                \
    "   call call_hook_slow_path\n"                                                                \
    "   add $24, %rsp; .cfi_adjust_cfa_offset -24\n"                                               \
    "   jmp 2b\n"                                                                                  \
    ".cfi_endproc; .size \\name, . - \\name\n"                                                     \
    ".endm\n"

/* Calls call_table_enter(%rax, %rcx, %rdx) and keeps all else. The vector registers, up to those of
 * AVX-512, take 2,688 bytes. The 64 at 512 are XSAVE's header. */
#define CALL_HOOK_SLOW_PATH                                                                        \
    ".type call_hook_slow_path, @function\n"                                                       \
    "call_hook_slow_path: .cfi_startproc\n"                                                        \
    "   push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"                                \
    "   mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"                                              \
    "   push %rbx; .cfi_offset %rbx, -24\n"                                                        \
    "   push %rsi; push %rdi; push %r8; push %r9; push %r10; push %r11\n"                          \
    "   mov %rax, %rdi; mov %rcx, %rsi; mov %rdx, %r8\n"                                           \
    "   sub $2688, %rsp; and $-64, %rsp\n"                                                         \
    "   mov call_hook_features(%rip), %ebx; test %ebx, %ebx; jnz 1f\n"                             \
    "   mov $1, %eax; cpuid; or $1, %ecx; mov %ecx, %ebx\n"                                        \
    "   mov %ebx, call_hook_features(%rip)\n"                                                      \
    "1: bt $27, %ebx; jc 2f\n"                                                                     \
    "   fxsave (%rsp); jmp 3f\n"                                                                   \
    "2: xor %edx, %edx\n"                                                                          \
    ".irp at, 512, 520, 528, 536, 544, 552, 560, 568; mov %rdx, \\at(%rsp); .endr\n"               \
    "   mov $0xe6, %eax; xsave (%rsp)\n"                                                           \
    "3: mov %r8, %rdx; call call_table_enter\n"                                                    \
    "   bt $27, %ebx; jc 4f\n"                                                                     \
    "   fxrstor (%rsp); jmp 5f\n"                                                                  \
    "4: mov $0xe6, %eax; xor %edx, %edx; xrstor (%rsp)\n"                                          \
    "5: lea -56(%rbp), %rsp\n"                                                                     \
    "   pop %r11; pop %r10; pop %r9; pop %r8; pop %rdi; pop %rsi\n"                                \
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
