/* Multiplies matrices in a BLAS library's assembly kernels. Truth is total CPU seconds. */
#include "truth.h"

#define ORDER 400

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

static double factor[ORDER * ORDER], product[ORDER * ORDER];

OUTLINE void multiply(void) {
    int n = ORDER;
    double one = 1;
    for (double end = cpu_now() + 0.3; cpu_now() < end;)
        dgemm_("N", "N", &n, &n, &n, &one, factor, &n, factor, &n, &one, product, &n);
}

int main(void) {
    double total = 0;
    for (int i = 0; i < ORDER * ORDER; i++)
        factor[i] = product[i] = i % 7;
    TIMED(total, multiply());
    truth("multiply", total);
}
