/* Usage: paced TICKS
 * Works only between the kernel's ticks, and sleeps across each, where no tick finds it running. */
#include "truth.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    long tick_ns = resolution.tv_nsec;
    /* Ticks fall on multiples of their period, by the monotonic clock. */
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        long begin_ns = ((long)(wall_now() * 1e9) / tick_ns + 1) * tick_ns + tick_ns / 8;
        struct timespec begin = {begin_ns / 1000000000, begin_ns % 1000000000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &begin, NULL);
        while (wall_now() * 1e9 < (double)begin_ns + 0.6 * (double)tick_ns)
            SPIN(5000);
    }
    return 0;
}
