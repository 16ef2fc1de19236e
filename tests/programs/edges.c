/* Usage: edges plt|vdso|prologue|signal|alternate_stack
 * Spends its time where a frame is half made, or was made by the linker or the kernel.
 * Truth is the wall seconds of that. */
#include "truth.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define REPEAT_FOR(duration)                                                                       \
    FOR_CPU_SECONDS (duration)                                                                     \
        for (long i = 0; i < 50000; i++)

/* Build with -fno-builtin, so that the call is made. */
OUTLINE void via_plt(void) {
    REPEAT_FOR(0.2) {
        KEEP(labs(i));
    }
}

OUTLINE void via_vdso(void) {
    REPEAT_FOR(0.2) {
        KEEP((long)wall_now());
    }
}

/* Nothing but a prologue and an epilogue. */
OUTLINE void saves_registers(void) {
    char frame[200];
    KEEP(frame);
#ifdef __x86_64__
    __asm__ volatile("" : : : "rbx", "r12", "r13", "r14", "r15");
#elif defined __aarch64__
    __asm__ volatile("" : : : "x19", "x20", "x21", "x22", "x23");
#else
    __asm__ volatile("" : : : "ebx", "esi", "edi");
#endif
}

/* Its frame is found through a register that the callee saves. */
OUTLINE void via_prologue(size_t size) {
    char *frame = __builtin_alloca(size);
    REPEAT_FOR(0.2) {
        saves_registers();
    }
    KEEP(frame);
}

static volatile sig_atomic_t signals_handled;

OUTLINE void in_handler(void) {
    SPIN_FOR(1.25 * tick_seconds()); /* It begins at a tick, and is to meet the next. */
}

OUTLINE void handler(int number) {
    in_handler();
    signals_handled++;
}

/* The signal arrives at any instruction, and not at a call. */
OUTLINE void interrupted(void) {
    while (signals_handled < 30)
        SPIN(1000);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
}

OUTLINE void via_signal(int flags) {
    static char alternate[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    struct timeval period = {0, (suseconds_t)(3e6 * tick_seconds())};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){period, period}, NULL);
    interrupted();
    KEEP(0);
}

int main(int argc, char **argv) {
    double start = wall_now();
    if (strcmp(argv[1], "plt") == 0)
        via_plt();
    else if (strcmp(argv[1], "vdso") == 0)
        via_vdso();
    else if (strcmp(argv[1], "prologue") == 0)
        via_prologue(100 * (size_t)argc);
    else
        via_signal(strcmp(argv[1], "alternate_stack") == 0 ? SA_ONSTACK : 0);
    truth("elapsed", wall_now() - start);
    return 0;
}
