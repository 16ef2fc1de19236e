/* Loops whose time or verdict is easily mistaken. */
#include "truth.h"

enum {
    STEPS = 200000
};

static volatile int depth = 6;

OUTLINE static void leaf(void){SPIN(STEPS)}

/* Its loop is on the stack `level` times. */
OUTLINE static void recursive(int level) {
    for (volatile int i = 0; i < 2; i++) {
        if (level)
            recursive(level - 1);
        else
            leaf();
    }
}

/* The loop can be entered at either of its blocks. */
OUTLINE static void irreducible(long count) {
    __asm__ volatile("   test $1, %0\n"
                     "   jnz 2f\n"
                     "1: dec %0\n"
                     "   jle 3f\n"
                     "2: dec %0\n"
                     "   jg 1b\n"
                     "3:\n"
                     : "+r"(count)
                     :
                     : "cc");
}

OUTLINE static void seldom_calls(long count, long wanted) {
    for (long i = 0; i < count; i++)
        if (depth == wanted)
            leaf();
}

int main(void) {
    for (double seldom_s = 0; seldom_s < 0.15;)
        TIMED(seldom_s, seldom_calls(50L * STEPS, depth + 1));
    double recursive_s = 0, irreducible_s = 0;
    while (recursive_s < 0.15)
        TIMED(recursive_s, recursive(depth));
    while (irreducible_s < 0.15)
        TIMED(irreducible_s, irreducible(50L * STEPS + depth));
    truth("recursive", recursive_s);
    truth("irreducible", irreducible_s);
}
