/* Writes that never sleep, in a thread that is kept from its CPU for a second at a time. */
#define _GNU_SOURCE
#include "truth.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static atomic_bool is_over;

static void *write_on(void *unused) {
    static char bytes[1 << 16];
    int file = open("/dev/urandom", O_WRONLY);
    if (file < 0 || sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}))
        abort();
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    while (!is_over)
        if (write(file, bytes, sizeof bytes) < 0)
            abort();
    getrusage(RUSAGE_THREAD, &after);
    truth("sleeps", (double)(after.ru_nvcsw - before.ru_nvcsw));
    return unused;
}

int main(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t writer;
    if (sched_setaffinity(0, sizeof one, &one) || pthread_create(&writer, NULL, write_on, NULL))
        return 1;
    usleep(20000);
    for (double end = wall_now() + 2; wall_now() < end;)
        continue;
    is_over = 1;
    return pthread_join(writer, NULL);
}
