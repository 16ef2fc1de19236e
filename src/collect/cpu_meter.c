/* A process's time moves to its parent's count when it is reaped. So the total is what we have
 * reaped, plus each live process with what that has reaped. Parents are read before children, so a
 * reaping in between makes a reading too low for a moment, and never too high. */
#include "collect/cpu_meter.h"

#include "base/clock.h"
#include "collect/proc_files.h"

#include <sys/resource.h>

static uint64_t to_ns(struct timeval time) {
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static struct cpu_time reaped_time(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (struct cpu_time){to_ns(usage.ru_utime) + to_ns(usage.ru_stime), to_ns(usage.ru_stime)};
}

struct cpu_meter cpu_meter_start(void) {
    return (struct cpu_meter){.earlier = reaped_time()};
}

struct cpu_time cpu_meter_read(struct cpu_meter *meter, const struct tracker *tracker,
                               const struct launch *launch) {
    bool with_children = !tracker->only_pid;
    struct cpu_time sum = {launch->own_cpu_ns, launch->own_system_ns};
    if (with_children) {
        sum = reaped_time();
        sum.total_ns -= meter->earlier.total_ns;
        sum.system_ns -= meter->earlier.system_ns;
    }
    const struct process *process;
    TAILQ_FOREACH(process, &tracker->processes, link) {
        struct proc_status status;
        if (!proc_read_status(process->pid, &status))
            continue;
        sum.total_ns += proc_cpu_ns(process->pid) + (with_children ? status.children_ns : 0);
        sum.system_ns += status.system_ns + (with_children ? status.children_system_ns : 0);
    }
    meter->highest.total_ns = MAX(meter->highest.total_ns, sum.total_ns);
    meter->highest.system_ns = MAX(meter->highest.system_ns, sum.system_ns);
    return meter->highest;
}
