/* Says why this user cannot sample, or nothing. It asks the kernel directly, so that a fault in
 * Sonde cannot pass for missing support. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .exclude_kernel = 1,
    };
    if (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0)
        printf("perf_event_open is denied to an ordinary user: %m");
    return 0;
}
