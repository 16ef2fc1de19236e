#include "analysis/event_metrics.h"

#include "analysis/top_down_level.h"
#include "base/clock.h"

static const struct event_metric blanks[METRIC_COUNT] = {
    [METRIC_IPC] = {"ipc", "IPC", "instructions per cycle"},
    [METRIC_MEMORY_STALLS] = {"memory_stalls", "Memory stalls"},
    [METRIC_RETIRING] = {"retiring", "Retiring"},
    [METRIC_FRONT_END_BOUND] = {"front_end_bound", "Front-end bound"},
    [METRIC_BAD_SPECULATION] = {"bad_speculation", "Bad speculation"},
    [METRIC_BACK_END_BOUND] = {"back_end_bound", "Back-end bound"},
    [METRIC_BRANCH_MISPREDICTIONS] = {"branch_mispredictions", "Mispredicted branches"},
    [METRIC_L1_MISSES] = {"l1_misses", "L1 data misses", "per 1,000 instructions"},
    [METRIC_CACHE_MISSES] = {"cache_misses", "Cache misses", "per 1,000 instructions"},
    [METRIC_TLB_MISSES] = {"tlb_misses", "Data TLB misses", "per 1,000 instructions"},
    [METRIC_PAGE_FAULTS] = {"page_faults", "Page faults", "per second of CPU time"},
};

static const struct ratio {
    enum event_metric_id id;
    const char *above, *below;
    double factor;
} ratios[] = {
    {METRIC_IPC, "instructions", "cycles", 1},
    {METRIC_BRANCH_MISPREDICTIONS, "branch-misses", "branches", 1},
    {METRIC_L1_MISSES, "L1-dcache-load-misses", "instructions", 1000},
    {METRIC_CACHE_MISSES, "cache-misses", "instructions", 1000},
    {METRIC_TLB_MISSES, "dTLB-load-misses", "instructions", 1000},
};

/* NULL if the hardware event has a count to go by. */
static const char *find_lack(struct arena *arena, const struct event_totals *totals,
                             const char *name) {
    const struct event_total *total = event_totals_find(totals, name);
    if (!total)
        return arena_format(arena, "%s could not be counted", name);
    if (total->running_ns <= 0)
        return arena_format(arena, "the run ended before %s had its turn on a counter", name);
    if (total->flags & COUNT_ON_SOME_CORES)
        return arena_format(arena, "only some kinds of core count %s", name);
    if (total->count <= 0)
        return arena_format(arena, "%s stayed at 0, as events do that a virtual PMU hides", name);
    return NULL;
}

static void compute_ratio(struct event_metrics *metrics, const struct event_totals *totals,
                          const struct ratio *ratio) {
    struct event_metric *metric = &metrics->of[ratio->id];
    metric->why_not = find_lack(&metrics->arena, totals, ratio->below);
    if (!metric->why_not)
        metric->why_not = find_lack(&metrics->arena, totals, ratio->above);
    if (metric->why_not)
        return;
    metric->value = ratio->factor * event_totals_find(totals, ratio->above)->count /
                    event_totals_find(totals, ratio->below)->count;
    if (!metric->unit)
        metric->value = MIN(metric->value, 1.0);
}

static void compute_hardware(struct event_metrics *metrics, const struct event_totals *totals) {
    for (size_t i = 0; i < COUNT_OF(ratios); i++)
        compute_ratio(metrics, totals, &ratios[i]);
    const char *lack =
        event_totals_find(totals, "topdown-retiring") || event_totals_find(totals, "slots-unfed")
            ? "some of the pipeline's events gave no count, in a short run or on a virtual PMU"
            : "it takes the pipeline's events of Intel from Ivy Bridge on, or AMD from Zen 4 on";
    double shares[SLOT_FATE_COUNT];
    bool has_shares = top_down_level_shares(totals, shares);
    for (size_t fate = 0; fate < SLOT_FATE_COUNT; fate++) {
        metrics->of[METRIC_RETIRING + fate].why_not = has_shares ? NULL : lack;
        metrics->of[METRIC_RETIRING + fate].value = has_shares ? shares[fate] : 0;
    }
    struct event_metric *stalls = &metrics->of[METRIC_MEMORY_STALLS];
    stalls->why_not = top_down_level_memory_stalls(totals, &stalls->value) ? NULL
                      : has_shares ? "no event of this CPU told of stalls for loads"
                                   : lack;
}

void event_metrics_compute(struct event_metrics *metrics, const struct event_totals *totals,
                           const char *why_no_hardware) {
    *metrics = (struct event_metrics){0};
    const char *reason = *why_no_hardware ? arena_copy_string(&metrics->arena, why_no_hardware)
                                          : "no events were counted";
    for (size_t id = 0; id < METRIC_COUNT; id++) {
        metrics->of[id] = blanks[id];
        metrics->of[id].why_not = reason;
    }
    if (!totals->list.count)
        return;
    if (!*why_no_hardware)
        compute_hardware(metrics, totals);
    const struct event_total *faults = event_totals_find(totals, "page-faults");
    bool has_faults = faults && faults->enabled_ns > 0;
    metrics->of[METRIC_PAGE_FAULTS].why_not = has_faults ? NULL : "page-faults were not counted";
    metrics->of[METRIC_PAGE_FAULTS].value =
        has_faults ? faults->count * NS_PER_S / faults->enabled_ns : 0;
}

void event_metrics_init(struct event_metrics *metrics, const struct result *result) {
    CLEANUP(event_totals_deinit) struct event_totals totals;
    event_totals_init(&totals, result);
    event_metrics_compute(metrics, &totals, result_fact(result, FACT_NO_HARDWARE_EVENTS));
}

void event_metrics_deinit(struct event_metrics *metrics) {
    arena_deinit(&metrics->arena);
}
