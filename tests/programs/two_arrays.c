/* Random loads from a 1 GB and a 16 KB array, in one loop. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define LARGE_COUNT (UINT64_C(1) << 28)
#define SMALL_COUNT (UINT64_C(1) << 12)

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Each index depends on the loads before it, so the misses cannot overlap and hide. */
__attribute__((noinline)) static uint64_t gather(const uint32_t *large, const uint32_t *small,
                                                 uint64_t state) {
    for (int i = 0; i < 200000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        state += large[state >> 36]; /* large load */
        state = state * 6364136223846793005U + 1442695040888963407U;
        state += small[state >> 52];
    }
    return state;
}

int main(void) {
    uint32_t *large = malloc(LARGE_COUNT * sizeof *large); /* large array */
    uint32_t *small = calloc(SMALL_COUNT, sizeof *small);
    if (!large || !small)
        abort();
    /* Huge pages shorten the set-up, where the kernel has them. */
    madvise((char *)large - (uintptr_t)large % 4096, LARGE_COUNT * sizeof *large, MADV_HUGEPAGE);
    for (uint64_t i = 0; i < LARGE_COUNT; i += 1024)
        large[i] = (uint32_t)i;
    small[1] = large[1024];
    double begin = cpu_seconds();
    uint64_t state = 1;
    while (cpu_seconds() - begin < 1.2)
        state = gather(large, small, state);
    printf("truth state %d\n", (int)(state & 1));
    free(small);
    free(large);
    return 0;
}
