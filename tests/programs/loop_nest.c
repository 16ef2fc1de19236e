/* Nested loops around a call, and loops on both sides of inlined functions. */
#include "truth.h"

enum {
    ROUNDS = 60,
    STEPS = 250000
};

static volatile int rounds = ROUNDS, steps = STEPS;
static volatile double sink;

__attribute__((always_inline)) static inline double step(double x) {
    return x / 1.000001 / 1.000003 / 1.000005 + 1; /* a sample lands just after a division */
}

__attribute__((always_inline)) static inline double repeat(double x, int count) {
    for (int i = 0; i < count; i++) /* inner */
        x = step(x);
    return x;
}

__attribute__((noinline)) double callee(double x, int count) {
    for (int i = 0; i < count; i++) /* called */
        x = x / 1.000002 + 1;
    return x;
}

__attribute__((noinline)) void nest(int count) {
    for (int round = 0; round < count; round++) /* outer */
        sink = callee(repeat(sink, steps / 2), steps);
}

int main(void) {
    double seconds = 0;
    TIMED(seconds, nest(rounds));
    truth("nest", seconds);
}
