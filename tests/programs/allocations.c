/* Allocates in every way that C has. The first argument chooses a scene. Functions that make few
 * blocks come first, and are then counted exactly. */
#define _GNU_SOURCE
#include "truth.h"
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): what is never freed is the point */
#define MIB ((size_t)1 << 20)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static volatile size_t too_large = SIZE_MAX / 2;

static inline void *seen(void *block) {
    if (!block || block == MAP_FAILED)
        abort();
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

OUTLINE void family(void) {
    void *aligned = NULL;
    free(seen(malloc(1)));
    free(seen(calloc(2, 5)));
    free(seen(memalign(64, 100)));
    free(seen(aligned_alloc(64, 1024)));
    free(seen(valloc(10000)));
    free(seen(pvalloc(100000)));
    free(seen(posix_memalign(&aligned, 4096, 1000000) ? NULL : aligned));
    free(seen(reallocarray(seen(realloc(seen(malloc(3)), 30)), 3, 100)));
    seen(family);
}

OUTLINE void duplicates(const char *text) {
    seen(strdup(text));
}

OUTLINE void fails_to_grow(void) {
    void *block = seen(malloc(MIB));
    if (realloc(block, too_large) || errno != ENOMEM || calloc(too_large, 4))
        abort();
}

OUTLINE void maps(void) {
    char *pages = seen(mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0));
    munmap(pages + MIB, 2 * MIB);
    munmap(pages + 7 * MIB, MIB - 1);
    seen(mmap(pages + 4 * MIB, MIB, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0));
    if (munmap(pages + 1, MIB) == 0 || mremap(pages, MIB, too_large, MREMAP_MAYMOVE) != MAP_FAILED)
        abort();
}

OUTLINE void remaps(void) {
    void *pages = seen(mmap(NULL, MIB, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0));
    seen(mremap(pages, MIB, 3 * MIB, MREMAP_MAYMOVE));
}

OUTLINE void makes_the_peak(void) {
    char *block = seen(malloc(5000 * MIB / 16));
    free(seen(memset(block, 1, 48 * MIB)));
    seen(makes_the_peak);
}

OUTLINE void churns(void) {
    size_t sum = 0;
    for (size_t i = 0; i < 2000000; i++) {
        size_t size = i % 1000 ? 8 + i % 97 : 30000;
        free(seen(malloc(size)));
        sum += size;
    }
    truth("churns", (double)sum);
}

OUTLINE void leaks(void) {
    for (int i = 0; i < 300000; i++)
        seen(malloc(200));
}

/* Each frees the other's blocks, whose addresses are taken again at once. */
OUTLINE void *trades(void *unused) {
    static void *_Atomic shelf;
    for (int i = 0; i < 20000; i++)
        free(atomic_exchange(&shelf, seen(malloc(70000))));
    free(atomic_exchange(&shelf, NULL));
    return unused;
}

OUTLINE void in_the_child(void) {
    seen(malloc(2 * MIB));
}

OUTLINE void before_the_kill(void) {
    seen(malloc(3 * MIB));
}

static void run_threads(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, trades, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void run_processes(char *program) {
    void *inherited = seen(malloc(MIB));
    if (!fork()) {
        free(inherited);
        in_the_child();
        execl(program, program, "killed", NULL);
        abort();
    }
    wait(NULL);
}

int main(int count, char **arguments) {
    const char *scene = count > 1 ? arguments[1] : "";
    if (strcmp(scene, "killed") == 0) {
        before_the_kill();
        raise(SIGKILL);
    } else if (strcmp(scene, "processes") == 0) {
        run_processes(arguments[0]);
    } else if (strcmp(scene, "threads") == 0) {
        family();
        run_threads();
    } else {
        family();
        duplicates(scene);
        fails_to_grow();
        maps();
        remaps();
        makes_the_peak();
        churns();
        leaks();
    }
    return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
