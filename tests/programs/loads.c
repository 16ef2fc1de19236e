/* Usage: loads kernel|crowd|paced|steady SECONDS
 * Spends CPU time in ways that samplers tend to miscount. Truth is total CPU seconds. */
#include "truth.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CROWD = 8
};

static double duration_s;

OUTLINE void computes(void) {
    SPIN_FOR(0.092);
}

OUTLINE void calls_system(int descriptor) {
    static char buffer[1 << 16];
    FOR_CPU_SECONDS (0.124)
        if (read(descriptor, buffer, sizeof buffer) < 0)
            exit(1);
}

OUTLINE void faults_pages(volatile char *memory, size_t size) {
    for (size_t offset = 0; offset < size; offset += 4096)
        memory[offset] = 1;
}

static void kernel(void) {
    double computing = 0, calling = 0, faulting = 0;
    int descriptor = open("/dev/urandom", O_RDONLY);
    size_t size = 64 << 20;
    while (cpu_now() < duration_s) {
        /* Time is misplaced only where one kind of work gives way to another, so each is long. */
        for (int i = 0; i < 4; i++) {
            char *memory =
                mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            madvise(memory, size, MADV_NOHUGEPAGE);
            TIMED(faulting, faults_pages(memory, size));
            munmap(memory, size);
        }
        TIMED(calling, calls_system(descriptor));
        TIMED(computing, computes());
    }
    truth("computes", computing);
    truth("calls_system", calling);
    truth("faults_pages", faulting);
}

OUTLINE void *one_of_many(void *total) {
    TIMED(*(double *)total, SPIN_FOR(duration_s / CROWD));
    return NULL;
}

/* The caller confines it to one CPU. */
static void crowd(void) {
    pthread_t threads[CROWD];
    double totals[CROWD] = {0}, sum = 0;
    for (int i = 0; i < CROWD; i++)
        pthread_create(&threads[i], NULL, one_of_many, &totals[i]);
    for (int i = 0; i < CROWD; i++) {
        pthread_join(threads[i], NULL);
        sum += totals[i];
    }
    truth("one_of_many", sum);
}

OUTLINE void first_phase(double length_s) {
    FOR_CPU_SECONDS (length_s)
        SPIN(20000);
}

OUTLINE void second_phase(double length_s) {
    FOR_CPU_SECONDS (length_s)
        SPIN(20001);
}

/* The kernel ticks at multiples of its period, and this works only in between. */
static void paced(void) {
    struct timespec tick, now;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    double first = 0, second = 0, tick_s = (double)tick.tv_nsec * 1e-9;
    while (cpu_now() < duration_s) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        long long ticks = (now.tv_sec * 1000000000LL + now.tv_nsec) / tick.tv_nsec;
        long long wake_ns = (ticks + 1) * tick.tv_nsec + tick.tv_nsec / 10;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){wake_ns / 1000000000, wake_ns % 1000000000}, NULL);
        TIMED(first, first_phase(tick_s * 0.125));
        TIMED(second, second_phase(tick_s * 0.375));
    }
    truth("first_phase", first);
    truth("second_phase", second);
}

/* Says when it starts and when it is done, and ends when its input does. */
static void steady(void) {
    puts("started");
    fflush(stdout);
    while (cpu_now() < duration_s)
        computes();
    puts("done");
    fflush(stdout);
    getchar();
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    duration_s = strtod(argv[2], NULL);
    if (strcmp(argv[1], "kernel") == 0)
        kernel();
    else if (strcmp(argv[1], "crowd") == 0)
        crowd();
    else if (strcmp(argv[1], "paced") == 0)
        paced();
    else
        steady();
    truth("cpu", seconds(CLOCK_PROCESS_CPUTIME_ID));
    truth("ticked", ticked_now());
}
