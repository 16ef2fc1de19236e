#include "collect/collector.h"

#include "base/clock.h"

/* Switching the samplers costs the program more than sampling through a shorter pause does. */
#define LONG_PAUSE_NS NS_PER_S

void collector_drain(struct collector *collector) {
    struct recorder *recorder = &collector->recorder;
    collector->merge.watermark_ns = recorder_now_ns(recorder);
    samplers_gather(&collector->samplers, &collector->merge);
    merge_deliver(&collector->merge);
    OBSERVERS_CALL(&collector->annotations.observers, drained, collector->merge.watermark_ns);
    launched_ranks_update(&collector->launched_ranks, &collector->tracker);
    placement_update(&collector->placement);
    collector->elapsed_ns = recorder_elapsed_ns(recorder, collector->merge.watermark_ns);
}

/* The kernel cannot tell what part of its count fell in the program's own pauses, or outside the
 * selection. That part is estimated by the samples. */
struct cpu_time collector_read_meter(struct collector *collector) {
    struct attribution *attribution = &collector->attribution;
    uint64_t sampled_ns = attribution->kept_ns + attribution->dropped_ns;
    if (sampled_ns)
        collector->recorded_share = (double)attribution->kept_ns / (double)sampled_ns;
    attribution->kept_ns = attribution->dropped_ns = 0;
    bool counts = collector->sampling && !collector->options->unsampled &&
                  (sampled_ns || !collector->recorder.paused);
    return cpu_meter_read(&collector->meter, counts ? collector->recorded_share : 0);
}

/* After the meter. The counters stand still while the samplers do. */
static void read_event_counts(struct collector *collector) {
    if (collector->sampling)
        event_counts_update(&collector->samplers.events.counts, collector->recorded_share);
}

struct journal_totals collector_totals(struct collector *collector) {
    const struct recorder *recorder = &collector->recorder;
    struct cpu_time cpu = collector_read_meter(collector);
    return (struct journal_totals){.time_ns = collector->elapsed_ns,
                                   .paused_ns = recorder_paused_ns(recorder, collector->elapsed_ns),
                                   .cpu_ns = cpu.total_ns,
                                   .system_ns = cpu.system_ns,
                                   .lost_samples = recorder->lost_samples};
}

void collector_flush(struct collector *collector, bool final) {
    struct journal_totals totals = collector_totals(collector);
    totals.final = final;
    read_event_counts(collector);
    event_counts_store(&collector->samplers.events.counts, collector->recorder.journal,
                       collector->options->place.rank, &totals);
    counters_store(&collector->annotations.counters, collector->recorder.journal, totals.time_ns);
    OBSERVERS_CALL(&collector->annotations.observers, flush, collector->merge.watermark_ns, final);
    recorder_flush(&collector->recorder, &totals);
}

void collector_mark(struct collector *collector, enum mark_kind kind, const char *label) {
    journal_write_mark(collector->recorder.journal,
                       &(struct journal_mark){collector->elapsed_ns, kind, label});
}

static void set_sampling(struct collector *collector, bool sampling) {
    samplers_set_sampling(&collector->samplers, sampling);
    if (!sampling)
        collector_drain(collector);
    collector_read_meter(collector);
    read_event_counts(collector);
    collector->sampling = sampling;
}

void collector_set_paused(struct collector *collector, bool paused) {
    struct recorder *recorder = &collector->recorder;
    if (!paused && (collector->at_data_limit || collector->annotations.detached))
        return;
    if (!paused && recorder->paused)
        tracker_end_pause(&collector->tracker);
    set_sampling(collector, !paused);
    recorder->held = paused;
    samplers_order_pause(&collector->samplers, paused, paused);
    if (paused != recorder->paused) {
        recorder_set_paused(recorder, paused, collector->merge.watermark_ns);
        collector_mark(collector, paused ? MARK_PAUSE : MARK_RESUME, "");
    }
    if (!paused)
        tracker_store_threads(&collector->tracker);
    collector_flush(collector, false);
}

void collector_follow_program(struct collector *collector) {
    const struct recorder *recorder = &collector->recorder;
    bool is_short = recorder->paused_at_ns && !collector->annotations.detached &&
                    collector->elapsed_ns - recorder->paused_at_ns < LONG_PAUSE_NS;
    bool wanted = !recorder->held && (!recorder->paused || is_short);
    if (wanted == collector->sampling)
        return;
    set_sampling(collector, wanted);
    /* The program may have resumed just before it could know that it had to wake us. */
    if (!wanted && !recorder->paused)
        set_sampling(collector, true);
    if (!wanted)
        collector_flush(collector, false);
}
