/* Usage: throwing LIBRARY
 * Threads throw, allocate, and load and unload a library: all of it under locks of the C library.
 * Truth is total CPU seconds. */
#include "truth.h"
#include <dlfcn.h>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

extern "C" OUTLINE void churn(const char *library) {
    for (double end = cpu_now() + 0.15; cpu_now() < end;) {
#ifdef __SANITIZE_THREAD__
        /* The sanitizer does not see the loader's own lock, and would report races inside it. */
        static std::mutex loader;
        std::lock_guard<std::mutex> guard(loader);
#endif
        void *handle = dlopen(library, RTLD_NOW);
        if (!handle)
            abort();
        for (int i = 0; i < 20; i++) {
            try {
                throw std::runtime_error(std::string(100, 'x'));
            } catch (const std::exception &) {
            }
        }
        dlclose(handle);
    }
}

int main(int, char **argv) {
    std::thread threads[3];
    double totals[3] = {};
    for (int i = 0; i < 3; i++)
        threads[i] = std::thread([&, i] { TIMED(totals[i], churn(argv[1])); });
    for (std::thread &thread : threads)
        thread.join();
    truth("churn", totals[0] + totals[1] + totals[2]);
}
