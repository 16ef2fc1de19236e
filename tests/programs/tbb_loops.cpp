/* oneTBB names a task after each algorithm that it runs. */
#define TBB_USE_PROFILING_TOOLS 1
#include "truth.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>

OUTLINE static void in_for(int index) {
    SPIN_FOR(0.01 + 1e-6 * index);
}

OUTLINE static void in_invoke() {
    SPIN_FOR(0.05);
}

int main() {
    tbb::parallel_for(0, 20, in_for);
    tbb::parallel_invoke(in_invoke, in_invoke);
}
