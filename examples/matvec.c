/* Multiplies a matrix by a vector, many times. docs/survey-tutorial.md makes it faster step by
 * step, and each -D option below is one of its remedies. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef NO_OVERLAP
#define RESTRICT restrict
#else
#define RESTRICT
#endif

enum {
    ROWS = 16,
    COLUMNS = 256,
    USUAL_REPEATS = 300000,
};

/* Not static, so that the compiler cannot see which arrays it is given. */
void matvec(int rows, int columns, const float *matrix, const float *x, float *RESTRICT y);

__attribute__((noinline)) void matvec(int rows, int columns, const float *matrix, const float *x,
                                      float *RESTRICT y) {
    for (int i = 0; i < rows; i++) {
        const float *row = matrix + (long)i * columns;
        y[i] = 0;
        for (int j = 0; j < columns; j++)
            y[i] += row[j] * x[j];
    }
}

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int count, char **arguments) {
    static float matrix[ROWS * COLUMNS], x[COLUMNS], y[ROWS];
    long repeats = count > 1 ? strtol(arguments[1], NULL, 10) : USUAL_REPEATS;
    volatile int rows = ROWS, columns = COLUMNS;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        matrix[i] = x[i % COLUMNS] = (float)(i % 7);
    double start_s = now_s(), sum = 0;
    for (long repeat = 0; repeat < repeats; repeat++) {
        matvec(rows, columns, matrix, x, y);
        sum += y[repeat % ROWS];
    }
    printf("sum %.0f in %.3f s\n", sum, now_s() - start_s);
    return 0;
}
