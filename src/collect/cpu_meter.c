/* A process's time moves to its parent's count when it is reaped. So the total is what we have
 * reaped, plus each live process with what that has reaped. Parents are read before children, so a
 * reaping in between makes a reading too low for a moment, and never too high. */
#include "collect/cpu_meter.h"

#include "base/clock.h"
#include "track/proc_files.h"

#include <sys/resource.h>

static uint64_t to_ns(struct timeval time) {
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static struct cpu_time reaped_time(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (struct cpu_time){to_ns(usage.ru_utime) + to_ns(usage.ru_stime), to_ns(usage.ru_stime)};
}

static void add_process(struct cpu_time *sum, uint32_t pid, bool with_children) {
    struct proc_status status;
    if (!proc_read_status(pid, &status))
        return;
    sum->total_ns += proc_cpu_ns(pid) + (with_children ? status.children_ns : 0);
    sum->system_ns += status.system_ns + (with_children ? status.children_system_ns : 0);
}

static struct cpu_time take_reading(const struct tracker *tracker, const struct target *target) {
    bool with_children = !tracker->only_pid;
    struct cpu_time sum = with_children
                              ? reaped_time()
                              : (struct cpu_time){target->own_cpu_ns, target->own_system_ns};
    /* The tracker may not know the target: before its start, as a zombie, or where nothing reports.
     */
    if (!target->ended)
        add_process(&sum, (uint32_t)target->pid, with_children);
    const struct process *process;
    TAILQ_FOREACH(process, &tracker->processes, link) {
        if (process->pid != (uint32_t)target->pid)
            add_process(&sum, process->pid, with_children);
    }
    return sum;
}

struct cpu_meter cpu_meter_start(const struct tracker *tracker, const struct target *target) {
    return (struct cpu_meter){tracker, target, take_reading(tracker, target)};
}

static void advance(uint64_t *highest, uint64_t reading, uint64_t *counted, double share) {
    if (reading > *highest) {
        *counted += (uint64_t)(share * (double)(reading - *highest));
        *highest = reading;
    }
}

struct cpu_time cpu_meter_read(struct cpu_meter *meter, double share) {
    struct cpu_time reading = take_reading(meter->tracker, meter->target);
    advance(&meter->highest.total_ns, reading.total_ns, &meter->counted.total_ns, share);
    advance(&meter->highest.system_ns, reading.system_ns, &meter->counted.system_ns, share);
    return meter->counted;
}
