/* Functions that gcc -O2 -fopenmp -fipa-cp-clone compiles into clones and cold parts. */
#include "truth.h"

struct pair {
    unsigned long unused, rounds;
};

static volatile unsigned long rounds = 2000000;

static OUTLINE void specialized(unsigned long count, int mode) {
    SPIN(mode ? count : 1);
}

static OUTLINE void scalarized(const struct pair *pair, volatile int *done) {
    SPIN(pair->rounds);
    *done = 1;
}

static OUTLINE __attribute__((cold)) void complain(void) {
    rounds = rounds;
}

OUTLINE void unlikely(int surprise) {
    if (surprise) {
        complain();
        SPIN(rounds);
    }
}

OUTLINE void parallel(void) {
#pragma omp parallel num_threads(1)
    SPIN(rounds);
}

int main(int argc, char **argv) {
    (void)argv;
    volatile int done = 0;
    while (cpu_now() < 0.12) {
        specialized(rounds, 1);
        scalarized(&(struct pair){0, rounds}, &done);
        unlikely(argc);
        parallel();
    }
    return 0;
}
