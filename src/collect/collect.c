/* The collector's one thread: it sleeps until a timer, a ring, a signal or a command wakes it,
 * drains the samplers, and writes a chunk a few times a second. */
#include "collect/collect.h"
#include "collect/cpu_quota.h"
#include "track/proc_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/notice.h"
#include "collect/attach.h"
#include "collect/commands.h"
#include "collect/control.h"
#include "collect/observers.h"
#include "collect/own_state.h"
#include "collect/run_facts.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define IO_DRAIN_INTERVAL_NS (3 * NS_PER_MS)
/* The first chunks come sooner, so that finalizing can start on a short run. */
#define FIRST_FLUSH_NS (20 * NS_PER_MS)
#define FLUSH_INTERVAL_NS (250 * NS_PER_MS)
/* Most of a snapshot's journal would be totals and the framing of chunks. */
#define SNAPSHOT_FLUSH_INTERVAL_NS (2 * NS_PER_S)

/* The listener outlasts the journal, so a journal that is open with no listener is another host's.
 */
static void collector_deinit(struct collector *collector) {
    placement_release(&collector->placement);
    waker_deinit(&collector->waker);
    merge_deinit(&collector->merge);
    samplers_deinit(&collector->samplers);
    attribution_deinit(&collector->attribution);
    annotations_deinit(&collector->annotations);
    tracker_deinit(&collector->tracker);
    launch_deinit(&collector->launch);
    recorder_deinit(&collector->recorder);
    file_close(&collector->listener);
}

static uint32_t count_cpus(pid_t pid) {
    cpu_set_t allowed;
    return sched_getaffinity(pid, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed)
                                                                 : 1;
}

/* A quota leaves the program all its CPUs, but only the time of so many. */
static uint32_t count_usable_cores(const struct collector *collector) {
    CLEANUP(buffer_deinit) struct buffer groups = {0};
    if (!proc_read((uint32_t)collector->target.pid, "cgroup", &groups))
        return collector->cpu_count;
    uint32_t quota = cpu_quota_cores(buffer_text(&groups), "/sys/fs/cgroup");
    return MIN(collector->cpu_count, quota);
}

/* Leaves a launched program waiting to start. */
static struct error *acquire_target(struct collector *collector) {
    const struct collect_options *options = collector->options;
    struct journal_writer *journal = collector->recorder.journal;
    TRY(target_init(&collector->target));
    if (options->command) {
        run_facts_write_command(journal, options->command);
        samplers_prepare_launch(&collector->samplers, count_cpus(0));
        char **environment = collector->samplers.environment;
        return launch_init(&collector->launch, &collector->target, options->command,
                           environment ? environment : environ);
    }
    uint32_t pid = 0;
    TRY(attach_find(options->target_pid, options->target_name, &pid));
    collector->target.pid = (pid_t)pid;
    collector->target.attached = true;
    AUTO_FREE char *command = attach_describe(pid);
    journal_write_fact(journal, FACT_COMMAND, "%s", command);
    journal_write_fact(journal, FACT_ATTACHED_PID, "%" PRIu32, pid);
    return NULL;
}

static struct error *open_sources(struct collector *collector) {
    const struct collect_options *options = collector->options;
    const struct target *target = &collector->target;
    collector->tracker.only_pid = options->follow_children ? 0 : (uint32_t)target->pid;
    TRY(samplers_open(&collector->samplers, (uint32_t)target->pid, target->attached));
    VECTOR_FOR_EACH (channel, &collector->samplers.perf.events.channels)
        if (!channel->samples)
            waker_add_ring(&collector->waker, channel->ring.descriptor);
    return NULL;
}

static struct error *start(struct collector *collector) {
    const struct collect_options *options = collector->options;
    struct recorder *recorder = &collector->recorder;
    collector->listener = control_listen(options->directory, options->place.rank);
    if (collector->listener < 0)
        notice("`sonde command` cannot reach this run: %s", strerror(errno));
    TRY(recorder_init(recorder, options->directory, options->place.rank));
    recorder_set_paused(recorder, options->window.start_paused, 0);
    recorder->held = recorder->paused && options->window.resume_after_ns;
    recorder->started_unix_ns = options->command ? clock_read_ns(CLOCK_REALTIME) : 0;
    collector->sampling = !recorder->paused;
    collector->recorded_share =
        !options->selection.start_frame && !options->selection.included_tasks.count;
    TRY(acquire_target(collector));
    own_state_prepare();
    TRY(open_sources(collector));
    collector->cpu_count = count_cpus(collector->target.pid);
    samplers_order_pause(&collector->samplers, recorder->paused, recorder->held);
    observers_start(collector);
    run_facts_write_machine(recorder->journal);
    run_facts_write_job(recorder->journal, options, collector->target.pid);
    journal_write_fact(recorder->journal, FACT_ANALYSIS, "%s", options->analysis->name);
    journal_write_fact(recorder->journal, FACT_CPU_COUNT, "%" PRIu32,
                       options->unsampled ? 0 : count_usable_cores(collector));
    if (recorder->paused)
        collector_mark(collector, MARK_PAUSE, "");
    recorder->origin_ns = recorder_now_ns(recorder);
    journal_write_fact(recorder->journal, FACT_ORIGIN_UNIX_NS, "%" PRIu64,
                       clock_read_ns(CLOCK_REALTIME));
    TRY(journal_flush(recorder->journal, &recorder->flushed));
    collector->meter = cpu_meter_start(&collector->tracker, &collector->target);
    if (!collector->target.attached)
        return launch_release(&collector->launch);
    samplers_set_sampling(&collector->samplers, !recorder->paused);
    if (!options->quiet)
        notice("attached to process %d; Ctrl-C detaches and leaves it running",
               collector->target.pid);
    return NULL;
}

static void wait_for_work(struct collector *collector, uint64_t until_ns) {
    uint64_t now_ns =
        recorder_elapsed_ns(&collector->recorder, recorder_now_ns(&collector->recorder));
    struct pollfd sources[] = {{collector->target.signals, POLLIN}, {collector->listener, POLLIN}};
    waker_wait(&collector->waker, sources, COUNT_OF(sources),
               until_ns > now_ns ? until_ns - now_ns : 0);
    if (sources[0].revents)
        target_handle_signals(&collector->target);
    if (sources[1].revents)
        commands_serve(collector);
}

static bool is_over(const struct collector *collector) {
    const struct target *target = &collector->target;
    bool waits = collector->options->wait_children;
    if (collector->stopped || target->interrupted)
        return true;
    if (!target->attached)
        return target->ended && !(waits && target->any_children);
    return waits ? TAILQ_EMPTY(&collector->tracker.processes)
                 : !tracker_has_process(&collector->tracker, (uint32_t)target->pid);
}

static void enforce_data_limit(struct collector *collector) {
    uint64_t limit = collector->options->window.data_limit_bytes;
    if (!limit || journal_writer_size(collector->recorder.journal) < limit)
        return;
    recorder_note(&collector->recorder,
                  "Recording stopped at the data limit of %g MB after %.1f s, and the rest of the "
                  "run counts as paused; raise --data-limit or the sampling-interval.",
                  (double)limit / 1e6, (double)collector->elapsed_ns / NS_PER_S);
    collector_set_paused(collector, true);
    collector->at_data_limit = true;
}

static void write_chunk(struct collector *collector) {
    struct journal_totals before = collector->recorder.flushed;
    samplers_tidy(&collector->samplers, collector->merge.watermark_ns);
    if (!collector->sampling)
        return;
    collector_flush(collector, false);
    enforce_data_limit(collector);
    double busy_cpus = (double)(collector->recorder.flushed.cpu_ns - before.cpu_ns) /
                       (double)(collector->elapsed_ns - before.time_ns + 1);
    if (collector->options->on_spare_time && busy_cpus < collector->cpu_count - 0.75)
        collector->options->on_spare_time(collector->options->context);
}

static uint64_t or_never(uint64_t time_ns) {
    return time_ns ? time_ns : UINT64_MAX;
}

static uint64_t flush_interval_ns(const struct collect_options *options) {
    bool is_light = options->sources & SOURCE_POLLS && options->interval_ns > NS_PER_MS;
    return is_light ? SNAPSHOT_FLUSH_INTERVAL_NS : FLUSH_INTERVAL_NS;
}

/* Frequent calls from a new place share a stack until a drain has answered, and a burst of I/O is
 * short. The snapshot does not go by function, and must stay cheap. */
static uint64_t drain_interval_ns(const struct collector *collector) {
    uint64_t usual_ns = samplers_drain_interval_ns(&collector->samplers);
    bool is_eager = (collector->options->sources & (SOURCE_IO | SOURCE_POLLS)) == SOURCE_IO;
    return is_eager ? MIN(usual_ns, IO_DRAIN_INTERVAL_NS) : usual_ns;
}

static void run(struct collector *collector) {
    const struct collect_window *window = &collector->options->window;
    uint64_t flush_at_ns = FIRST_FLUSH_NS, resume_at_ns = or_never(window->resume_after_ns);
    uint64_t stop_at_ns = or_never(window->duration_ns);
    for (;;) {
        uint64_t drain_at_ns = collector->elapsed_ns + drain_interval_ns(collector);
        drain_at_ns = MIN(drain_at_ns, or_never(collector->wished_drain_ns));
        uint64_t due_ns = MIN(MIN(flush_at_ns, drain_at_ns), MIN(resume_at_ns, stop_at_ns));
        wait_for_work(collector, due_ns);
        /* Its parent may reap it at any moment, and its count is then gone. */
        if (collector->target.attached)
            collector_read_meter(collector);
        collector_drain(collector);
        collector_follow_program(collector);
        uint64_t elapsed_ns = collector->elapsed_ns;
        collector->stopped |= elapsed_ns >= stop_at_ns && !collector->target.ended;
        if (is_over(collector) || elapsed_ns >= stop_at_ns)
            break;
        if (elapsed_ns >= resume_at_ns) {
            resume_at_ns = UINT64_MAX;
            collector_set_paused(collector, false);
        }
        if (elapsed_ns >= flush_at_ns || journal_writer_is_full(collector->recorder.journal)) {
            write_chunk(collector);
            flush_at_ns = elapsed_ns + MIN(MAX(elapsed_ns, FIRST_FLUSH_NS),
                                           flush_interval_ns(collector->options));
        }
    }
}

static void finish(struct collector *collector) {
    const struct target *target = &collector->target;
    if (target->ended)
        journal_write_fact(collector->recorder.journal, FACT_EXIT_STATUS, "%d",
                           target->exit_status);
    collector->annotations.cut_short = collector->stopped || !target->ended;
    OBSERVERS_CALL(&collector->annotations.observers, conclude, collector->merge.watermark_ns);
    stream_source_sweep(&collector->samplers.runtime.streams, true);
    annotations_conclude(&collector->annotations);
    tracker_conclude(&collector->tracker);
    if (collector->recorder.paused && !collector->recorder.paused_at_ns) {
        AUTO_FREE char *tasks = task_table_describe(&collector->annotations.tasks);
        recorder_note(&collector->recorder,
                      "The run started paused and was never resumed, so nothing was recorded; call "
                      "sonde_resume or __itt_resume in the program, or use `sonde command resume` "
                      "or a --resume-after within the run. %s",
                      tasks);
    }
    collector_flush(collector, true);
}

struct error *collect_run(const struct collect_options *options, int *exit_status) {
    struct collector collector = {
        .options = options,
        .target.signals = -1,
        .launch.gate = -1,
        .attribution = {&collector.tracker, &collector.placement, &collector.annotations},
        .samplers = {options, &collector.attribution},
        .listener = -1};
    tracker_init(&collector.tracker, &collector.recorder);
    placement_init(&collector.placement);
    launched_ranks_init(&collector.launched_ranks);
    annotations_init(&collector.annotations, &collector.tracker, &options->selection);
    struct error *error = start(&collector);
    if (!error) {
        run(&collector);
        finish(&collector);
    }
    collector_deinit(&collector);
    *exit_status = collector.target.exit_status;
    if (options->has_ended)
        *options->has_ended = collector.target.ended;
    if (!error && !options->window.keep_running)
        target_terminate(&collector.target);
    target_deinit(&collector.target);
    return error;
}
