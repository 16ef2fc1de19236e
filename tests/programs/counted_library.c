/* A loop in a shared library, in a function that -DNAME names. */
#include <stdint.h>

#ifndef NAME
#define NAME in_library
#endif

uint64_t NAME(long trips, uint64_t x) {
    for (long i = 0; i < trips; i++)
        x = (x ^ x >> 7) * 6364136223846793005UL + 1;
    return x;
}
