/* A program to build twice: a loop, a task and a parallel region, each run ROUNDS times.
 * Usage: rebuilt ROUNDS */
#include "truth.h"

#include <sonde.h>
#include <stdlib.h>
#include <unistd.h>

static OUTLINE void work(void) {
    for (double end = cpu_now() + 0.03; cpu_now() < end;) {
        for (unsigned long i = 0, x = 1; i < 1000000; i++) {
            x = x * 6364136223846793005UL + 1;
            __asm__ volatile("" : "+r"(x));
        }
    }
}

static OUTLINE void share(void) {
#pragma omp parallel num_threads(2)
    SPIN(1000);
}

int main(int count, char **arguments) {
    long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    for (long i = 0; i < rounds; i++) {
        sonde_task_begin("round");
        work();
        sonde_task_end();
        share();
        usleep(20000);
    }
}
