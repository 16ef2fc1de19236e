/* Turns gprof's profiling off and on, or waits for a line of input between its calls. */
#include "truth.h"

void moncontrol(int records);

OUTLINE void step(void) {
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char **argv) {
    for (volatile int calls = 1; calls <= 100; calls *= 10) {
        for (volatile int i = 0; i < calls; i++)
            step();
        if (argc > 1) {
            puts("waiting");
            fflush(stdout);
            getchar();
        } else {
            moncontrol(calls != 1);
        }
    }
}
