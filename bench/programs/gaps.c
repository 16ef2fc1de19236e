/* Usage: gaps SECONDS THREADS STACK_KB
 * Each thread reads the cycle counter in a loop, beneath STACK_KB frames of a kilobyte, and prints
 * the fraction of its time that fell in gaps: time that something else took from it. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

#define MAX_THREADS 64
#define SHORTEST_GAP_S 0.5e-6 /* dozens of iterations, and less than any interrupt */

static uint64_t duration_cycles, shortest_gap_cycles;
static long stack_kb;

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The pause also lets a profiler finish starting. */
static double cycles_per_second(void) {
    double begin_s = now_s();
    uint64_t begin_cycles = __rdtsc();
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return (double)(__rdtsc() - begin_cycles) / (now_s() - begin_s);
}

__attribute__((noinline)) static void watch_for_gaps(void) {
    uint64_t begin = __rdtsc(), previous = begin, gap_cycles = 0;
    while (previous - begin < duration_cycles) {
        uint64_t now = __rdtsc();
        if (now - previous > shortest_gap_cycles)
            gap_cycles += now - previous;
        previous = now;
    }
    printf("gap_fraction %.8f\n", (double)gap_cycles / (double)(previous - begin));
}

__attribute__((noinline)) static void descend(long frames) {
    char frame[1000] = {0};
    if (frames > 0)
        descend(frames - 1);
    else
        watch_for_gaps();
    __asm__ volatile("" : : "r"(frame) : "memory");
}

static void *run_thread(void *unused) {
    descend(stack_kb);
    return unused;
}

int main(int argc, char **argv) {
    long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS)
        return 2;
    stack_kb = strtol(argv[3], NULL, 10);
    double rate = cycles_per_second();
    duration_cycles = (uint64_t)(strtod(argv[1], NULL) * rate);
    shortest_gap_cycles = (uint64_t)(SHORTEST_GAP_S * rate);

    pthread_t threads[MAX_THREADS];
    for (long i = 1; i < count; i++)
        if (pthread_create(&threads[i], NULL, run_thread, NULL) != 0)
            return 1;
    run_thread(NULL);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
