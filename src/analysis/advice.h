/* What the measurements suggest doing next. A new rule is a function and a row in advice.c. */
#pragma once

#include "analysis/overview.h"
#include "base/clock.h"

#define ADVICE_SHORTEST_JUDGED_NS (100 * NS_PER_MS)

struct advice_item {
    const char *finding;
    const char *evidence; /* the measured numbers behind it */
    const char *next;     /* a command, or a sentence */
};

struct advice {
    struct arena arena;
    VECTOR(struct advice_item) items;
};

void advice_init(struct advice *advice, const struct overview *overview);
void advice_deinit(struct advice *advice);

typedef void advice_rule(struct advice *advice, const struct overview *overview);

/* For rules. The texts must outlive the advice. */
void advice_add(struct advice *advice, const char *finding, const char *evidence, const char *next);
/* The CPU time in code that is known to be compiled without optimization. */
uint64_t advice_unoptimized_ns(const struct overview *overview);
/* The name, unless it is too long for a sentence. */
const char *advice_spoken_name(const char *name, const char *stand_in);
const char *advice_report_command(struct advice *advice, const struct overview *overview,
                                  const char *report);
/* Collects the same target again, behind a launcher if it stood behind one. */
const char *advice_collect_command(struct advice *advice, const struct result *result,
                                   const char *analysis);
