#include "collect/perf_events.h"

#include "arch/abi.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 64 << 10,
    SPARE_RING = 256 << 10, /* for a CPU outside the program's affinity, which it may widen */
    LARGEST_TRACKING_RING = 256 << 10,
    ALL_RINGS_LIMIT = 512 << 20,
    /* A record holds 64 KB, with the registers and the kernel's frames. */
    LARGEST_STACK_COPY = 62 << 10,
    SMALLEST_STACK_COPY = 8 << 10,
};
/* How long the collector may be kept from a CPU before a ring overflows. */
#define RING_DURATION_NS (24 * NS_PER_MS)

struct plan {
    struct perf_request request;
    cpu_set_t allowed;
    uint32_t cpu_count;
    size_t ring_size;
    bool spare_cpus;
    /* What older kernels lack, or an ordinary user may not have. */
    bool kernel, build_ids, thread_inheritance;
};

static size_t tracking_ring_size(size_t ring_size) {
    return MAX(MIN(ring_size / 8, LARGEST_TRACKING_RING), (size_t)getpagesize() * 4);
}

static struct perf_event_attr common_attributes(const struct plan *plan, size_t wake_at_bytes) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .inherit_thread = plan->thread_inheritance,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)wake_at_bytes,
    };
}

static struct perf_event_attr tracking_attributes(const struct plan *plan) {
    struct perf_event_attr attributes = common_attributes(plan, 1);
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.build_id = plan->build_ids;
    return attributes;
}

static struct perf_event_attr
sampling_attributes(const struct plan *plan, const struct perf_events *events, size_t ring_size) {
    struct perf_event_attr attributes = common_attributes(plan, ring_size);
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = events->period_ns;
    attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = ABI_PERF_REGISTER_MASK;
    attributes.sample_stack_user = events->stack_copy_size;
    if (plan->kernel) {
        attributes.exclude_kernel = 0;
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.exclude_callchain_user = 1;
    }
    return attributes;
}

enum outcome {
    OPENED,
    NO_EVENT,
    NO_RING
};

static enum outcome open_channel(struct perf_events *events, const struct plan *plan, uint32_t cpu,
                                 bool samples, size_t ring_size) {
    struct perf_event_attr attributes =
        samples ? sampling_attributes(plan, events, ring_size) : tracking_attributes(plan);
    struct perf_channel channel = {.cpu = cpu, .samples = samples};
    int descriptor = (int)syscall(SYS_perf_event_open, &attributes, (pid_t)plan->request.pid,
                                  (int)cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return NO_EVENT;
    if (!perf_ring_init(&channel.ring, descriptor, ring_size))
        return NO_RING;
    vector_push(&events->channels, channel);
    return OPENED;
}

/* Sets errno on failure. */
static enum outcome open_all(struct perf_events *events, const struct plan *plan) {
    uint64_t held_samples = MAX(RING_DURATION_NS / events->period_ns, 8);
    uint64_t copy_size = MIN(plan->ring_size / held_samples, LARGEST_STACK_COPY);
    events->stack_copy_size = (uint32_t)MAX(copy_size, SMALLEST_STACK_COPY) & ~UINT32_C(1023);
    uint64_t full_after_ns = plan->ring_size / events->stack_copy_size * events->period_ns;
    events->drain_interval_ns = full_after_ns / (full_after_ns > 2 * RING_DURATION_NS ? 2 : 4);
    events->samples_kernel = plan->kernel;
    for (uint32_t cpu = 0; cpu < plan->cpu_count; cpu++) {
        bool allowed = CPU_ISSET(cpu, &plan->allowed);
        if (!allowed && !plan->spare_cpus)
            continue;
        size_t ring_size = allowed ? plan->ring_size : MIN(plan->ring_size, SPARE_RING);
        enum outcome outcome = open_channel(events, plan, cpu, true, ring_size);
        if (outcome == OPENED)
            outcome = open_channel(events, plan, cpu, false, tracking_ring_size(ring_size));
        bool offline = outcome == NO_EVENT && !allowed && errno == ENODEV;
        if (outcome != OPENED && !offline) {
            int failure = errno;
            perf_events_deinit(events);
            errno = failure;
            return outcome;
        }
    }
    return OPENED;
}

/* The largest ring that the limits on locked memory should allow, if no other run shares them. */
static size_t affordable_ring_size(const struct plan *plan) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t each_cpu =
        (uint64_t)file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * 1024;
    uint64_t budget = geteuid() == 0 ? ALL_RINGS_LIMIT : MIN(limit.rlim_cur, ALL_RINGS_LIMIT);
    size_t size = LARGEST_RING;
    while (size > SMALLEST_RING && (size + tracking_ring_size(size) + 2 * (size_t)getpagesize()) *
                                           (size_t)CPU_COUNT(&plan->allowed) >
                                       budget + each_cpu * plan->cpu_count)
        size /= 2;
    return size;
}

/* Gives up one thing that may have caused the failure. False if nothing is left. */
static bool ask_for_less(struct plan *plan, enum outcome outcome, int failure) {
    if (outcome == NO_EVENT && (failure == EACCES || failure == EPERM) && plan->kernel) {
        plan->kernel = false;
    } else if (outcome == NO_EVENT && failure == EINVAL && plan->thread_inheritance) {
        plan->thread_inheritance = false;
    } else if (outcome == NO_EVENT && failure == EINVAL && plan->build_ids) {
        plan->build_ids = false;
    } else if (plan->spare_cpus && (uint32_t)CPU_COUNT(&plan->allowed) < plan->cpu_count &&
               (outcome == NO_RING || failure == EMFILE)) {
        plan->spare_cpus = false;
    } else if (outcome == NO_RING && plan->ring_size > SMALLEST_RING) {
        plan->ring_size /= 2;
    } else {
        return false;
    }
    return true;
}

static struct error *explain(enum outcome outcome, int failure) {
    long paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", 0);
    if (outcome == NO_RING)
        return error_failure("there is too little locked memory for perf's buffers; raise "
                             "`ulimit -l`");
    if (failure == EMFILE || failure == ENFILE)
        return error_failure("there are too few file descriptors for perf; raise `ulimit -n`");
    if (paranoid > 2 && (failure == EACCES || failure == EPERM))
        return error_failure("perf is denied, as kernel.perf_event_paranoid is %ld; an "
                             "administrator can set it to 2",
                             paranoid);
    return error_failure("perf is denied (%s), as in a container; its seccomp profile would have "
                         "to allow perf_event_open",
                         strerror(failure));
}

/* Slightly off the round figure, so that work paced by a timer is not met at one phase. */
static void choose_period(struct perf_events *events, uint64_t interval_ns) {
    long rate = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
    uint64_t shortest_ns = MAX(NS_PER_S / (uint64_t)MAX(rate, 1), 10 * NS_PER_US);
    uint64_t period_ns = interval_ns - interval_ns / 371;
    events->rate_limited = interval_ns < shortest_ns;
    /* The kernel throttles an event that comes close to its limit. */
    events->period_ns = (uint32_t)MAX(period_ns, shortest_ns + shortest_ns / 20) | 1;
}

struct error *perf_events_init(struct perf_events *events, const struct perf_request *request) {
    *events = (struct perf_events){0};
    choose_period(events, request->interval_ns);
    struct plan plan = {.request = *request,
                        .cpu_count = (uint32_t)MIN(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE),
                        .spare_cpus = true,
                        .kernel = true,
                        .build_ids = true,
                        .thread_inheritance = !request->follow_children};
    if (sched_getaffinity((pid_t)request->pid, sizeof plan.allowed, &plan.allowed) != 0)
        return error_failure("cannot tell which CPUs the program may use: %s", strerror(errno));
    plan.ring_size = affordable_ring_size(&plan);
    for (;;) {
        enum outcome outcome = open_all(events, &plan);
        int failure = errno;
        if (outcome == OPENED)
            return NULL;
        if (!ask_for_less(&plan, outcome, failure))
            return explain(outcome, failure);
    }
}

void perf_events_deinit(struct perf_events *events) {
    VECTOR_FOR_EACH (channel, &events->channels)
        perf_ring_deinit(&channel->ring);
    vector_deinit(&events->channels);
}
