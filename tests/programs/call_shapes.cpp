// Calls that an exception leaves, an inlined one, and one while the program is being relocated.
#include <stdexcept>

static volatile int sink;

__attribute__((always_inline)) static inline void inlined() {
    sink = 1;
}

__attribute__((noinline)) void thrower(int round) {
    inlined();
    if (round % 2)
        throw std::runtime_error("odd");
}

__attribute__((noinline)) void passer(int round) {
    thrower(round);
    sink = 2;
}

#ifndef __clang__
__attribute__((target_clones("avx", "default")))
#endif
void cloned() {
    sink = 3;
}

int main() {
    int caught = 0;
    for (volatile int round = 0; round < 50; round = round + 1) {
        try {
            passer(round);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    cloned();
    return caught != 25;
}
