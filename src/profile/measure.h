/* What a query weighs. A new measure is a row in measure.c. */
#pragma once

#include "store/result.h"

enum measure_id {
    MEASURE_CPU,
    MEASURE_WAIT,
    MEASURE_SPIN,
    MEASURE_COUNT,
};

struct measure {
    const char *name, *self_title, *total_title;
    enum series series;
    enum sample_column needs; /* only rows with a value in this column count; SAMPLE_TIME for all */
    enum measure_id whole;    /* the measure that it is a part of, or itself */
    enum series shown_with;   /* reports have it where the result has this series */
};
extern const struct measure measure_table[MEASURE_COUNT];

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

/* The measures that a report shows side by side. The first is CPU time. */
struct measure_list {
    enum measure_id ids[MEASURE_COUNT];
    size_t count;
};
#define MEASURE_LIST_CPU ((struct measure_list){{MEASURE_CPU}, 1})

struct measure_list measure_list_of(const struct result *result);

/* Measures differ in scale, so the prominence of some code is the sum of its shares of each. Gives
 * the factors that bring the measures to one scale, and returns what is 100% on it. */
uint64_t measure_list_scale(const struct measure_list *list, const uint64_t *wholes_ns,
                            double *factors);
