/* Usage: tiny_calls COUNT
 * Two threads call a tiny function so often each. Prints a call's CPU time, and the peak memory. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long count;

__attribute__((noinline)) double tiny(double a, double b) {
    __asm__ volatile("");
    return a + b;
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *work(void *call_ns) {
    double sum = 0, begin_ns = cpu_ns();
    for (long i = 0; i < count; i++)
        sum = tiny(sum, 1);
    *(double *)call_ns = (cpu_ns() - begin_ns) / sum;
    return NULL;
}

static long peak_resident_kib(void) {
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        exit(1);
    char line[256];
    long kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kib = strtol(line + strlen("VmHWM:"), NULL, 10);
    fclose(status);
    return kib;
}

int main(int argc, char **argv) {
    count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_t thread;
    double call_ns[2];
    if (pthread_create(&thread, NULL, work, &call_ns[0]) != 0)
        return 1;
    work(&call_ns[1]);
    pthread_join(thread, NULL);
    printf("truth call_ns %f\n", (call_ns[0] + call_ns[1]) / 2);
    printf("truth resident_bytes %ld\n", peak_resident_kib() * 1024);
}
