/* Loops for judging verdicts on vectorization against the compilers' own remarks, one loop or nest
 * to a function. A name begins with what stands in the way, and `plain` if nothing does. Whether a
 * compiler overcomes it depends on the compiler and its options. */
#include "truth.h"
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 1003,
    ROWS = 8,
    STEP = 16,
    CAPACITY = STEP * (N + 1),
    LAST_INDEX = N - 1
};

#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

struct bytes {
    uint8_t *data;
};

KERNEL int32_t scramble(int32_t value) {
    return value ^ value >> 3;
}

KERNEL void plain_add_double(int n, double *restrict a, const double *restrict b,
                             const double *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] + c[i];
}
KERNEL void plain_multiply_float(int n, float *restrict a, const float *restrict b,
                                 const float *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] * c[i];
}
KERNEL void plain_update_double(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] += 0.25 * b[i];
}
KERNEL void plain_divide_double(int n, double *restrict a, const double *restrict b,
                                const double *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] / c[i];
}
KERNEL void plain_polynomial_float(int n, float *restrict a, const float *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = ((b[i] * 0.5F + 2) * b[i] - 3) * b[i] + 1;
}
KERNEL void plain_magnitude_double(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = fabs(b[i]);
}
KERNEL void plain_negate_float(int n, float *restrict a, const float *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = -b[i];
}
KERNEL void plain_add_bytes(int n, uint8_t *restrict a, const uint8_t *restrict b,
                            const uint8_t *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = (uint8_t)(b[i] + c[i]);
}
KERNEL void plain_average_bytes(int n, uint8_t *restrict a, const uint8_t *restrict b,
                                const uint8_t *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = (uint8_t)((b[i] + c[i] + 1) >> 1);
}
KERNEL void plain_multiply_shorts(int n, int16_t *restrict a, const int16_t *restrict b,
                                  const int16_t *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = (int16_t)(b[i] * c[i]);
}
KERNEL void plain_subtract_ints(int n, int32_t *restrict a, const int32_t *restrict b,
                                const int32_t *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] - c[i];
}
KERNEL void plain_shift_ints(int n, uint32_t *restrict a, const uint32_t *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] << 3 ^ b[i] >> 5;
}
KERNEL void plain_add_longs(int n, int64_t *restrict a, const int64_t *restrict b,
                            const int64_t *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] + c[i];
}
KERNEL void plain_mask_longs(int n, uint64_t *restrict a, const uint64_t *restrict b,
                             const uint64_t *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] & ~c[i];
}
KERNEL void plain_fill_float(int n, float *restrict a) {
    for (int i = 0; i < n; i++)
        a[i] = 1.5F;
}
KERNEL void plain_count_up(int n, int32_t *restrict a) {
    for (int i = 0; i < n; i++)
        a[i] = 3 * i;
}
KERNEL void plain_copy_reversed(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[n - 1 - i];
}
KERNEL void plain_swap_ints(int n, int32_t *restrict a, int32_t *restrict b) {
    for (int i = 0; i < n; i++) {
        int32_t kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}
KERNEL void plain_widen_float(int n, double *restrict a, const float *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i];
}
KERNEL void plain_narrow_double(int n, float *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = (float)b[i];
}
KERNEL void plain_int_to_float(int n, float *restrict a, const int32_t *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = (float)b[i];
}
KERNEL void plain_float_to_int(int n, int32_t *restrict a, const float *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = (int32_t)b[i];
}
KERNEL void plain_widen_bytes(int n, int32_t *restrict a, const uint8_t *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i];
}
KERNEL void plain_stencil_double(int n, double *restrict a, const double *restrict b) {
    for (int i = 1; i < n; i++)
        a[i] = b[i - 1] + 2 * b[i] + b[i + 1];
}
KERNEL void plain_read_ahead(int n, int32_t *restrict a) {
    for (int i = 0; i < n; i++)
        a[i] = a[i + 1] ^ 5;
}
KERNEL void plain_larger_float(int n, float *restrict a, const float *restrict b,
                               const float *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] > c[i] ? b[i] : c[i];
}
KERNEL void plain_clamp_ints(int n, int32_t *restrict a, const int32_t *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] > 100 ? 100 : b[i];
}
KERNEL uint32_t plain_sum_ints(int n, const uint32_t *restrict b) {
    uint32_t sum = 0;
    for (int i = 0; i < n; i++)
        sum += b[i];
    return sum;
}
KERNEL uint64_t plain_parity_longs(int n, const uint64_t *restrict b) {
    uint64_t bits = 0;
    for (int i = 0; i < n; i++)
        bits ^= b[i];
    return bits;
}
KERNEL int32_t plain_largest_int(int n, const int32_t *restrict b) {
    int32_t largest = INT32_MIN;
    for (int i = 0; i < n; i++)
        largest = b[i] > largest ? b[i] : largest;
    return largest;
}
KERNEL int32_t plain_dot_shorts(int n, const int16_t *restrict b, const int16_t *restrict c) {
    int32_t sum = 0;
    for (int i = 0; i < n; i++)
        sum += b[i] * c[i];
    return sum;
}
KERNEL int32_t plain_count_matches(int n, const int32_t *restrict b) {
    int32_t count = 0;
    for (int i = 0; i < n; i++)
        count += b[i] == 7;
    return count;
}
KERNEL void plain_pairs_float(int n, float *restrict a, const float *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[2L * i] + b[2L * i + 1];
}
KERNEL void plain_complex_product(int n, double *restrict a, const double *restrict b,
                                  const double *restrict c) {
    for (long i = 0; i < n; i++) {
        a[2 * i] = b[2 * i] * c[2 * i] - b[2 * i + 1] * c[2 * i + 1];
        a[2 * i + 1] = b[2 * i] * c[2 * i + 1] + b[2 * i + 1] * c[2 * i];
    }
}
KERNEL void nest_add_rows(int n, int rows, double *restrict a, const double *restrict b) {
    for (long j = 0; j < rows; j++)
        for (int i = 0; i < n; i++)
            a[j * n + i] += b[i];
}
KERNEL void nest_outer_product(int n, int rows, float *restrict a, const float *restrict b,
                               const float *restrict c) {
    for (long j = 0; j < rows; j++)
        for (int i = 0; i < n; i++)
            a[j * n + i] = b[j] * c[i];
}
KERNEL void nest_row_sums(int n, int rows, uint32_t *restrict a, const uint32_t *restrict b) {
    for (long j = 0; j < rows; j++) {
        uint32_t sum = 0;
        for (int i = 0; i < n; i++)
            sum += b[j * n + i];
        a[j] = sum;
    }
}
KERNEL void nest_matrix_vector(int n, int rows, double *restrict a, const double *restrict b,
                               const double *restrict c) {
    for (long j = 0; j < rows; j++) {
        double sum = 0;
        for (int i = 0; i < n; i++)
            sum += b[j * n + i] * c[i];
        a[j] = sum;
    }
}
KERNEL void call_exp(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = exp(b[i]);
}
KERNEL void call_sine(int n, float *restrict a, const float *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = sinf(b[i]);
}
KERNEL void call_power(int n, double *restrict a, const double *restrict b,
                       const double *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = pow(b[i], c[i]);
}
KERNEL void call_square_root(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = sqrt(b[i]);
}
KERNEL void call_own_function(int n, int32_t *restrict a, const int32_t *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = scramble(b[i]);
}
KERNEL void call_through_pointer(int n, int32_t *restrict a, int32_t (*function)(int32_t)) {
    for (int i = 0; i < n; i++)
        a[i] = function(i);
}
KERNEL int exit_find_int(int n, const int32_t *restrict b) {
    for (int i = 0; i < n; i++)
        if (b[i] == -1)
            return i;
    return -1;
}
KERNEL int exit_first_difference(int n, const uint8_t *restrict b, const uint8_t *restrict c) {
    for (int i = 0; i < n; i++)
        if (b[i] != c[i])
            return i;
    return n;
}
KERNEL void exit_on_negative(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++) {
        if (b[i] < 0)
            break;
        a[i] = 2 * b[i];
    }
}
KERNEL uint32_t exit_at_sentinel(int n, const int32_t *restrict b) {
    uint32_t sum = (uint32_t)n;
    while (*b != LAST_INDEX)
        sum += (uint32_t)*b++;
    return sum;
}
KERNEL double exit_on_convergence(int n) {
    double rest = n;
    while (rest > 1)
        rest *= 0.99;
    return rest;
}
KERNEL void dependence_smooth(int n, double *restrict a) {
    for (int i = 1; i < n; i++)
        a[i] = 0.5 * a[i - 1] + 1;
}
KERNEL void dependence_prefix_sum(int n, uint32_t *restrict a, const uint32_t *restrict b) {
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] + b[i];
}
KERNEL void dependence_two_back(int n, uint32_t *restrict a) {
    for (int i = 2; i < n; i++)
        a[i] = a[i - 1] + a[i - 2];
}
KERNEL uint32_t dependence_hash(int n, const uint8_t *restrict b) {
    uint32_t hash = 17;
    for (int i = 0; i < n; i++)
        hash = hash * 31 + b[i];
    return hash;
}
KERNEL double dependence_horner(int n, const double *restrict b) {
    double value = 0;
    for (int i = 0; i < n; i++)
        value = value * 0.5 + b[i];
    return value;
}
KERNEL void dependence_random(int n, uint64_t *restrict a) {
    uint64_t state = 1;
    for (int i = 0; i < n; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        a[i] = state;
    }
}
KERNEL int32_t dependence_chase(int n, const int32_t *restrict b) {
    int32_t at = 0;
    for (int i = 0; i < n; i++)
        at = b[at];
    return at;
}
KERNEL void dependence_running_total(int n, float *restrict a, const float *restrict b) {
    float total = 0;
    for (int i = 0; i < n; i++) {
        total += b[i];
        a[i] = total;
    }
}
KERNEL void dependence_histogram(int n, uint32_t *restrict a, const int32_t *restrict b) {
    for (int i = 0; i < n; i++)
        a[b[i]]++;
}
KERNEL double reduction_sum_double(int n, const double *restrict b) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += b[i];
    return sum;
}
KERNEL float reduction_dot_float(int n, const float *restrict b, const float *restrict c) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += b[i] * c[i];
    return sum;
}
KERNEL double reduction_product(int n, const double *restrict b) {
    double product = 1;
    for (int i = 0; i < n; i++)
        product *= b[i];
    return product;
}
KERNEL float reduction_smallest(int n, const float *restrict b) {
    float smallest = 1e9F;
    for (int i = 0; i < n; i++)
        smallest = b[i] < smallest ? b[i] : smallest;
    return smallest;
}
KERNEL double reduction_strided(int n, long step, const double *restrict b) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += b[i * step];
    return sum;
}
KERNEL void alias_overlapping(int n, float *a, const float *b) {
    for (int i = 0; i < n; i++)
        a[i] = 0.5F * b[i] + 1;
}
KERNEL void alias_apart(int n, double *a, const double *b, const double *c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] - c[i];
}
KERNEL void alias_bound(int n, int32_t *a, const int32_t *count) {
    for (int i = 0; i < *count; i++)
        a[i] = i + n;
}
KERNEL void alias_table(int n, float *a, const float *b, const int32_t *index) {
    for (int i = 0; i < n; i++)
        a[i] = 2 * b[index[i]] + 1;
}
KERNEL void alias_fields(int n, struct bytes *bytes) {
    for (int i = 0; i < n; i++)
        bytes->data[i] ^= 0x55;
}
KERNEL void stride_column(int n, long step, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i * step] = b[i * step] + 1;
}
KERNEL void stride_sixteen(int n, int64_t *restrict a, const int64_t *restrict b) {
    for (int i = 0; i < n; i++)
        a[16L * i] = b[16L * i] + 1;
}
KERNEL void stride_gather(int n, double *restrict a, const double *restrict b,
                          const int32_t *restrict index) {
    for (int i = 0; i < n; i++)
        a[i] = b[index[i]];
}
KERNEL void stride_gather_scaled(int n, float *restrict a, const float *restrict b,
                                 const int32_t *restrict index) {
    for (int i = 0; i < n; i++)
        a[i] = 2 * b[index[i]] + 1;
}
KERNEL void stride_scatter(int n, double *restrict a, const double *restrict b,
                           const int32_t *restrict index) {
    for (int i = 0; i < n; i++)
        a[index[i]] = b[i];
}
KERNEL void control_store_if(int n, double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        if (b[i] > 0.75)
            a[i] = b[i];
}
KERNEL void control_divide_if(int n, float *restrict a, const float *restrict b,
                              const float *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] > 0.75F ? c[i] / b[i] : c[i] + 1;
}
KERNEL void control_switch(int n, int32_t *restrict a, const int32_t *restrict b) {
    for (int i = 0; i < n; i++)
        switch (b[i] & 7) {
        case 0:
            a[i] += 3;
            break;
        case 1:
            a[i] ^= 9;
            break;
        case 2:
            a[i] /= 3;
            break;
        case 3:
            a[i] = i;
            break;
        case 5:
            a[i] >>= 1;
            break;
        default:
            break;
        }
}
KERNEL int control_compress(int n, int32_t *restrict a, const int32_t *restrict b) {
    int count = 0;
    for (int i = 0; i < n; i++)
        if (b[i] & 1)
            a[count++] = b[i];
    return count;
}
KERNEL void costly_divide_ints(int n, int32_t *restrict a, const int32_t *restrict b,
                               const int32_t *restrict c) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] / (c[i] + 1);
}
KERNEL void costly_long_double(int n, long double *restrict a, const double *restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] * 3.0L;
}

#ifndef LEAST_ROUNDS
#define LEAST_ROUNDS 20
#define LEAST_SECONDS 0.004
#endif

static void *first, *second, *doubles, *floats, *integers;
static volatile double sink;
static double deadline;
static int rounds;

/* No value that follows from these is subnormal, and the first N integers are a permutation. */
KERNEL static void prepare(void) {
    first = calloc(CAPACITY, sizeof(double));
    second = calloc(CAPACITY, sizeof(double));
    doubles = calloc(CAPACITY, sizeof(double));
    floats = calloc(CAPACITY, sizeof(float));
    integers = calloc(CAPACITY, sizeof(int64_t));
    if (!first || !second || !doubles || !floats || !integers)
        abort();
    for (int i = 0; i < CAPACITY; i++) {
        ((double *)doubles)[i] = i % 2 ? 0.5 : 2;
        ((float *)floats)[i] = i % 2 ? 0.5F : 2;
        ((int32_t *)integers)[i] = (i + 1) * 7 % N;
    }
}

KERNEL static void begin(void) {
    memset(first, 0, CAPACITY * sizeof(double));
    rounds = 0;
    deadline = cpu_now() + LEAST_SECONDS;
}

/* Time that is stolen from the thread may count as its own, so a number of rounds must pass too. */
KERNEL static int goes_on(void) {
    return ++rounds < LEAST_ROUNDS || cpu_now() < deadline;
}

#define RUN(call)                                                                                  \
    for (begin(); goes_on();)                                                                      \
        for (volatile int repeat = 0; repeat < 50; repeat++)                                       \
    call

/* NOLINTNEXTLINE(readability-function-size): a list, with a line for each loop */
int main(void) {
    volatile int hidden[] = {N, ROWS, STEP};
    int n = hidden[0], rows = hidden[1], step = hidden[2];
    prepare();
    RUN(plain_add_double(n, first, doubles, doubles));
    RUN(plain_multiply_float(n, first, floats, floats));
    RUN(plain_update_double(n, first, doubles));
    RUN(plain_divide_double(n, first, doubles, doubles));
    RUN(plain_polynomial_float(n, first, floats));
    RUN(plain_magnitude_double(n, first, doubles));
    RUN(plain_negate_float(n, first, floats));
    RUN(plain_add_bytes(n, first, integers, integers));
    RUN(plain_average_bytes(n, first, integers, integers));
    RUN(plain_multiply_shorts(n, first, integers, integers));
    RUN(plain_subtract_ints(n, first, integers, integers));
    RUN(plain_shift_ints(n, first, integers));
    RUN(plain_add_longs(n, first, integers, integers));
    RUN(plain_mask_longs(n, first, integers, integers));
    RUN(plain_fill_float(n, first));
    RUN(plain_count_up(n, first));
    RUN(plain_copy_reversed(n, first, doubles));
    RUN(plain_swap_ints(n, first, second));
    RUN(plain_widen_float(n, first, floats));
    RUN(plain_narrow_double(n, first, doubles));
    RUN(plain_int_to_float(n, first, integers));
    RUN(plain_float_to_int(n, first, floats));
    RUN(plain_widen_bytes(n, first, integers));
    RUN(plain_stencil_double(n, first, doubles));
    RUN(plain_read_ahead(n, first));
    RUN(plain_larger_float(n, first, floats, floats));
    RUN(plain_clamp_ints(n, first, integers));
    RUN(sink = (double)plain_sum_ints(n, integers));
    RUN(sink = (double)plain_parity_longs(n, integers));
    RUN(sink = (double)plain_largest_int(n, integers));
    RUN(sink = (double)plain_dot_shorts(n, integers, integers));
    RUN(sink = (double)plain_count_matches(n, integers));
    RUN(plain_pairs_float(n, first, floats));
    RUN(plain_complex_product(n, first, doubles, doubles));
    RUN(nest_add_rows(n, rows, first, doubles));
    RUN(nest_outer_product(n, rows, first, floats, floats));
    RUN(nest_row_sums(n, rows, first, integers));
    RUN(nest_matrix_vector(n, rows, first, doubles, doubles));
    RUN(call_exp(n, first, doubles));
    RUN(call_sine(n, first, floats));
    RUN(call_power(n, first, doubles, doubles));
    RUN(call_square_root(n, first, doubles));
    RUN(call_own_function(n, first, integers));
    RUN(call_through_pointer(n, first, scramble));
    RUN(sink = (double)exit_find_int(n, integers));
    RUN(sink = (double)exit_first_difference(n, integers, integers));
    RUN(exit_on_negative(n, first, doubles));
    RUN(sink = (double)exit_at_sentinel(n, integers));
    RUN(sink = (double)exit_on_convergence(n));
    RUN(dependence_smooth(n, first));
    RUN(dependence_prefix_sum(n, first, integers));
    RUN(dependence_two_back(n, first));
    RUN(sink = (double)dependence_hash(n, integers));
    RUN(sink = (double)dependence_horner(n, doubles));
    RUN(dependence_random(n, first));
    RUN(sink = (double)dependence_chase(n, integers));
    RUN(dependence_running_total(n, first, floats));
    RUN(dependence_histogram(n, first, integers));
    RUN(sink = (double)reduction_sum_double(n, doubles));
    RUN(sink = (double)reduction_dot_float(n, floats, floats));
    RUN(sink = (double)reduction_product(n, doubles));
    RUN(sink = (double)reduction_smallest(n, floats));
    RUN(sink = (double)reduction_strided(n, step, doubles));
    RUN(alias_overlapping(n, (float *)first + 1, first));
    RUN(alias_apart(n, first, doubles, doubles));
    RUN(alias_bound(n, first, &n));
    RUN(alias_table(n, first, floats, integers));
    RUN(alias_fields(n, &(struct bytes){first}));
    RUN(stride_column(n, step, first, doubles));
    RUN(stride_sixteen(n, first, integers));
    RUN(stride_gather(n, first, doubles, integers));
    RUN(stride_gather_scaled(n, first, floats, integers));
    RUN(stride_scatter(n, first, doubles, integers));
    RUN(control_store_if(n, first, doubles));
    RUN(control_divide_if(n, first, floats, floats));
    RUN(control_switch(n, first, integers));
    RUN(sink = (double)control_compress(n, first, integers));
    RUN(costly_divide_ints(n, first, integers, integers));
    RUN(costly_long_double(n, first, doubles));
}
