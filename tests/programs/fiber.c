/* Alternates between the main stack and a fiber on a small stack with a guard page at each end.
 * Truth is total CPU seconds. */
#include "truth.h"
#include <sys/mman.h>
#include <ucontext.h>

#define PAGE 4096
#define STACK_SIZE (4 * PAGE)
#define ROUNDS 20

static ucontext_t scheduler, fiber;
static double fiber_total, main_total;

/* Leaves less room than a signal's frame needs. Link with -z now: lazy binding needs more too. */
OUTLINE void fiber_work(void) {
    char frame[STACK_SIZE - 768] = {0};
    __asm__ volatile("" : : "r"(frame) : "memory");
    SPIN_FOR(irregular(0.008));
}

OUTLINE void main_work(void) {
    SPIN_FOR(irregular(0.004));
}

OUTLINE void fiber_entry(void) {
    for (int round = 0; round < ROUNDS; round++) {
        TIMED(fiber_total, fiber_work());
        swapcontext(&fiber, &scheduler);
    }
}

int main(void) {
    char *guarded = mmap(NULL, STACK_SIZE + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (guarded == MAP_FAILED || mprotect(guarded + PAGE, STACK_SIZE, PROT_READ | PROT_WRITE) != 0)
        return 1;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = guarded + PAGE, .ss_size = STACK_SIZE};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, fiber_entry, 0);
    for (int round = 0; round <= ROUNDS; round++) {
        swapcontext(&scheduler, &fiber);
        TIMED(main_total, main_work());
    }
    truth("fiber_work", fiber_total);
    truth("main_work", main_total);
}
