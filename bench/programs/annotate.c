/* Usage: annotate tasks|pauses COUNT
 * Prints the nanoseconds that one task's begin and end, or one pause and resume, take on average.
 */
#include "sonde.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1)
        return 2;
    double begin_ns = now_ns();
    if (strcmp(argv[1], "tasks") == 0) {
        for (long i = 0; i < count; i++) {
            sonde_task_begin(i % 2 ? "odd event" : "even event");
            sonde_task_end();
        }
    } else {
        for (long i = 0; i < count; i++) {
            sonde_pause();
            sonde_resume();
        }
    }
    printf("pair_ns %.3f\n", (now_ns() - begin_ns) / (double)count);
    return 0;
}
