/* Usage: call_reloads FIRST.so SECOND.so
 * Loads, calls and unloads two libraries by turns, so quickly that the collector often misses them.
 */
#include <dlfcn.h>

int main(int argc, char **argv) {
    for (int round = 0; round < 2000; round++) {
        void *library = dlopen(argv[1 + round % 2], RTLD_NOW);
        void (*entry)(int) = library ? (void (*)(int))dlsym(library, "plugin_entry") : 0;
        if (!entry)
            return 1;
        entry(10000);
        dlclose(library);
    }
}
