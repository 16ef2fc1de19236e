/* The collector's one thread: it sleeps until a ring or a signal wakes it, drains the rings, and
 * writes a chunk a few times a second. */
#include "collect/collect.h"

#include "base/clock.h"
#include "base/file.h"
#include "collect/cpu_meter.h"
#include "collect/perf_source.h"
#include "collect/run_facts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first chunks come sooner, so that finalizing can start on a short run. */
#define FIRST_FLUSH_NS (20 * NS_PER_MS)
#define FLUSH_INTERVAL_NS (250 * NS_PER_MS)

struct collector {
    const struct collect_options *options;
    struct recorder recorder;
    struct launch launch;
    struct tracker tracker;
    struct attribution attribution;
    struct perf_source perf;
    struct merge merge;
    struct placement placement;
    struct cpu_meter meter;
    struct journal_totals flushed;
    uint32_t cpu_count;
    int poller;
};

static void collector_deinit(struct collector *collector) {
    placement_release(&collector->placement);
    file_close(&collector->poller);
    merge_deinit(&collector->merge);
    perf_source_deinit(&collector->perf);
    attribution_deinit(&collector->attribution);
    tracker_deinit(&collector->tracker);
    launch_deinit(&collector->launch);
    recorder_deinit(&collector->recorder);
}

/* Where a standard stream is closed, none of our files may take its number. */
static void occupy_closed_streams(void) {
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    file_close(&descriptor);
}

/* Only after the fork: the program keeps its own limits and scheduling. */
static void prepare_self(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Since Linux 6.12 a short slice lets a waking thread run at once, with no larger share. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } scheduling = {sizeof scheduling, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime_ns = 500 * NS_PER_US};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

static void watch(struct collector *collector, int descriptor) {
    struct epoll_event event = {.events = EPOLLIN, .data.fd = descriptor};
    epoll_ctl(collector->poller, EPOLL_CTL_ADD, descriptor, &event);
}

static void write_facts(struct collector *collector) {
    struct journal_writer *journal = collector->recorder.journal;
    const struct perf_events *events = &collector->perf.events;
    cpu_set_t allowed;
    bool known = sched_getaffinity(collector->launch.pid, sizeof allowed, &allowed) == 0;
    collector->cpu_count = known ? (uint32_t)CPU_COUNT(&allowed) : 1;
    run_facts_write_machine(journal);
    run_facts_write_command(journal, collector->options->command);
    journal_write_fact(journal, FACT_ANALYSIS, "%s", collector->options->analysis->name);
    journal_write_fact(journal, FACT_CPU_COUNT, "%" PRIu32, collector->cpu_count);
    journal_write_fact(journal, FACT_SAMPLER, "perf");
    journal_write_fact(journal, FACT_INTERVAL_NS, "%" PRIu32, events->period_ns);
    if (events->rate_limited)
        recorder_note(&collector->recorder,
                      "The interval is %.3g ms, the shortest that this kernel allows "
                      "(kernel.perf_event_max_sample_rate).",
                      (double)events->period_ns / NS_PER_MS);
}

static struct error *start(struct collector *collector) {
    const struct collect_options *options = collector->options;
    TRY(recorder_init(&collector->recorder, options->directory));
    collector->meter = cpu_meter_start();
    TRY(launch_init(&collector->launch, options->command));
    prepare_self();
    uint32_t pid = (uint32_t)collector->launch.pid;
    collector->tracker.only_pid = options->follow_children ? 0 : pid;
    collector->poller = epoll_create1(EPOLL_CLOEXEC);
    if (collector->poller < 0)
        return error_failure("cannot wait for events: %s; raise `ulimit -n`", strerror(errno));
    TRY(perf_source_init(
        &collector->perf, &collector->attribution,
        &(struct perf_request){pid, options->interval_ns, options->follow_children}));
    watch(collector, collector->launch.signals);
    VECTOR_FOR_EACH (channel, &collector->perf.events.channels)
        if (!channel->samples)
            watch(collector, channel->ring.descriptor);
    write_facts(collector);
    TRY(journal_flush(collector->recorder.journal, &collector->flushed));
    collector->recorder.origin_ns = recorder_now_ns(&collector->recorder);
    return launch_release(&collector->launch);
}

static void wait_for_work(struct collector *collector, uint64_t timeout_ns) {
    struct epoll_event events[32];
    int timeout_ms = (int)((timeout_ns + NS_PER_MS - 1) / NS_PER_MS);
    int count = epoll_wait(collector->poller, events, COUNT_OF(events), timeout_ms);
    for (int i = 0; i < count; i++) {
        if (events[i].data.fd == collector->launch.signals)
            launch_handle_signals(&collector->launch);
        else if (events[i].events & EPOLLHUP)
            epoll_ctl(collector->poller, EPOLL_CTL_DEL, events[i].data.fd, NULL);
    }
}

/* Returns the elapsed time up to which all is recorded. */
static uint64_t drain(struct collector *collector) {
    collector->merge.watermark_ns = recorder_now_ns(&collector->recorder);
    perf_source_gather(&collector->perf, &collector->merge);
    merge_deliver(&collector->merge);
    placement_update(&collector->placement);
    return recorder_elapsed_ns(&collector->recorder, collector->merge.watermark_ns);
}

static void flush(struct collector *collector, uint64_t elapsed_ns, bool final) {
    struct cpu_time cpu =
        cpu_meter_read(&collector->meter, &collector->tracker, &collector->launch);
    struct journal_totals before = collector->flushed;
    collector->flushed = (struct journal_totals){.time_ns = elapsed_ns,
                                                 .cpu_ns = cpu.total_ns,
                                                 .system_ns = cpu.system_ns,
                                                 .lost_samples = collector->recorder.lost_samples,
                                                 .final = final};
    recorder_flush(&collector->recorder, &collector->flushed);
    double busy_cpus =
        (double)(cpu.total_ns - before.cpu_ns) / (double)(elapsed_ns - before.time_ns + 1);
    if (!final && collector->options->on_spare_time && busy_cpus < collector->cpu_count - 0.75)
        collector->options->on_spare_time(collector->options->context);
}

static bool is_over(const struct collector *collector) {
    const struct launch *launch = &collector->launch;
    bool waits = collector->options->wait_children && launch->any_children && !launch->interrupted;
    return launch->ended && !waits;
}

static void run(struct collector *collector) {
    uint64_t elapsed_ns = 0, flush_at_ns = FIRST_FLUSH_NS;
    for (;;) {
        wait_for_work(collector,
                      MIN(flush_at_ns - elapsed_ns, collector->perf.events.drain_interval_ns));
        elapsed_ns = drain(collector);
        if (is_over(collector))
            break;
        if (elapsed_ns >= flush_at_ns || journal_writer_is_full(collector->recorder.journal)) {
            flush(collector, elapsed_ns, false);
            flush_at_ns = elapsed_ns + MIN(MAX(elapsed_ns, FIRST_FLUSH_NS), FLUSH_INTERVAL_NS);
        }
    }
    journal_write_fact(collector->recorder.journal, FACT_EXIT_STATUS, "%d",
                       collector->launch.exit_status);
    flush(collector, elapsed_ns, true);
}

struct error *collect_run(const struct collect_options *options, int *exit_status) {
    occupy_closed_streams();
    CLEANUP(collector_deinit)
    struct collector collector = {
        .options = options, .launch = {.gate = -1, .signals = -1}, .poller = -1};
    tracker_init(&collector.tracker, &collector.recorder);
    placement_init(&collector.placement);
    collector.attribution = (struct attribution){&collector.tracker, &collector.placement};
    TRY(start(&collector));
    run(&collector);
    *exit_status = collector.launch.exit_status;
    return NULL;
}
