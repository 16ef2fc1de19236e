/* Hand-written functions with no unwind data, whose frames are full of plausible lies: return
 * addresses into `decoy`, and a frame pointer that leads to one. Truth is total CPU seconds. */
#include "truth.h"

void pushing_kernel(long iterations, void *lie);
void aligning_kernel(long iterations, void *lie);

__asm__(".text\n"
        ".globl pushing_kernel\n"
        ".type pushing_kernel, @function\n"
        "pushing_kernel:\n"
        "    push %rbp\n"
        "    push %rsi\n"
        "    push %rsi\n"
        "    push %rsi\n"
        "    mov %rsp, %rbp\n"
        "1:  dec %rdi\n"
        "    jnz 1b\n"
        "    add $24, %rsp\n"
        "    pop %rbp\n"
        "    ret\n"
        ".size pushing_kernel, . - pushing_kernel\n"
        ".globl aligning_kernel\n"
        ".type aligning_kernel, @function\n"
        "aligning_kernel:\n"
        "    push %rbx\n"
        "    mov %rsp, %rbx\n"
        "    sub $128, %rsp\n"
        "    and $-4096, %rsp\n"
        "    push %rsi\n"
        "    push %rsi\n"
        "1:  dec %rdi\n"
        "    jnz 1b\n"
        "    mov %rbx, %rsp\n"
        "    pop %rbx\n"
        "    ret\n"
        ".size aligning_kernel, . - aligning_kernel\n");

static void *address_in_decoy;

OUTLINE void note_return_address(void) {
    address_in_decoy = __builtin_return_address(0);
}

OUTLINE void decoy(void) {
    note_return_address();
    SPIN(1);
}

OUTLINE void calls_pushing(void) {
    FOR_CPU_SECONDS (0.1)
        pushing_kernel(1000000, address_in_decoy);
}

OUTLINE void calls_aligning(void) {
    FOR_CPU_SECONDS (0.1)
        aligning_kernel(1000000, address_in_decoy);
}

int main(void) {
    double pushing = 0, aligning = 0;
    decoy();
    TIMED(pushing, calls_pushing());
    TIMED(aligning, calls_aligning());
    truth("pushing_kernel", pushing);
    truth("aligning_kernel", aligning);
}
