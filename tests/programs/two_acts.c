/* What the browser tests look at: one function that is hot in the first part of the run, another in
 * the second, and then a thread whose names are markup. The tests patch the function's name in the
 * binary. Given a path, the program ends only when that file exists. */
#include <pthread.h>
#include <sonde.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define MARKUP "<img src=x onerror=alert(1)>"

static volatile double sink = 1;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) static void first_act(double until_s) {
    while (cpu_seconds() < until_s)
        for (int i = 0; i < 100000; i++)
            sink = 1 / (1 / (1 / (sink + 1) + 2) + 3);
}

__attribute__((noinline)) static void second_act(double until_s) {
    while (cpu_seconds() < until_s)
        for (int i = 0; i < 100000; i++)
            sink = 1 / (sink + 4);
}

__attribute__((noinline)) static void *function_with_a_hostile_name(void *unused) {
    sonde_thread_name(MARKUP);
    sonde_mark(MARKUP);
    SONDE_TASK(MARKUP);
    while (cpu_seconds() < 0.1)
        for (int i = 0; i < 100000; i++)
            sink = 1 / (sink + 5);
    return unused;
}

int main(int count, char **arguments) {
    puts("the curtain rises " MARKUP);
    first_act(0.3);
    second_act(0.45);
    pthread_t thread;
    pthread_create(&thread, NULL, function_with_a_hostile_name, NULL);
    pthread_join(thread, NULL);
    puts("the curtain falls");
    while (count > 1 && access(arguments[1], F_OK) != 0)
        usleep(10000);
    return 0;
}
