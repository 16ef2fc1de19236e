// Regions in a member function, after a lambda, and in two instances of a template.
#include "truth.h"

namespace grid {
struct solver {
    void relax();
};

void solver::relax() {
    auto seconds = [] { return 0.03; };
#pragma omp parallel num_threads(2)
    SPIN_FOR(seconds());
}

template <int number> OUTLINE void sweep() {
#pragma omp parallel num_threads(2)
    SPIN_FOR(0.03 * number);
}
} // namespace grid

int main() {
    grid::solver().relax();
    grid::sweep<1>();
    grid::sweep<2>();
}
