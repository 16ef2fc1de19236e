/* Compares the sampled time with the kernel's own totals. */
#pragma once

#include "store/journal.h"
#include "store/result.h"

typedef VECTOR(struct sample) sample_vector;

/* A stretch of the run in which the kernel counted more time than the samples stand for. */
struct shortfall {
    uint64_t begin_ns, end_ns;
    uint64_t missing_ns;
};

/* A zeroed ledger is empty. Its owner adds up the samples. */
struct ledger {
    uint64_t samples, attributed_ns, complete_ns;
    struct journal_totals totals;     /* the latest */
    uint64_t attributed_at_totals_ns; /* `attributed_ns` when they came */
    VECTOR(struct shortfall) shortfalls;
};

void ledger_deinit(struct ledger *ledger);

void ledger_add_totals(struct ledger *ledger, const struct journal_totals *totals);

/* The time that the kernel counted and no sample saw. */
uint64_t ledger_unattributed_ns(const struct ledger *ledger);
/* Appends samples of `stack` that add up to exactly that, placed where time was missing. */
void ledger_spread(const struct ledger *ledger, uint32_t stack, sample_vector *samples);

void ledger_write_facts(const struct ledger *ledger, struct result *result);
