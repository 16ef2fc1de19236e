/* Equal shares for an inlined function, its out-of-line copy, and two static functions of one name.
 * Link with named_twin.c. An argument names a file to wait for before the work begins. */
#include "truth.h"
#include <unistd.h>

#define ROUND 2000000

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
    volatile unsigned long rounds = ROUND;
    if (argc > 1) {
        puts("waiting");
        fflush(stdout);
        while (access(argv[1], F_OK) != 0)
            usleep(1000);
    }
    double helper_s = 0, twin_s = 0;
    while (helper_s + twin_s < 0.12) {
        TIMED(helper_s, host(rounds));
        TIMED(helper_s, helper_copy(rounds));
        TIMED(twin_s, twin(rounds));
        TIMED(twin_s, call_other_twin(rounds));
    }
    truth("helper", helper_s);
    truth("twin", twin_s);
    return 0;
}
