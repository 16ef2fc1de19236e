/* A library with OpenMP. Its answers are right only if one runtime serves all its calls. */
#include <omp.h>

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

static int members;

static void count_member(void *unused) {
    (void)unused;
#pragma omp critical
    members += 1 << omp_get_thread_num();
}

int whole(void) {
    members = 0;
#pragma omp parallel num_threads(3)
    count_member(&members);
    return members;
}

/* As GCC did it before version 4.9. */
int split(void) {
    members = 0;
    GOMP_parallel_start(count_member, &members, 2);
    count_member(&members);
    GOMP_parallel_end();
    return members;
}

#ifdef AT_LOADING
/* Its workers run while the dynamic linker is locked. */
__attribute__((constructor)) static void start(void) {
    whole();
}
#endif
