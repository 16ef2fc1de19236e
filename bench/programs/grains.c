/* One loop that threads may share, beside a chain that they cannot. Arguments: the loop's entries,
 * its iterations in each, and the chain's steps. */
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

/* Each step waits for the last, so two threads of one core do not compete for its units. */
KERNEL static double integrate(long count, double scale) {
    double sum = 0, x;
    for (long i = 0; i < count; i++) {
        x = scale * (double)i;
        sum += x;
    }
    return sum;
}

KERNEL static double chain(long steps, double x) {
    for (long i = 0; i < steps; i++)
        x = x * 0.999 + 1;
    return x;
}

int main(int count, char **arguments) {
    if (count != 4)
        return 2;
    long entries = strtol(arguments[1], NULL, 10), iterations = strtol(arguments[2], NULL, 10);
    double total = chain(strtol(arguments[3], NULL, 10), 1);
    for (long entry = 0; entry < entries; entry++)
        total += integrate(iterations, 1e-9);
    printf("%.6g\n", total);
    return 0;
}
