#include "collect/samplers.h"

#include "base/clock.h"
#include "base/notice.h"
#include "collect/attach.h"

#include <inttypes.h>

#define RUNTIME_DRAIN_INTERVAL_NS (32 * NS_PER_MS)
/* Sooner without perf, whose wake-ups otherwise get each file opened in time. */
#define LONE_RUNTIME_DRAIN_INTERVAL_NS (12 * NS_PER_MS)

/* Events come in bursts. */
#define EVENT_DRAIN_INTERVAL_NS (5 * NS_PER_MS)

void samplers_deinit(struct samplers *samplers) {
    event_source_deinit(&samplers->events);
    perf_source_deinit(&samplers->perf);
    runtime_source_deinit(&samplers->runtime);
    runtime_host_deinit(&samplers->host);
    free(samplers->environment);
    free(samplers->why_no_tick);
}

void samplers_prepare_launch(struct samplers *samplers, uint32_t cpu_count) {
    static const char *const causes[] = {
        [PRELOAD_STATIC] = "is linked statically, so Sonde's timer cannot be loaded into it; link "
                           "it dynamically",
        [PRELOAD_SETUID] = "is setuid, so neither Sonde's timer nor perf may follow it; profile an "
                           "ordinary copy of it",
        [PRELOAD_FOREIGN] = "is a 32-bit program or has another C library than Sonde, so Sonde's "
                            "timer cannot be loaded into it; build it as Sonde was built",
    };
    const struct collect_options *options = samplers->options;
    bool ticks = options->sampler != SAMPLER_PERF && !options->unsampled;
    struct error *error =
        runtime_host_init(&samplers->host, &(struct runtime_request){options->interval_ns,
                                                                     cpu_count, options->sources});
    if (error) {
        samplers->why_no_tick = ticks ? memory_copy_string(error->message) : NULL;
        error_destroy(error);
        return;
    }
    enum preload_verdict verdict = runtime_host_judge(&samplers->host, options->command[0]);
    samplers->host.channel->ticks = ticks;
    samplers->host.channel->loops_segment = options->loops_segment;
    bool preloads = ticks || *samplers->host.preload.wrappers;
    samplers->environment = runtime_host_environment(
        &samplers->host, preloads || verdict == PRELOAD_FOREIGN ? verdict : PRELOAD_ON_DEMAND);
    if (ticks && verdict != PRELOAD_WORKS)
        samplers->why_no_tick = memory_format("%s %s", options->command[0], causes[verdict]);
}

/* Takes over the error. */
static struct error *do_without_perf(struct samplers *samplers, struct error *denial) {
    struct error *error = NULL;
    if (samplers->why_no_tick && denial)
        error = error_failure("nothing can sample this program: %s. And %s", denial->message,
                              samplers->why_no_tick);
    else if (samplers->why_no_tick)
        error = error_failure("%s, or leave out --sampler timer", samplers->why_no_tick);
    else if (denial)
        notice("sampling with the timer, every %.3g ms of CPU time, because %s",
               clock_to_ms(samplers->host.interval_ns), denial->message);
    error_destroy(denial);
    return error;
}

static void describe(struct samplers *samplers, bool attaches) {
    struct recorder *recorder = samplers->attribution->tracker->recorder;
    const struct perf_events *events = &samplers->perf.events;
    bool ticks = samplers->host.channel && samplers->host.channel->ticks && !samplers->why_no_tick;
    journal_write_fact(recorder->journal, FACT_SAMPLER, "%s",
                       !samplers->has_perf ? "timer"
                       : ticks             ? "perf+timer"
                                           : "perf");
    journal_write_fact(recorder->journal, FACT_INTERVAL_NS, "%" PRIu64,
                       samplers->has_perf ? events->period_ns : samplers->host.interval_ns);
    if (ticks)
        journal_write_fact(recorder->journal, FACT_TICK_INTERVAL_NS, "%" PRIu64,
                           samplers->host.interval_ns);
    if (samplers->has_perf && events->rate_limited)
        recorder_note(recorder,
                      "The interval is %.3g ms, the shortest that this kernel allows "
                      "(kernel.perf_event_max_sample_rate).",
                      clock_to_ms(events->period_ns));
    const char *kernel_time =
        events->plan.kernel ? "" : "time in the kernel is [unattributed] and ";
    if (samplers->why_no_tick)
        recorder_note(recorder, "%s. Until then, %sstacks over %" PRIu32 " KB are [incomplete].",
                      samplers->why_no_tick, kernel_time, events->stack_copy_size / 1024);
    else if (attaches)
        recorder_note(recorder,
                      "After an attach, %sstacks over %" PRIu32 " KB are [incomplete]; start the "
                      "program under Sonde to see those.",
                      kernel_time, events->stack_copy_size / 1024);
}

/* `why_no_cycles` is NULL unless they were wanted and failed their trial. */
static void open_events(struct samplers *samplers, const char *why_no_cycles) {
    const struct collect_options *options = samplers->options;
    struct journal_writer *journal = samplers->attribution->tracker->recorder->journal;
    const char *without_perf = options->sampler == SAMPLER_TIMER
                                   ? "--sampler timer leaves perf out"
                                   : "perf is denied; 'sonde doctor' says why";
    if (samplers->has_perf)
        event_source_open(&samplers->events, samplers->attribution, &samplers->perf.events);
    else if (options->sources & SOURCE_COUNTS)
        journal_write_fact(journal, FACT_NO_HARDWARE_EVENTS, "%s", without_perf);
    if (!samplers->has_perf || !(options->sources & SOURCE_CYCLES))
        return;
    if (samplers->perf.events.plan.request.cycles)
        journal_write_fact(journal, FACT_PACED_BY, "%s", samplers->cycles.event.name);
    else
        notice("sampling on the clock in place of cycles, because %s",
               why_no_cycles ? why_no_cycles : "the kernel refused them");
}

static void open_runtime(struct samplers *samplers, bool starts_paused) {
    struct attribution *attribution = samplers->attribution;
    runtime_source_init(&samplers->runtime, &samplers->host, attribution, !samplers->has_perf);
    attribution->tick_interval_ns = samplers->host.interval_ns;
    samplers->host.channel->perf_copy_size = attribution->perf_copy_size;
    samplers->host.channel->perf_age_ns =
        attribution_mature_ns(attribution, samplers->perf.events.period_ns);
    samplers->host.channel->only_pid = attribution->tracker->only_pid;
    samplers->host.channel->state = starts_paused ? CHANNEL_PAUSED : CHANNEL_RECORDING;
    samplers->host.channel->wants_waking = starts_paused;
}

struct error *samplers_open(struct samplers *samplers, uint32_t pid, bool attaches) {
    const struct collect_options *options = samplers->options;
    struct attribution *attribution = samplers->attribution;
    struct perf_request request = {.tid = pid,
                                   .attaches = attaches,
                                   .starts_paused = options->window.start_paused,
                                   .interval_ns = options->interval_ns,
                                   .follow_children = options->follow_children,
                                   .sharer_count = options->place.local_size,
                                   .switches = options->sources & SOURCE_STATES};
    bool wants_perf = options->sampler != SAMPLER_TIMER && !options->unsampled;
    struct event_plan *plan = &samplers->events.plan;
    if (wants_perf)
        TRY(event_plan_init(plan, options->event_config, options->sources));
    request.leaves_room = event_plan_samples(plan);
    bool wants_cycles = wants_perf && options->sources & SOURCE_CYCLES;
    AUTO_FREE char *why_no_cycles =
        wants_cycles ? cycle_clock_init(&samplers->cycles, &plan->pmus, "cycles") : NULL;
    request.cycles = wants_cycles && !why_no_cycles ? &samplers->cycles : NULL;
    struct error *denial = NULL;
    if (attaches)
        denial = attach_open(&samplers->perf, attribution, request);
    else if (wants_perf)
        denial = perf_source_init(&samplers->perf, attribution, &request);
    if (denial && (attaches || options->sampler == SAMPLER_PERF)) {
        struct error *error = error_failure(
            "%s. %s", denial->message,
            attaches ? "Attaching needs perf; a program that is started under Sonde does not"
                     : "Without --sampler perf, the timer takes over");
        error_destroy(denial);
        return error;
    }
    if (attaches &&
        (!samplers->perf.events.channels.count || !tracker_has_process(attribution->tracker, pid)))
        return error_failure("process %" PRIu32 " ended before Sonde could attach to it; start it "
                             "under Sonde",
                             pid);
    samplers->has_perf = !denial && wants_perf;
    if (samplers->has_perf) {
        attribution->perf_copy_size = samplers->perf.events.stack_copy_size;
        attribution->perf_samples_kernel = samplers->perf.events.plan.kernel;
    } else {
        TRY(do_without_perf(samplers, denial));
    }
    if (samplers->host.channel)
        open_runtime(samplers, request.starts_paused);
    if (options->unsampled)
        return NULL;
    describe(samplers, attaches);
    open_events(samplers, why_no_cycles);
    return NULL;
}

void samplers_set_sampling(struct samplers *samplers, bool sampling) {
    if (samplers->host.channel) {
        samplers->host.channel->state = sampling ? CHANNEL_RECORDING : CHANNEL_PAUSED;
        samplers->host.channel->wants_waking = !sampling;
    }
    perf_events_set_sampling(&samplers->perf.events, sampling);
    event_source_set_sampling(&samplers->events, sampling);
}

void samplers_order_pause(struct samplers *samplers, bool paused, bool held) {
    struct channel *channel = samplers->host.channel;
    if (channel)
        channel->pause_order =
            (channel->pause_order / CHANNEL_ORDER_STEP + 1) * CHANNEL_ORDER_STEP |
            (paused ? CHANNEL_ORDER_PAUSED : 0) | (held ? CHANNEL_ORDER_HELD : 0);
}

void samplers_gather(struct samplers *samplers, struct merge *merge) {
    perf_source_gather(&samplers->perf, merge);
    event_source_gather(&samplers->events, merge);
    if (samplers->host.channel)
        runtime_source_gather(&samplers->runtime, merge);
}

uint64_t samplers_drain_interval_ns(const struct samplers *samplers) {
    if (!samplers->has_perf)
        return LONE_RUNTIME_DRAIN_INTERVAL_NS;
    return MIN(samplers->perf.events.drain_interval_ns, samplers->events.rings.list.count
                                                            ? EVENT_DRAIN_INTERVAL_NS
                                                            : RUNTIME_DRAIN_INTERVAL_NS);
}

void samplers_tidy(struct samplers *samplers, uint64_t now_ns) {
    if (samplers->host.channel)
        runtime_source_reclaim(&samplers->runtime, now_ns);
    stream_source_sweep(&samplers->runtime.streams, false);
    if (!samplers->has_perf)
        tracker_sweep(samplers->attribution->tracker, now_ns);
}
