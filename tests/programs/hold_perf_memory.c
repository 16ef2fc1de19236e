/* Uses up the user's quota of locked memory for perf's rings, as other ranks of a job would. Says
 * so, and holds it until its input ends. Run it under `ulimit -l 0`. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .exclude_kernel = 1};
    for (size_t pages = 1024, rings = 0; pages && rings < 500;) {
        int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
        if (mmap(NULL, (pages + 1) * 4096, PROT_READ, MAP_SHARED, descriptor, 0) == MAP_FAILED)
            pages /= 2;
        else
            rings++;
        close(descriptor);
    }
    puts("held");
    fflush(stdout);
    getchar();
}
