/* A little of everything that an analysis records, for the stored results in tests/fixtures. */
#include <pthread.h>
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>

#define OUTLINE __attribute__((noinline))
#define LENGTH 100000
#define FRAMES 4
#define SWEEPS 100

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static double total;

OUTLINE static void scale(double *restrict to, const double *restrict from) {
    for (int i = 0; i < LENGTH; i++)
        to[i] = 0.5 * from[i] + 1;
}

OUTLINE static void smooth(double *values) {
    for (int i = 1; i < LENGTH; i++)
        values[i] = 0.5 * (values[i - 1] + values[i]);
}

OUTLINE static void step(void) {
    double *from = calloc(LENGTH, sizeof *from), *to = malloc(LENGTH * sizeof *to);
    if (!from || !to)
        abort();
    sonde_task_begin("scale");
    for (int i = 0; i < 4 * SWEEPS; i++)
        scale(to, from);
    sonde_task_end();
    pthread_mutex_lock(&total_lock);
    sonde_task_begin("smooth");
    for (int i = 0; i < SWEEPS; i++)
        smooth(to);
    total += to[LENGTH - 1];
    sonde_task_end();
    pthread_mutex_unlock(&total_lock);
    free(to);
    free(from);
}

int main(void) {
    FILE *log = fopen("specimen.log", "w");
    if (!log)
        return 1;
    for (int frame = 0; frame < FRAMES; frame++) {
        sonde_frame_begin();
#pragma omp parallel num_threads(2)
        step();
        fprintf(log, "%g\n", total);
        sonde_frame_end();
        sonde_mark("stepped");
    }
    return fclose(log) != 0;
}
