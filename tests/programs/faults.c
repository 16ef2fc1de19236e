/* Three functions touch known numbers of fresh pages: the main thread's, another thread's and a
 * child's. With an argument, the main thread runs two of them: after `wait`, each when a line
 * comes; after `pause`, the first in a pause of its own. */
#include <pthread.h>
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BATCH_PAGES = 500,
    REST_US = 2000
};

static char *fresh_batch(void) {
    size_t size = (size_t)BATCH_PAGES * (size_t)getpagesize();
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, size, MADV_NOHUGEPAGE);
    usleep(REST_US);
    return pages;
}

#define TOUCHER(name, batches)                                                                     \
    __attribute__((noinline)) static void name(void) {                                             \
        size_t page_size = (size_t)getpagesize();                                                  \
        for (int batch = 0; batch < (batches); batch++) {                                          \
            volatile char *pages = fresh_batch();                                                  \
            for (size_t page = 0; page < BATCH_PAGES; page++)                                      \
                pages[page * page_size] = 1;                                                       \
            munmap((void *)pages, BATCH_PAGES *page_size);                                         \
        }                                                                                          \
        printf("truth " #name " %d\n", (batches)*BATCH_PAGES);                                     \
        fflush(stdout);                                                                            \
    }

TOUCHER(in_main, 40)
TOUCHER(in_thread, 30)
TOUCHER(in_child, 20)

/* When a thread hands its CPU to a relative, the kernel swaps their counters, and with them the way
 * to the next sample. That cannot happen once the relative sleeps. */
static void wait_until_asleep(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    for (char state = 'R'; state != 'S'; usleep(REST_US)) {
        FILE *file = fopen(path, "r");
        if (!file || fscanf(file, "%*s %*s %c", &state) != 1)
            abort();
        fclose(file);
    }
}

static void *run_thread(void *unused) {
    wait_until_asleep(getpid());
    in_thread();
    return unused;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "pause") == 0) {
        sonde_pause();
        in_main();
        sonde_resume();
        in_thread();
        return 0;
    }
    if (argc > 1) {
        puts("ready");
        fflush(stdout);
        getchar();
        in_main();
        getchar();
        in_thread();
        return 0;
    }
    in_main();
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_thread, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);
    if (fork() == 0) {
        wait_until_asleep(getppid());
        in_child();
        _exit(0);
    }
    wait(NULL);
    return 0;
}
