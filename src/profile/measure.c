#include "profile/measure.h"

#include "store/sample_block.h"

const struct measure measure_table[MEASURE_COUNT] = {
    [MEASURE_CPU] = {"cpu", "CPU Time", "Total Time", SERIES_SAMPLES, SAMPLE_TIME, MEASURE_CPU,
                     SERIES_SAMPLES},
    [MEASURE_WAIT] = {"wait", "Wait Time", "Total Wait Time", SERIES_WAITS, SAMPLE_TIME,
                      MEASURE_WAIT, SERIES_WAITS},
    [MEASURE_SPIN] = {"spin", "Spin Time", "Total Spin Time", SERIES_SAMPLES, SAMPLE_OBJECT,
                      MEASURE_CPU, SERIES_WAITS},
};

struct measure_list measure_list_of(const struct result *result) {
    struct measure_list list = MEASURE_LIST_CPU;
    for (enum measure_id id = MEASURE_CPU + 1; id < MEASURE_COUNT; id++)
        if (sample_block_has_series(result, measure_table[id].shown_with))
            list.ids[list.count++] = id;
    return list;
}

uint64_t measure_list_scale(const struct measure_list *list, const uint64_t *wholes_ns,
                            double *factors) {
    uint64_t largest_ns = 0;
    for (size_t i = 0; i < list->count; i++)
        largest_ns = MAX(largest_ns, wholes_ns[list->ids[i]]);
    for (size_t i = 0; i < list->count; i++) {
        enum measure_id id = list->ids[i];
        bool counts = wholes_ns[id] && measure_table[id].whole == id;
        factors[id] = counts ? (double)largest_ns / (double)wholes_ns[id] : 0;
    }
    return largest_ns;
}
