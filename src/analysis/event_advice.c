#include "analysis/event_advice.h"

#include "analysis/event_metrics.h"

#include <string.h>

static const struct rule {
    enum event_metric_id id;
    double threshold;
    const char *finding;
    const char *event; /* whose samples show where */
} rules[] = {
    {METRIC_MEMORY_STALLS, 0.2, "The core waits for memory", "cache-misses"},
    {METRIC_BAD_SPECULATION, 0.15, "Mispredicted work is thrown away", "branch-misses"},
    {METRIC_FRONT_END_BOUND, 0.3, "The core waits for instructions", "cycles"},
    {METRIC_TLB_MISSES, 5, "Accesses are spread over too many pages", "dTLB-load-misses"},
    /* A fault takes a microsecond or more, so this is a tenth of the time. */
    {METRIC_PAGE_FAULTS, 100000, "Page faults are costly", "page-faults"},
};

static bool is_sampled(const struct result *result, const char *event) {
    for (enum measure_id id = MEASURE_EVENT; id < MEASURE_COUNT; id++)
        if (strcmp(measure_name(result, id), event) == 0)
            return true;
    return false;
}

void event_advise(struct advice *advice, const struct overview *overview) {
    if (overview->cpu_ns < ADVICE_SHORTEST_JUDGED_NS)
        return;
    CLEANUP(event_metrics_deinit) struct event_metrics metrics;
    event_metrics_init(&metrics, overview->result);
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        const struct event_metric *metric = &metrics.of[rule->id];
        if (metric->why_not || metric->value < rule->threshold ||
            !is_sampled(overview->result, rule->event))
            continue;
        advice_add(advice, rule->finding,
                   metric->unit
                       ? arena_format(&advice->arena, "%.0f %s", metric->value, metric->unit)
                       : arena_format(&advice->arena, "this takes %.0f%% of the pipeline",
                                      100 * metric->value),
                   arena_format(&advice->arena, "sonde report hw-events --sort-desc %s %s",
                                rule->event, overview->result_option));
    }
}
