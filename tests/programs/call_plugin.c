/* A library for call_habits.c. Built with two names for WORK, its copies have the same addresses.
 * The resolver of its indirect function runs while the library is being relocated. */
#ifndef WORK
#define WORK work
#endif

__attribute__((noinline)) static void WORK(void) {
    __asm__ volatile("" ::: "memory");
}

__attribute__((used)) static void (*resolve(void))(void) {
    return WORK;
}

__attribute__((visibility("hidden"), ifunc("resolve"))) void indirect(void);

void plugin_entry(int calls) {
    for (volatile int i = 0; i < calls; i++)
        indirect();
}
