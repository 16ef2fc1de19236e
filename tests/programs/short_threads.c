/* Usage: short_threads COUNT MILLISECONDS
 * Many threads, two at a time, that each burn so much CPU time. Truth is the process's CPU time. */
#include "truth.h"
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

static double duration_s;

OUTLINE static void *brief_thread(void *unused) {
    FOR_CPU_SECONDS (duration_s - cpu_now())
        SPIN(10000);
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    duration_s = strtod(argv[2], NULL) / 1e3;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left -= 2) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            if (pthread_create(&threads[i], NULL, brief_thread, NULL) != 0)
                return 1;
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    truth("ticked", ticked_now());
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    truth("cpu", (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
}
