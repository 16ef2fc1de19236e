/* A program with one thing that limits it, which its argument names. Each runs for so much CPU
 * time, so that it looks the same on any machine. */
#define _GNU_SOURCE
#include "truth.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DURATION_S 0.6

enum {
    LENGTH = 512,
    THREAD_LIMIT = 64,
    CHAIN_BYTES = 64 << 20,
    LINE_WORDS = 8
};

typedef double lanes __attribute__((vector_size(16)));

OUTLINE static void recur(void) {
    double value = 0.5;
    FOR_CPU_SECONDS (DURATION_S)
        for (int i = 0; i < 100000; i++) {
            value = 3.7 * value * (1 - value);
            __asm__ volatile("" : "+x"(value));
        }
}

OUTLINE static void *scale_vectors(void *unused) {
    lanes values[LENGTH] = {0};
    FOR_CPU_SECONDS (DURATION_S)
        for (int round = 0; round < 200; round++) {
            for (int i = 0; i < LENGTH; i++)
                values[i] = values[i] * 0.5 + 1;
            __asm__ volatile("" : : "r"(values) : "memory");
        }
    return unused;
}

/* A full-period congruence visits every cache line, in an order that no prefetcher follows. */
OUTLINE static void chase(void) {
    void **words = mmap(NULL, CHAIN_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    size_t lines = CHAIN_BYTES / sizeof *words / LINE_WORDS;
    for (size_t line = 0; line < lines; line++)
        words[line * LINE_WORDS] = &words[(line * 1664525 + 1013904223) % lines * LINE_WORDS];
    void **link = words;
    double setup_s = cpu_now();
    FOR_CPU_SECONDS (DURATION_S + 2 * setup_s)
        for (int i = 0; i < 20000; i++) {
            link = (void **)*link;
            __asm__ volatile("" : "+r"(link));
        }
    truth("bytes", CHAIN_BYTES);
}

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

OUTLINE static void *update_table(void *unused) {
    FOR_CPU_SECONDS (DURATION_S / 4) {
        pthread_mutex_lock(&table_lock);
        SPIN(5000000);
        pthread_mutex_unlock(&table_lock);
    }
    return unused;
}

OUTLINE static void prepare_alone(void) {
    SPIN_FOR(DURATION_S / 4);
}

static void run_mostly_serial(void) {
    for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
        SPIN_FOR(DURATION_S / 50);
        prepare_alone();
    }
}

static void run_uneven(void) {
#pragma omp parallel for num_threads(2) schedule(static, 1)
    for (int member = 0; member < 2; member++)
        SPIN_FOR(member ? 2 * DURATION_S : DURATION_S / 20);
}

OUTLINE static void rewrite_file(void) {
    static char block[1 << 20];
    int descriptor = open("limited.data", O_WRONLY | O_CREAT, 0600);
    double bytes = 0;
    FOR_CPU_SECONDS (DURATION_S)
        bytes += (double)pwrite(descriptor, block, sizeof block, 0);
    close(descriptor);
    unlink("limited.data");
    truth("bytes", bytes);
}

OUTLINE static void map_pages(void) {
    FOR_CPU_SECONDS (DURATION_S)
        munmap(mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
               1 << 20);
}

/* The sizes are beyond those of the allocator's quick lists. */
OUTLINE static void churn_blocks(void) {
    void *volatile blocks[32];
    FOR_CPU_SECONDS (DURATION_S)
        for (size_t round = 0; round < 50; round++) {
            for (size_t i = 0; i < 32; i++)
                blocks[i] = malloc(1100 + 16 * i);
            for (size_t i = 0; i < 32; i++)
                free(blocks[i * 7 % 32]);
        }
}

OUTLINE static void *spin(void *unused) {
    SPIN_FOR(DURATION_S / 4);
    return unused;
}

static void run_threads(void *(*body)(void *), int count) {
    pthread_t threads[THREAD_LIMIT];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, body, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_pinned(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    run_threads(spin, 2);
}

int main(int count, char **arguments) {
    const char *limit = count > 1 ? arguments[1] : "";
    if (count > 2 && strcmp(arguments[2], "wait") == 0) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    if (strcmp(limit, "scalar") == 0)
        recur();
    else if (strcmp(limit, "latency") == 0)
        chase();
    else if (strcmp(limit, "lock") == 0)
        run_threads(update_table, 4);
    else if (strcmp(limit, "serial") == 0)
        run_mostly_serial();
    else if (strcmp(limit, "uneven") == 0)
        run_uneven();
    else if (strcmp(limit, "io") == 0)
        rewrite_file();
    else if (strcmp(limit, "kernel") == 0)
        map_pages();
    else if (strcmp(limit, "allocation") == 0)
        churn_blocks();
    else if (strcmp(limit, "sleep") == 0)
        usleep((useconds_t)(DURATION_S * 1e6));
    else if (strcmp(limit, "pinned") == 0)
        run_pinned();
    else if (strcmp(limit, "crowded") == 0 && count > 2)
        run_threads(spin, (int)strtol(arguments[2], NULL, 10) % THREAD_LIMIT);
    else
        run_threads(scale_vectors, 2);
    return 0;
}
