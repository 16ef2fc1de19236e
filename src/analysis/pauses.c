#include "analysis/pauses.h"

static uint64_t unpaused_ns(const struct result *result, uint64_t begin_ns, uint64_t end_ns) {
    uint64_t total_ns = 0;
    bool paused = false;
    for (size_t i = 1; i < result->marks.count && result->marks.items[i].time_ns < end_ns; i++) {
        const struct result_mark *mark = &result->marks.items[i];
        if (mark->kind != MARK_PAUSE && mark->kind != MARK_RESUME)
            continue;
        if (!paused && mark->time_ns > begin_ns)
            total_ns += mark->time_ns - begin_ns;
        begin_ns = MAX(begin_ns, mark->time_ns);
        paused = mark->kind == MARK_PAUSE;
    }
    return total_ns + (!paused && end_ns > begin_ns ? end_ns - begin_ns : 0);
}

uint64_t pauses_recorded_ns(const struct result *result, uint64_t begin_ns, uint64_t end_ns) {
    uint64_t marked_until_ns = 0;
    VECTOR_FOR_EACH (mark, &result->marks)
        if (result_mark_is_own_pause(mark))
            marked_until_ns = mark->time_ns;
    uint64_t elapsed_ns = result_number(result, FACT_ELAPSED_NS);
    uint64_t paused_ns = result_number(result, FACT_PAUSED_NS);
    uint64_t marked_ns = elapsed_ns - MIN(unpaused_ns(result, 0, elapsed_ns), elapsed_ns);
    uint64_t rest_ns = unpaused_ns(result, marked_until_ns, elapsed_ns);
    uint64_t total_ns = unpaused_ns(result, begin_ns, end_ns);
    if (!marked_until_ns || !rest_ns || paused_ns <= marked_ns)
        return total_ns;
    double paused_share = (double)MIN(paused_ns - marked_ns, rest_ns) / (double)rest_ns;
    uint64_t overlap_ns = unpaused_ns(result, MAX(begin_ns, marked_until_ns), end_ns);
    return total_ns - MIN((uint64_t)(paused_share * (double)overlap_ns), total_ns);
}
