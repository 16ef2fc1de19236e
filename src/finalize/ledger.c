#include "finalize/ledger.h"

#include "base/clock.h"

#include <inttypes.h>

/* A shortfall becomes several samples, so that a time filter takes a fair part of it. */
#define SPREAD_STEP_NS (20 * NS_PER_MS)
#define SPREAD_STEP_LIMIT 4096

void ledger_deinit(struct ledger *ledger) {
    vector_deinit(&ledger->shortfalls);
}

static uint64_t excess(uint64_t value, uint64_t base) {
    return value > base ? value - base : 0;
}

void ledger_add_totals(struct ledger *ledger, const struct journal_totals *totals) {
    uint64_t missing_ns = excess(excess(totals->cpu_ns, ledger->totals.cpu_ns),
                                 ledger->attributed_ns - ledger->attributed_at_totals_ns);
    /* A pause of the user's has totals at both its ends, and no time may appear between them. */
    uint64_t begin_ns =
        ledger->totals.time_ns + excess(totals->paused_ns, ledger->totals.paused_ns);
    if (missing_ns)
        vector_push(&ledger->shortfalls, (struct shortfall){MIN(begin_ns, totals->time_ns),
                                                            totals->time_ns, missing_ns});
    ledger->totals = *totals;
    ledger->attributed_at_totals_ns = ledger->attributed_ns;
}

uint64_t ledger_unattributed_ns(const struct ledger *ledger) {
    return excess(ledger->totals.cpu_ns, ledger->attributed_ns);
}

static void spread_evenly(const struct shortfall *shortfall, uint64_t share_ns, uint32_t stack,
                          sample_vector *samples) {
    uint64_t duration_ns = shortfall->end_ns - shortfall->begin_ns;
    uint64_t steps = MIN(duration_ns / SPREAD_STEP_NS, share_ns / NS_PER_MS);
    steps = MAX(steps, share_ns / UINT32_MAX + 1);
    steps = MIN(steps, SPREAD_STEP_LIMIT);
    for (uint64_t step = 0; step < steps && share_ns; step++) {
        uint64_t weight_ns = MIN(share_ns / (steps - step), UINT32_MAX);
        uint64_t time_ns = shortfall->begin_ns + duration_ns / (2 * steps) * (2 * step + 1);
        vector_push(samples, (struct sample){.time_ns = time_ns,
                                             .weight_ns = (uint32_t)weight_ns,
                                             .stack = stack,
                                             .cpu = CPU_UNKNOWN});
        share_ns -= weight_ns;
    }
}

void ledger_spread(const struct ledger *ledger, uint32_t stack, sample_vector *samples) {
    unsigned __int128 missing_ns = 0;
    VECTOR_FOR_EACH (shortfall, &ledger->shortfalls)
        missing_ns += shortfall->missing_ns;
    /* Each takes its part of what is left, so the last one makes the sum exact. */
    uint64_t left_ns = ledger_unattributed_ns(ledger);
    VECTOR_FOR_EACH (shortfall, &ledger->shortfalls) {
        if (!missing_ns)
            break;
        uint64_t share_ns =
            (uint64_t)((unsigned __int128)left_ns * shortfall->missing_ns / missing_ns);
        spread_evenly(shortfall, share_ns, stack, samples);
        left_ns -= share_ns;
        missing_ns -= shortfall->missing_ns;
    }
}

void ledger_write_facts(const struct ledger *ledger, struct result *result) {
    const struct {
        const char *key;
        uint64_t value;
    } facts[] = {
        {FACT_ELAPSED_NS, ledger->totals.time_ns},
        {FACT_PAUSED_NS, ledger->totals.paused_ns},
        {FACT_CPU_NS, ledger->totals.cpu_ns},
        {FACT_SYSTEM_NS, ledger->totals.system_ns},
        {FACT_ATTRIBUTED_NS, ledger->attributed_ns},
        {FACT_COMPLETE_NS, ledger->complete_ns},
        {FACT_SAMPLES, ledger->samples},
        {FACT_LOST_SAMPLES, ledger->totals.lost_samples},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        result_set_fact(result, facts[i].key, "%" PRIu64, facts[i].value);
}
