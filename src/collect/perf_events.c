#include "collect/perf_events.h"

#include "arch/abi.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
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
/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define READ_FORMAT_LOST (1U << 4)
/* How long the collector may be kept from a CPU before a ring overflows. */
#define RING_DURATION_NS (24 * NS_PER_MS)
/* A CPU that does nothing but switch fills its ring about as fast as samples do. Drains are also
 * when blocked threads are looked at. */
#define SWITCH_DRAIN_INTERVAL_NS (8 * NS_PER_MS)

static size_t tracking_ring_size(size_t ring_size) {
    return MAX(MIN(ring_size / 8, LARGEST_TRACKING_RING), (size_t)getpagesize() * 4);
}

static struct perf_event_attr common_attributes(const struct perf_plan *plan,
                                                size_t wake_at_bytes) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .disabled = 1,
        .enable_on_exec = !plan->request.attaches,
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

static struct perf_event_attr tracking_attributes(const struct perf_plan *plan) {
    struct perf_event_attr attributes = common_attributes(plan, 1);
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.disabled = !plan->request.attaches;
    attributes.build_id = plan->build_ids;
    return attributes;
}

static struct perf_event_attr sampling_attributes(const struct perf_plan *plan,
                                                  const struct perf_events *events,
                                                  const struct perf_channel *channel) {
    struct perf_event_attr attributes = common_attributes(plan, channel->ring.size);
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = events->period_ns;
    attributes.context_switch = plan->request.switches;
    attributes.read_format = plan->loss_counts ? READ_FORMAT_LOST : 0;
    attributes.enable_on_exec &= !plan->request.starts_paused;
    attributes.sample_type |= PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = ABI_PERF_REGISTER_MASK;
    attributes.sample_stack_user = events->stack_copy_size;
    if (plan->kernel) {
        attributes.exclude_kernel = 0;
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.exclude_callchain_user = 1;
    }
    if (plan->request.cycles)
        cycle_clock_describe(plan->request.cycles, channel->cpu, events->period_ns, &attributes);
    return attributes;
}

enum outcome {
    OPENED,
    NO_EVENT,
    NO_RING
};

static int open_event(const struct perf_events *events, const struct perf_channel *channel,
                      uint32_t tid) {
    struct perf_event_attr attributes = channel->samples
                                            ? sampling_attributes(&events->plan, events, channel)
                                            : tracking_attributes(&events->plan);
    return event_open(&attributes, tid, (int)channel->cpu, -1);
}

static enum outcome open_channel(struct perf_events *events, uint32_t cpu, bool samples,
                                 size_t ring_size) {
    struct perf_channel channel = {{.size = ring_size}, cpu, samples};
    int descriptor = open_event(events, &channel, events->plan.request.tid);
    if (descriptor < 0)
        return NO_EVENT;
    if (!perf_ring_init(&channel.ring, descriptor, ring_size))
        return NO_RING;
    vector_push(&events->channels, channel);
    return OPENED;
}

/* Sets errno on failure. */
static enum outcome open_all(struct perf_events *events, const struct perf_plan *plan) {
    uint64_t held_samples = MAX(RING_DURATION_NS / events->period_ns, 8);
    uint64_t copy_size = MIN(plan->ring_size / held_samples, LARGEST_STACK_COPY);
    events->stack_copy_size = (uint32_t)MAX(copy_size, SMALLEST_STACK_COPY) & ~UINT32_C(1023);
    uint64_t full_after_ns = plan->ring_size / events->stack_copy_size * events->period_ns;
    events->drain_interval_ns = full_after_ns / (full_after_ns > 2 * RING_DURATION_NS ? 2 : 4);
    if (plan->request.switches)
        events->drain_interval_ns = MIN(events->drain_interval_ns, SWITCH_DRAIN_INTERVAL_NS);
    events->plan = *plan;
    for (uint32_t cpu = 0; cpu < plan->cpu_count; cpu++) {
        bool allowed = CPU_ISSET(cpu, &plan->allowed);
        if (!allowed && !plan->spare_cpus)
            continue;
        size_t ring_size = allowed ? plan->ring_size : MIN(plan->ring_size, SPARE_RING);
        enum outcome outcome = open_channel(events, cpu, true, ring_size);
        if (outcome == OPENED)
            outcome = open_channel(events, cpu, false, tracking_ring_size(ring_size));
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

/* Each process has its own limit on locked memory. Beside that there is one pool for the user,
 * which the kernel empties first, so a job's collector counts on either, and not on both. */
static uint64_t locked_bytes_budget(const struct perf_plan *plan) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t pool = (uint64_t)file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * 1024 *
                    plan->cpu_count;
    uint64_t own = geteuid() == 0 ? ALL_RINGS_LIMIT : MIN(limit.rlim_cur, ALL_RINGS_LIMIT);
    uint32_t sharers = plan->request.sharer_count;
    if (sharers < 2)
        return own + pool;
    own = MIN(own, ALL_RINGS_LIMIT / sharers);
    return MAX(own, pool / sharers);
}

static uint64_t locked_bytes(size_t ring_size, uint32_t cpu_count) {
    return (ring_size + tracking_ring_size(ring_size) + 2 * (size_t)getpagesize()) * cpu_count;
}

/* The largest rings that the limits should allow, if no other job shares them. */
static void choose_rings(struct perf_plan *plan) {
    uint64_t budget = locked_bytes_budget(plan) / (plan->request.leaves_room ? 2 : 1);
    uint32_t allowed = (uint32_t)CPU_COUNT(&plan->allowed);
    plan->ring_size = LARGEST_RING;
    while (plan->ring_size > SMALLEST_RING && locked_bytes(plan->ring_size, allowed) > budget)
        plan->ring_size /= 2;
    uint64_t spare = locked_bytes(MIN(plan->ring_size, SPARE_RING), plan->cpu_count - allowed);
    if (plan->request.sharer_count > 1 && locked_bytes(plan->ring_size, allowed) + spare > budget)
        plan->spare_cpus = false;
}

/* Gives up one thing that may have caused the failure. False if nothing is left. */
static bool ask_for_less(struct perf_plan *plan, enum outcome outcome, int failure) {
    if (outcome == NO_EVENT && (failure == EACCES || failure == EPERM) && plan->kernel) {
        plan->kernel = false;
    } else if (outcome == NO_EVENT && failure == EINVAL && plan->loss_counts) {
        plan->loss_counts = false;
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
    if (failure == ESRCH)
        return error_create(ERROR_NOT_FOUND, "the process has ended");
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
    struct perf_plan plan = {.request = *request,
                             .cpu_count = (uint32_t)MIN(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE),
                             .spare_cpus = true,
                             .kernel = true,
                             .build_ids = true,
                             .loss_counts = true,
                             .thread_inheritance = !request->follow_children};
    if (sched_getaffinity((pid_t)request->tid, sizeof plan.allowed, &plan.allowed) != 0)
        return explain(NO_EVENT, errno);
    choose_rings(&plan);
    struct perf_plan by_clock = plan;
    by_clock.request.cycles = NULL;
    for (;;) {
        enum outcome outcome = open_all(events, &plan);
        int failure = errno;
        if (outcome == OPENED)
            return NULL;
        if (ask_for_less(&plan, outcome, failure))
            continue;
        if (!plan.request.cycles)
            return explain(outcome, failure);
        plan = by_clock;
    }
}

void perf_events_deinit(struct perf_events *events) {
    VECTOR_FOR_EACH (channel, &events->channels)
        perf_ring_deinit(&channel->ring);
    vector_deinit(&events->channels);
    VECTOR_FOR_EACH (extra, &events->extras)
        close(extra->descriptor);
    vector_deinit(&events->extras);
}

struct error *perf_events_add_thread(struct perf_events *events, uint32_t tid) {
    VECTOR_FOR_EACH (channel, &events->channels) {
        int descriptor = open_event(events, channel, tid);
        if (descriptor < 0)
            return errno == ESRCH ? NULL : explain(NO_EVENT, errno);
        vector_push(&events->extras, (struct perf_extra){descriptor, channel->samples});
        if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, channel->ring.descriptor) != 0)
            return explain(NO_EVENT, errno);
    }
    return NULL;
}

uint64_t perf_channel_read_lost(const struct perf_channel *channel) {
    struct {
        uint64_t count, lost;
    } reading;
    ssize_t size = read(channel->ring.descriptor, &reading, sizeof reading);
    return size == sizeof reading ? reading.lost : 0;
}

void perf_events_set_sampling(struct perf_events *events, bool sampling) {
    unsigned long request = sampling ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    VECTOR_FOR_EACH (channel, &events->channels)
        if (channel->samples)
            ioctl(channel->ring.descriptor, request, 0);
    VECTOR_FOR_EACH (extra, &events->extras)
        if (extra->samples)
            ioctl(extra->descriptor, request, 0);
}
