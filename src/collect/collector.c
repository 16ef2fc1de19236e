#include "collect/collector.h"

void collector_drain(struct collector *collector) {
    struct recorder *recorder = &collector->recorder;
    collector->merge.watermark_ns = recorder_now_ns(recorder);
    samplers_gather(&collector->samplers, &collector->merge);
    merge_deliver(&collector->merge);
    placement_update(&collector->placement);
    uint64_t elapsed_ns = recorder_elapsed_ns(recorder, collector->merge.watermark_ns);
    if (recorder->paused)
        collector->paused_ns += elapsed_ns - collector->elapsed_ns;
    collector->elapsed_ns = elapsed_ns;
}

struct journal_totals collector_totals(struct collector *collector) {
    struct cpu_time cpu = cpu_meter_read(&collector->meter, !collector->recorder.paused);
    return (struct journal_totals){.time_ns = collector->elapsed_ns,
                                   .paused_ns = collector->paused_ns,
                                   .cpu_ns = cpu.total_ns,
                                   .system_ns = cpu.system_ns,
                                   .lost_samples = collector->recorder.lost_samples};
}

void collector_flush(struct collector *collector, bool final) {
    collector->flushed = collector_totals(collector);
    collector->flushed.final = final;
    recorder_flush(&collector->recorder, &collector->flushed);
}

void collector_mark(struct collector *collector, enum mark_kind kind, const char *label) {
    journal_write_mark(collector->recorder.journal,
                       &(struct journal_mark){collector->elapsed_ns, kind, label});
}

void collector_set_paused(struct collector *collector, bool paused) {
    if (paused == collector->recorder.paused || (!paused && collector->at_data_limit))
        return;
    samplers_set_sampling(&collector->samplers, !paused);
    cpu_meter_read(&collector->meter, !collector->recorder.paused);
    collector_drain(collector);
    collector->recorder.paused = paused;
    collector_mark(collector, paused ? MARK_PAUSE : MARK_RESUME, "");
    if (!paused)
        tracker_store_threads(&collector->tracker);
    collector_flush(collector, false);
}
