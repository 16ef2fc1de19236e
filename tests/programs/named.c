/* Equal shares for an inlined function, its out-of-line copy, and two static functions of one name.
 * Link with named_twin.c. Each works in one stretch, so that none can fall between samples.
 * Usage: named [FILE SECONDS], to wait for a file first, and then work about so long. */
#include "truth.h"
#include <stdlib.h>
#include <unistd.h>

void call_other_twin(unsigned long rounds);

static inline __attribute__((always_inline)) void helper(unsigned long rounds) {
    SPIN(rounds); /* the hot line of helper */
}

OUTLINE void host(unsigned long rounds) {
    helper(rounds);
}

static OUTLINE void twin(unsigned long rounds) {
    SPIN(rounds + 1);
}

int main(int argc, char **argv) {
    void (*volatile helper_copy)(unsigned long) = helper;
    double duration = 0.12;
    if (argc > 2) {
        duration = strtod(argv[2], NULL);
        puts("waiting");
        fflush(stdout);
        while (access(argv[1], F_OK) != 0)
            usleep(1000);
    }
    /* A step takes four cycles, which no CPU does much faster than in a nanosecond. */
    volatile unsigned long rounds = (unsigned long)(duration / 4 * 1e9);
    double helper_s = 0, twin_s = 0;
    TIMED(helper_s, host(rounds));
    TIMED(helper_s, helper_copy(rounds));
    TIMED(twin_s, twin(rounds));
    TIMED(twin_s, call_other_twin(rounds));
    truth("helper", helper_s);
    truth("twin", twin_s);
    return 0;
}
