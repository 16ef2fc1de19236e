/* Two OpenMP threads that each run a whole loop, and then share another. */
#include "truth.h"

enum {
    N = 1003,
    ENTRIES = 40000
};

double a[2][N], b[N], c[N];
static volatile int count = N;

OUTLINE void whole(int n, double *restrict to) {
    for (int i = 0; i < n; i++) /* whole */
        to[i] = b[i] / (c[i] + 1);
}

OUTLINE void shared(int n, double *restrict to) {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < n; i++) /* shared */
        to[i] = b[i] / (c[i] + 2);
}

int main(void) {
    int next = 0;
#pragma omp parallel num_threads(2)
    {
        double *own = a[__atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)];
        for (int entry = 0; entry < ENTRIES; entry++) {
            whole(count, own);
            shared(count, own);
        }
    }
    truth("threads", next);
    truth("entries", ENTRIES);
}
