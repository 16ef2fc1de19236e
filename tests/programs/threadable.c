/* Loops that threads would help, would not help, and already share. */
#include <stdio.h>

#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

enum {
    ROWS = 400,
    COLUMNS = 500,
    SWEEPS = 600,
    BRIEF = 24
};

static double grid[ROWS][COLUMNS], sums[ROWS];

KERNEL static double nest(int rows, int columns) {
    double total = 0, row;
    int i, j;
    for (i = 0; i < rows; i++) { /* outer */
        row = 0;
        for (j = 0; j < columns; j++) /* inner */
            row += grid[i][j];
        sums[i] = row;
        total += row * row;
    }
    return total;
}

KERNEL static void brief(int count, double *restrict to, const double *from) {
    for (int i = 0; i < count; i++) /* brief */
        to[i] = from[i] / 3;
}

KERNEL static void chain(int count, double *values) {
    for (int i = 1; i < count; i++) /* chain */
        values[i] = values[i - 1] * 0.5 + 1;
}

KERNEL static void differences(int count, double *restrict to, const double *restrict from) {
    double previous = 0;
    for (int i = 0; i < count; i++) { /* differences */
        to[i] = (from[i] - previous) / 3;
        previous = from[i];
    }
}

KERNEL static void shared(int rows, int columns) {
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < rows * 100; i++)
        for (int j = 0; j < columns; j++) /* shared */
            grid[i / 100][j] = grid[i / 100][j] / 3 + 1;
}

int main(void) {
    double total = 0;
    for (int i = 0; i < ROWS; i++)
        chain(COLUMNS, grid[i]);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        total += nest(ROWS, COLUMNS);
    for (int i = 0; i < 1500000; i++)
        brief(BRIEF, sums, grid[0]);
    for (int i = 0; i < 45000; i++)
        chain(COLUMNS, grid[0]);
    for (int i = 0; i < 250; i++)
        differences(ROWS * COLUMNS / 2, (double *)grid + ROWS * COLUMNS / 2, (double *)grid);
    for (int i = 0; i < 2; i++)
        shared(ROWS, COLUMNS);
    printf("%.8g\n", total);
    return 0;
}
