/* Something for every report: two callers of one leaf, an inlined function, recursion, a long
 * template name, and a thread whose name is hostile to terminals and spreadsheets.
 * Truth is total CPU seconds. */
#include "truth.h"
#include <map>
#include <pthread.h>
#include <string>
#include <vector>

#define WORK 10000000L

static volatile long sink;

extern "C" OUTLINE void leaf(long n) {
    SPIN(n); // the hot line
}
OUTLINE void heavy_caller() {
    leaf(6 * WORK);
    sink = 1;
}
OUTLINE void light_caller() {
    leaf(2 * WORK);
    sink = 2;
}

static inline __attribute__((always_inline)) void inlined_helper() {
    SPIN(2 * WORK);
}
OUTLINE void inlining_host() {
    inlined_helper();
}

OUTLINE long fibonacci(long n) {
    long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    sink = sum;
    return sum;
}

namespace geometry {
template <typename Cells> struct Mesh {
    OUTLINE static void refine() {
        SPIN(2 * WORK);
    }
};
} // namespace geometry

static void *worker(void *) {
    pthread_setname_np(pthread_self(), "=1+1;\033[2J\n\xff");
    geometry::Mesh<std::map<std::string, std::vector<std::string>>>::refine();
    return nullptr;
}

int main() {
    double heavy = 0, light = 0;
    TIMED(heavy, heavy_caller());
    TIMED(light, light_caller());
    inlining_host();
    fibonacci(33);
    pthread_t thread;
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
    truth("heavy_caller", heavy);
    truth("light_caller", light);
}
