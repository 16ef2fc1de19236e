/* A library for call_habits.c. Built with two names for WORK, its copies have the same addresses. */
#ifndef WORK
#define WORK work
#endif

__attribute__((noinline)) static void WORK(void) {
    __asm__ volatile("" ::: "memory");
}

void plugin_entry(int calls) {
    for (volatile int i = 0; i < calls; i++)
        WORK();
}
