/* One loop for each kind of dependence. The comment on a loop's line has its name, and `first` and
 * `second` mark the two ends of one dependence. */
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    N = 1003,
    ROWS = 24,
    WIDTH = 67,
    BINS = 61,
    ROUNDS = 40,
    TURNS = 3
};

#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

struct node {
    struct node *next;
    double value;
};

double scratch[WIDTH], total;

KERNEL void shift_down(int n, double *a) {
    for (int i = 0; i < n; i++) /* shift_down */
        a[i] = a[i + 3] * 0.5;
}
KERNEL void far_back(int n, float *a) {
    for (int i = 37; i < n; i++) /* far_back */
        a[i] = a[i - 37] * 0.5F + 1;
}
KERNEL void three_back(int n, double *a) {
    for (int i = 3; i < n; i++) /* three_back */
        a[i] = a[i - 3] * 0.5 + 1;
}
KERNEL void backwards(int n, double *a) {
    for (int i = n - 1; i >= 0; i--) /* backwards */
        a[i] = a[i + 40] * 0.5 + 1;
}
KERNEL void overwrite(int n, double *a, double *ahead, const double *b) {
    for (int i = 0; i < n; i++) { /* overwrite */
        ahead[i] = b[i] * 2;      /* first */
        a[i] = b[i] + 1;          /* second */
    }
}
KERNEL void in_place(int n, double *a, const double *b) {
    for (int i = 0; i < n; i++) /* in_place */
        a[i] = a[i] * 0.5 + b[i];
}
KERNEL void stencil(int n, double *restrict a, const double *restrict b) {
    for (int i = 1; i < n; i++) /* stencil */
        a[i] = b[i - 1] + b[i] + b[i + 1];
}
KERNEL void histogram(int n, int *bins, const int *keys) {
    for (int i = 0; i < n; i++) /* histogram */
        bins[keys[i]]++;
}
KERNEL int integer_sum(int n, const int *a) {
    int sum = 0;
    for (int i = 0; i < n; i++) /* integer_sum */
        sum += a[i];
    return sum;
}
KERNEL double dot(int n, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < n; i++) /* dot */
        sum += a[i] * b[i];
    return sum;
}
KERNEL double largest(int n, const double *a) {
    double most = 0;
    for (int i = 0; i < n; i++) /* largest */
        most = a[i] > most ? a[i] : most;
    return most;
}
KERNEL void sum_in_cell(int n, double *sum, const double *a) {
    for (int i = 0; i < n; i++) /* sum_in_cell */
        *sum += a[i];
}
KERNEL void prefix_sum(int n, double *restrict a, const double *restrict b) {
    double sum = 0;
    for (int i = 0; i < n; i++) /* prefix_sum */
        a[i] = sum += b[i];
}
KERNEL unsigned hash(int n, const int *a) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) /* hash */
        sum = sum * 31 + (unsigned)a[i];
    return sum;
}
KERNEL int compact(int n, int *restrict kept, const int *restrict a) {
    int count = 0;
    for (int i = 0; i < n; i++) /* compact */
        if (a[i] > BINS / 2)
            kept[count++] = i;
    return count;
}
KERNEL double chase(const struct node *node) {
    double sum = 0;
    for (; node; node = node->next) /* chase */
        sum += node->value;
    return sum;
}
KERNEL void draw(int n, double *a) {
    for (int i = 0; i < n; i++)                      /* draw */
        a[i] = i % 500 ? a[i] * 0.5 + 1 : getppid(); /* a system call is never followed */
}
KERNEL double remember(double value) {
    total = total * 0.5 + value * 0.25 + 1; /* remember */
    return total;
}
KERNEL void through_callee(int n, double *a) {
    for (int i = 0; i < n; i++) /* through_callee */
        a[i] = remember(a[i]);
}
KERNEL void rows(int count, int width, double *restrict sums, const double *restrict a) {
    for (int row = 0; row < count; row++) { /* rows */
        double sum = 0;
        for (int i = 0; i < width; i++)
            sum += a[row * width + i];
        sums[row] = sum;
    }
}
KERNEL void sweep(int count, int width, double *a) {
    for (int row = 2; row < count; row++) /* sweep */
        for (int i = 0; i < width; i++)
            a[row * width + i] = a[(row - 2) * width + i] * 0.5 + 1;
}
KERNEL void with_scratch(int count, int width, double *a) {
    for (int row = 0; row < count; row++) { /* with_scratch */
        for (int i = 0; i < width; i++)
            scratch[i] = a[row * width + i] * 0.5;
        for (int i = 0; i < width; i++)
            a[row * width + i] = scratch[width - 1 - i] + 1;
    }
}
KERNEL int nested_sum(int count, int width, const int *a) {
    int sum = 0;
    for (int row = 0; row < count; row++) /* nested_sum */
        for (int i = 0; i < width; i++)
            sum += a[row * 8 + i];
    return sum;
}
KERNEL void two_rows(int count, int width, double *a) {
    for (int row = 0; row < count; row++) /* two_rows */
        for (int i = 0; i < width; i++)
            a[row * width + i] = a[row * width + i] * 0.5 + row;
}
/* Unrolled vectors of 512 bits do all but three of its iterations at once. */
KERNEL void one_trip(int n, double *a) {
    for (int i = 0; i < n; i++) /* one_trip */
        a[i] = a[i + 3] * 0.25;
}
/* With AVX-512, masks take the place of these branches. */
KERNEL void hold_last(int n, double *restrict a, const double *restrict b) {
    double last = 0;
    for (int i = 0; i < n; i++) /* hold_last */
        a[i] = last = b[i] > 0.2 ? b[i] : last;
}
KERNEL int count_if(int n, const double *a) {
    int count = 0;
    for (int i = 0; i < n; i++) /* count_if */
        count += a[i] > 0.2;
    return count;
}
KERNEL int parity(int n, const int *a, const int *b) {
    int bits = 0;
    for (int i = 0; i < n; i++) /* parity */
        bits ^= a[i] & b[i];
    return bits;
}
KERNEL void steer(int n, double *restrict a, const double *restrict b, const double *restrict c) {
    double x = 0;
    for (int i = 0; i < n; i++) /* steer */
        a[i] = x = x > 0.2 ? b[i] : c[i];
}
KERNEL double calls_fmax(int n, const double *a) {
    double most = 0;
    for (int i = 0; i < n; i++) /* calls_fmax */
        most = fmax(most, a[i]);
    return most;
}
KERNEL void halve(int n, double *a) {
    for (int i = 0; i < n; i++) /* halve */
        a[i] = a[i] * 0.5 + 1;
}
KERNEL void smear(int n, double *a) {
    double local[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        local[i] = a[i];
    for (int i = 0; i < n; i++) /* smear */
        halve(1 + (i & 1), local);
    a[0] = local[0];
}
/* A single call of it fits in the outer loop's burst. */
KERNEL void only_once(int count, int width, double *a) {
    for (int row = 0; row < count; row++) { /* only_once */
        for (int i = 0; i < width; i++)     /* within_once */
            a[row * width + i] = a[row * width + i + 3] * 0.5;
        smear(width, a + (ptrdiff_t)row * width);
    }
}

/* Each runs for `milliseconds` of CPU time, so that a survey is sure to meet it. */
#define REPEAT_IN(rounds, call)                                                                    \
    do {                                                                                           \
        clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);                            \
        do {                                                                                       \
            for (int round = 0; round < (rounds); round++) {                                       \
                call;                                                                              \
                __asm__ volatile("" ::: "memory");                                                 \
            }                                                                                      \
        } while (milliseconds && clock() < end);                                                   \
    } while (0)
#define REPEAT(call) REPEAT_IN(ROUNDS, call)

int main(int count, char **arguments) {
    static double a[2 * N], b[2 * N], c[2 * N];
    static float singles[N];
    static int keys[N], bins[N];
    static struct node nodes[N];
    long milliseconds = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    volatile int n = N, height = ROWS, width = WIDTH, two = 2;
    volatile double sink = 0;
    for (int i = 0; i < N; i++) {
        b[i] = 1.0 / (i % 17 + 1);
        keys[i] = (int)(lrand48() % BINS);
        nodes[i].next = i + 1 < N ? &nodes[i + 1] : NULL;
    }
    /* In turns, so that no gap in the samples hides one. */
    for (int turn = 0; turn < (milliseconds ? TURNS : 1); turn++) {
        REPEAT(shift_down(n, a));
        REPEAT(far_back(n, singles));
        REPEAT(three_back(n, a));
        REPEAT(backwards(n, a));
        REPEAT(overwrite(n, a, a + two, b));
        REPEAT(in_place(n, a, b));
        REPEAT(stencil(n, a, b));
        REPEAT(histogram(n, bins, keys));
        REPEAT(sink = integer_sum(n, keys));
        REPEAT(sink = dot(n, a, b));
        REPEAT(sink = largest(n, b));
        REPEAT(sum_in_cell(n, c, b));
        REPEAT(prefix_sum(n, a, b));
        REPEAT(sink = hash(n, keys));
        REPEAT(sink = compact(n, bins, keys));
        REPEAT(sink = chase(nodes));
        REPEAT(draw(n, a));
        REPEAT(through_callee(n, c));
        REPEAT(rows(height, width, c, b));
        REPEAT(sweep(height, width, a));
        REPEAT(with_scratch(height, width, a));
        REPEAT(sink = nested_sum(height, width, keys));
        REPEAT(two_rows(two, n, a));
        REPEAT(one_trip(width, a));
        REPEAT(hold_last(n, a, b));
        REPEAT(sink = count_if(n, b));
        REPEAT(sink = parity(n, keys, bins));
        REPEAT(steer(n, a, b, b + two));
        REPEAT(sink = calls_fmax(n, b));
        REPEAT_IN(milliseconds ? ROUNDS : 1, only_once(height / 3, 3 * width, a));
    }
    return sink < 0;
}
