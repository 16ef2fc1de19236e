/* Runs two copies of a function in anonymous memory, and names them in /tmp/perf-PID.map. */
#include "truth.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char __start_pattern[], __stop_pattern[];

__attribute__((section("pattern"), used)) static void spin(unsigned long spins) {
    SPIN(spins);
}

static void run(const char *name, char *code, double duration) {
    double spent = 0;
    while (spent < duration)
        TIMED(spent, ((void (*)(unsigned long))code)(10000000));
    truth(name, spent);
}

int main(void) {
    size_t size = (size_t)(__stop_pattern - __start_pattern);
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < 3; i++)
        memcpy(code + 1024 * i, __start_pattern, size);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + 4096);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map)
        return 1;
    fprintf(map, "%lx %zx replaced\nnot a line\n\n12\n", (unsigned long)code, size);
    fprintf(map, "%lx %zx first\n", (unsigned long)code, size);
    fprintf(map, "%p 0x%zx JS:*second app.js:3\n", (void *)(code + 1024), size);
    fclose(map);
    truth("pid", getpid());
    run("first", code, 0.1);
    run("second", code + 1024, 0.2);
    run("nameless", code + 2048, 0.1);
}
