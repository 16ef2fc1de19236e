/* Replaces small blocks at random, a few calls deep, and does nothing else. */
#include <stdint.h>
#include <stdlib.h>

enum {
    LIVE_BLOCKS = 4096
};

static void *volatile blocks[LIVE_BLOCKS];

__attribute__((noinline)) static void replace(uint64_t random, unsigned depth) {
    if (depth) {
        replace(random, depth - 1);
        __asm__ volatile("");
        return;
    }
    size_t index = (random >> 32) % LIVE_BLOCKS;
    free(blocks[index]);
    blocks[index] = malloc(16 + (random >> 48) % 500);
}

int main(int count, char **arguments) {
    uint64_t random = 1;
    for (long left = count > 1 ? strtol(arguments[1], NULL, 10) : 0; left > 0; left--) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        replace(random, (unsigned)left % 4);
    }
    return 0;
}
