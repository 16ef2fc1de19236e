/* A serial part, an imbalanced region and a balanced one, on two threads. Truth is wall seconds. A
 * thread's imbalance lasts from the end of its work until the region has closed. */
#define _GNU_SOURCE
#include "truth.h"

#include <omp.h>
#include <sched.h>

enum {
    INSTANCES = 10
};

static double done[2], imbalance, parallel;
static int slow_member = 1;

OUTLINE void serial_setup(void) {
    SPIN_FOR(0.2);
}

OUTLINE void work(double duration) {
    SPIN_FOR(duration);
    done[omp_get_thread_num()] = wall_now();
}

OUTLINE void skewed(void) {
    double start = wall_now();
#pragma omp parallel num_threads(2)
    work(omp_get_thread_num() == slow_member ? 0.02 : 0.004);
    double end = wall_now();
    imbalance += 2 * end - done[0] - done[1];
    parallel += end - start;
}

/* It ends in a jump to the runtime. */
OUTLINE void balanced(void) {
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++)
        work(0.004);
}

int main(void) {
    /* The runtime starts here, outside what is timed as a region. */
    truth("processors", omp_get_num_procs());
    truth("most_threads", omp_get_max_threads());
#ifdef PIN_AFTER_START
    slow_member = 0;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
#endif
    double start = wall_now(), in_balanced = 0;
    serial_setup();
    for (int i = 0; i < INSTANCES; i++) {
        skewed();
        double before = wall_now();
        balanced();
        in_balanced += wall_now() - before;
    }
    truth("main", wall_now() - start);
    truth("skewed", parallel);
    truth("balanced", in_balanced);
    truth("imbalance", imbalance);
    truth("instances", INSTANCES);
}
