#include "profile/measure.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/lookup.h"
#include "store/sample_block.h"

#include <inttypes.h>
#include <stdio.h>

#define LEAD_FACTOR 4096

#define BYTES(id, name, title, series, identifier, phrase)                                         \
    [id] = {name, title,  "Total " title, series, SAMPLE_TIME,                                     \
            id,   series, identifier,     phrase, UNIT_BYTES}
#define EVENT(number)                                                                              \
    [MEASURE_EVENT + (number)] = {.series = SERIES_EVENTS,                                         \
                                  .needs = SAMPLE_VALUE,                                           \
                                  .whole = MEASURE_EVENT + (number),                               \
                                  .shown_with = SERIES_EVENTS,                                     \
                                  .unit = UNIT_EVENTS,                                             \
                                  .identifier = "event_" #number,                                  \
                                  .event = (number) + 1}

_Static_assert(SAMPLED_EVENT_LIMIT == 12, "each event has a row");

const struct measure measure_table[MEASURE_COUNT] = {
    [MEASURE_CPU] = {"cpu", "CPU Time", "Total Time", SERIES_SAMPLES, SAMPLE_TIME, MEASURE_CPU,
                     SERIES_SAMPLES, "cpu_ns", "of CPU time", UNIT_TIME},
    [MEASURE_WAIT] = {"wait", "Wait Time", "Total Wait Time", SERIES_WAITS, SAMPLE_TIME,
                      MEASURE_WAIT, SERIES_WAITS, "wait_ns", "of wait time", UNIT_TIME},
    [MEASURE_SPIN] = {"spin", "Spin Time", "Total Spin Time", SERIES_SAMPLES, SAMPLE_OBJECT,
                      MEASURE_CPU, SERIES_WAITS, "spin_ns", "of spin time", UNIT_TIME},
    [MEASURE_IO] = {"io", "I/O Time", "Total I/O Time", SERIES_IO, SAMPLE_TIME, MEASURE_IO,
                    SERIES_IO, "io_ns", "of I/O time", UNIT_TIME},
    BYTES(MEASURE_ALLOCATED, "allocated", "Allocated Bytes", SERIES_ALLOCATED, "allocated_bytes",
          "allocated"),
    BYTES(MEASURE_AT_PEAK, "peak", "Bytes At Peak", SERIES_AT_PEAK, "peak_bytes",
          "live at the peak"),
    BYTES(MEASURE_UNFREED, "unfreed", "Bytes At Exit", SERIES_AT_EXIT, "unfreed_bytes",
          "never freed"),
    EVENT(0),
    EVENT(1),
    EVENT(2),
    EVENT(3),
    EVENT(4),
    EVENT(5),
    EVENT(6),
    EVENT(7),
    EVENT(8),
    EVENT(9),
    EVENT(10),
    EVENT(11),
};

const char *measure_name(const struct result *result, enum measure_id id) {
    if (id < MEASURE_EVENT)
        return measure_table[id].name;
    char key[32];
    snprintf(key, sizeof key, FACT_EVENT "%d", (int)id - MEASURE_EVENT);
    return result_fact(result, key);
}

const char *measure_title(const struct result *result, enum measure_id id) {
    return id < MEASURE_EVENT ? measure_table[id].self_title : measure_name(result, id);
}

struct measure_text measure_format(enum measure_id id, uint64_t amount) {
    struct measure_text words;
    if (measure_table[id].unit == UNIT_TIME)
        snprintf(words.text, sizeof words.text, "%.3f s", (double)amount / NS_PER_S);
    else if (measure_table[id].unit == UNIT_BYTES)
        snprintf(words.text, sizeof words.text, "%s", text_of_bytes(amount).text);
    else
        snprintf(words.text, sizeof words.text, "%" PRIu64, amount);
    return words;
}

/* That nothing was left unfreed, or that an event never came, is a finding and not a gap. */
static bool was_measured(const struct result *result, enum measure_id id) {
    if (measure_table[id].unit == UNIT_EVENTS)
        return *measure_name(result, id);
    return sample_block_has_series(result, measure_table[id].shown_with) ||
           (measure_table[id].unit == UNIT_BYTES &&
            sample_block_has_series(result, SERIES_ALLOCATED));
}

struct measure_list measure_list_of(const struct result *result) {
    struct measure_list list = {{MEASURE_CPU}, 1};
    for (enum measure_id id = MEASURE_CPU + 1; id < MEASURE_COUNT; id++)
        if (was_measured(result, id))
            list.ids[list.count++] = id;
    return list;
}

struct error *measure_find(const struct result *result, const char *name, enum measure_id *id) {
    if (!name) {
        bool of_memory = result_is_of(result, "memory-consumption");
        *id =
            of_memory && was_measured(result, MEASURE_ALLOCATED) ? MEASURE_ALLOCATED : MEASURE_CPU;
        return NULL;
    }
    struct measure_list list = measure_list_of(result);
    const char *names[MEASURE_COUNT];
    for (size_t i = 0; i < list.count; i++)
        names[i] = measure_name(result, list.ids[i]);
    size_t index = 0;
    TRY(lookup_name("measure", name, names, list.count, &index));
    *id = list.ids[index];
    return NULL;
}

uint64_t measure_list_scale(const struct measure_list *list, enum measure_id lead,
                            const uint64_t *wholes_ns, double *factors) {
    uint64_t largest_ns = 0;
    for (size_t i = 0; i < list->count; i++)
        largest_ns = MAX(largest_ns, wholes_ns[list->ids[i]]);
    for (size_t i = 0; i < list->count; i++) {
        enum measure_id id = list->ids[i];
        bool counts = wholes_ns[id] && measure_table[id].whole == id;
        factors[id] = counts ? (double)largest_ns / (double)wholes_ns[id] : 0;
    }
    /* Nearly every program has a little I/O, which should not rival all its work. */
    if (wholes_ns[MEASURE_IO] && wholes_ns[MEASURE_IO] < wholes_ns[MEASURE_CPU])
        factors[MEASURE_IO] = factors[MEASURE_CPU];
    if (lead == MEASURE_CPU || !wholes_ns[lead])
        return largest_ns;
    uint64_t scale_ns = MIN(largest_ns, UINT64_MAX / LEAD_FACTOR / MEASURE_COUNT) * LEAD_FACTOR;
    factors[lead] = (double)scale_ns / (double)wholes_ns[lead];
    return scale_ns;
}

struct amount_table amount_table_create(size_t rows, size_t width) {
    return (struct amount_table){memory_allocate(rows, width * sizeof(struct amounts)), width};
}
