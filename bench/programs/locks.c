/* Times its own locks, and prints lines of a name and a number.
 *
 *   locks free|alone|reads COUNT     nanoseconds for a lock and unlock, with another thread or
 *                                    without; or for a read of one byte
 *   locks calibrate COUNT            the steps of work in 100 ns
 *   locks contend|audit COUNT STEPS  sections a second on 8 threads; `audit` also times each wait
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    THREAD_COUNT = 8,
    SECTION_NS = 100
};

struct worker {
    _Alignas(64) pthread_t thread;
    long waits;
    double wait_ns;
};

static pthread_mutex_t busy_lock = PTHREAD_MUTEX_INITIALIZER;
static long count, steps;
static bool audits;

static double now_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noinline)) static void work(long step_count) {
    unsigned long value = 1;
    for (long i = 0; i < step_count; i++) {
        value = value * 6364136223846793005UL + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

static void *contend(void *argument) {
    struct worker *worker = argument;
    for (long i = 0; i < count; i++) {
        if (!audits) {
            pthread_mutex_lock(&busy_lock);
        } else if (pthread_mutex_trylock(&busy_lock) != 0) {
            double begin_ns = now_ns(CLOCK_MONOTONIC);
            pthread_mutex_lock(&busy_lock);
            worker->wait_ns += now_ns(CLOCK_MONOTONIC) - begin_ns;
            worker->waits++;
        }
        work(steps);
        pthread_mutex_unlock(&busy_lock);
    }
    return NULL;
}

static void run_workers(void) {
    struct worker workers[THREAD_COUNT] = {0}, sum = {0};
    double begin_ns = now_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_create(&workers[i].thread, NULL, contend, &workers[i]);
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(workers[i].thread, NULL);
        sum.waits += workers[i].waits;
        sum.wait_ns += workers[i].wait_ns;
    }
    double elapsed_s = (now_ns(CLOCK_MONOTONIC) - begin_ns) / 1e9;
    printf("elapsed_s %f\nwaits %ld\nwait_s %f\n", elapsed_s, sum.waits, sum.wait_ns / 1e9);
}

static void *do_nothing(void *unused) {
    return unused;
}

static void time_calls(const char *mode) {
    pthread_t thread;
    if (!strcmp(mode, "free") && pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
    int zeros = open("/dev/zero", O_RDONLY);
    char byte;
    double begin_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!strcmp(mode, "calibrate")) {
        work(count);
    } else if (!strcmp(mode, "reads")) {
        for (long i = 0; i < count; i++)
            if (read(zeros, &byte, 1) != 1)
                abort();
    } else {
        for (long i = 0; i < count; i++) {
            pthread_mutex_lock(&busy_lock);
            pthread_mutex_unlock(&busy_lock);
        }
    }
    double each_ns = (now_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns) / (double)count;
    printf("each_ns %f\nsteps %.0f\n", each_ns, SECTION_NS / each_ns);
}

int main(int argument_count, char **arguments) {
    if (argument_count < 3)
        return 2;
    count = strtol(arguments[2], NULL, 10);
    audits = !strcmp(arguments[1], "audit");
    if (argument_count > 3) {
        steps = strtol(arguments[3], NULL, 10);
        run_workers();
    } else {
        time_calls(arguments[1]);
    }
    return 0;
}
