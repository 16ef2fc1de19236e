#include "analysis/event_metrics.h"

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

void event_metrics_init(struct event_metrics *metrics, const struct result *result) {
    (void)result;
    *metrics = (struct event_metrics){0};
    for (size_t id = 0; id < METRIC_COUNT; id++) {
        metrics->of[id] = blanks[id];
        metrics->of[id].why_not = "no events were counted";
    }
}

void event_metrics_deinit(struct event_metrics *metrics) {
    arena_deinit(&metrics->arena);
}
