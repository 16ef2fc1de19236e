/* What a query weighs. A new measure is a row in measure.c.
 *
 * Sums have names that end in _ns, after the usual unit. They are in the unit of their measure. */
#pragma once

#include "store/result.h"

enum measure_id {
    MEASURE_CPU,
    MEASURE_WAIT,
    MEASURE_SPIN,
    MEASURE_IO,
    MEASURE_ALLOCATED,
    MEASURE_AT_PEAK,
    MEASURE_UNFREED,
    MEASURE_EVENT, /* the first of the result's sampled events */
    MEASURE_COUNT = MEASURE_EVENT + SAMPLED_EVENT_LIMIT,
};

enum measure_unit {
    UNIT_TIME,
    UNIT_BYTES,
    UNIT_EVENTS,
};

struct measure {
    const char *name, *self_title, *total_title; /* events have theirs from the result */
    enum series series;
    enum sample_column needs; /* only rows with a value in this column count; SAMPLE_TIME for all */
    enum measure_id whole;    /* the measure that it is a part of, or itself */
    enum series shown_with;   /* reports have it where the result has this series */
    const char *identifier;   /* with the unit, for formats that take only letters, digits and _ */
    const char *phrase;       /* follows an amount in a sentence */
    enum measure_unit unit;
    uint32_t event; /* unless 0, only rows with this less one in `needs` count */
};
extern const struct measure measure_table[MEASURE_COUNT];

/* Both last as long as the result. */
const char *measure_name(const struct result *result, enum measure_id id);
const char *measure_title(const struct result *result, enum measure_id id);

/* For people: "1.250 s", "3.0 MiB", "4096". */
struct measure_text {
    char text[32];
};
struct measure_text measure_format(enum measure_id id, uint64_t amount);

/* A measure's sums for some code: while it was the innermost; and with its callees. */
struct amounts {
    uint64_t self_ns, total_ns;
};

static inline void amounts_add(struct amounts *sum, struct amounts more) {
    sum->self_ns += more.self_ns;
    sum->total_ns += more.total_ns;
}

/* By measure. */
struct amount_set {
    struct amounts of[MEASURE_COUNT];
};

/* The measures that a report shows side by side, in the order of their ids. The first is CPU time.
 */
struct measure_list {
    enum measure_id ids[MEASURE_COUNT];
    size_t count;
};

struct measure_list measure_list_of(const struct result *result);

/* Finds one of the result's measures. NULL names the one that its analysis is about. */
MUST_USE struct error *measure_find(const struct result *result, const char *name,
                                    enum measure_id *id);

/* Measures differ in scale, so the prominence of some code is the sum of its shares of each. A
 * `lead` other than CPU time far outweighs the rest. Gives the factors that bring the measures to
 * one scale, and returns what is 100% on it. */
uint64_t measure_list_scale(const struct measure_list *list, enum measure_id lead,
                            const uint64_t *wholes_ns, double *factors);

/* Many sets of amounts, without room for the measures past the last of a list. */
struct amount_table {
    struct amounts *cells;
    size_t width;
};

static inline size_t measure_list_width(const struct measure_list *list) {
    return (size_t)list->ids[list->count - 1] + 1;
}

/* The caller frees `cells`. */
struct amount_table amount_table_create(size_t rows, size_t width);

/* By measure, below the table's width. */
static inline struct amounts *amount_table_row(const struct amount_table *table, size_t row) {
    return table->cells + row * table->width;
}

static inline void amount_table_read(const struct amount_table *table, size_t row,
                                     struct amount_set *set) {
    for (size_t id = 0; id < table->width; id++)
        set->of[id] = amount_table_row(table, row)[id];
}
