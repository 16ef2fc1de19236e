/* Usage: reload FIRST.so SECOND.so
 * Loads, runs and unloads two libraries by turns. Truth is total CPU seconds, and how often a
 * library took the very address of the one before it. */
#include "truth.h"
#include <dlfcn.h>
#include <stdlib.h>

static int reused_addresses;

OUTLINE void run_plugin(const char *path, double duration, double *total) {
    static void (*previous)(double);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit(1);
    void (*entry)(double) = (void (*)(double))dlsym(library, "plugin_entry");
    if (!entry)
        exit(1);
    reused_addresses += entry == previous;
    previous = entry;
    TIMED(*total, entry(duration));
    dlclose(library);
}

OUTLINE void via_first(const char *path, double *total) {
    run_plugin(path, irregular(0.006), total);
    SPIN(1);
}

OUTLINE void via_second(const char *path, double *total) {
    run_plugin(path, irregular(0.003), total);
    SPIN(1);
}

int main(int argc, char **argv) {
    double first = 0, second = 0;
    for (int round = 0; round < 40; round++) {
        via_first(argv[1], &first);
        via_second(argv[2], &second);
    }
    truth("first_plugin_work", first);
    truth("second_plugin_work", second);
    truth("reused_addresses", reused_addresses);
}
