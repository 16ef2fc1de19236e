// Qualified names, also of inlined functions that have no linkage name.
#include "truth.h"

#define INLINE inline __attribute__((always_inline))

static volatile unsigned long rounds = 2000000;

namespace shapes {
template <typename Number> struct Grid {
    OUTLINE Number relax(int) const {
        SPIN(rounds);
        return 0;
    }
    OUTLINE Number relax(double) const {
        SPIN(rounds + 1);
        return 1;
    }
};

namespace {
struct Cell {
    void update();
};
INLINE void Cell::update() {
    SPIN(rounds);
}
} // namespace

OUTLINE void sweep() {
    Cell().update();
    auto visit = []() __attribute__((always_inline)) {
        SPIN(rounds);
    };
    visit();
}
} // namespace shapes

int main() {
    while (cpu_now() < 0.12) {
        shapes::Grid<float>().relax(1);
        shapes::Grid<float>().relax(1.0);
        shapes::sweep();
    }
}
