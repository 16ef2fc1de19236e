/* Events take turns on the counters, so the formulas work on rates, and for each kind of core. */
#include "analysis/top_down_level.h"

#include <string.h>

enum {
    TERM_LIMIT = 4
};

struct term {
    const char *event;
    double factor;
};

/* Each fate is a sum of terms, in slots. */
static const struct formula {
    struct term fates[SLOT_FATE_COUNT][TERM_LIMIT];
} formulas[] = {
    /* Intel from Ice Lake and Tremont on */
    {{[SLOT_RETIRING] = {{"topdown-retiring", 1}},
      [SLOT_FRONT_END] = {{"topdown-fe-bound", 1}},
      [SLOT_BAD_SPECULATION] = {{"topdown-bad-spec", 1}},
      [SLOT_BACK_END] = {{"topdown-be-bound", 1}}}},
    /* Earlier Intel cores, with four slots in a cycle */
    {{[SLOT_RETIRING] = {{"slots-retired", 1}},
      [SLOT_FRONT_END] = {{"slots-unfed", 1}},
      [SLOT_BAD_SPECULATION] = {{"ops-issued", 1}, {"slots-retired", -1}, {"recovery-cycles", 4}},
      [SLOT_BACK_END] =
          {{"cycles", 4}, {"slots-unfed", -1}, {"ops-issued", -1}, {"recovery-cycles", -4}}}},
    /* AMD from Zen 4 on. Slots that went to the core's other thread are left out. */
    {{[SLOT_RETIRING] = {{"ops-retired", 1}},
      [SLOT_FRONT_END] = {{"slots-unfed", 1}},
      [SLOT_BAD_SPECULATION] = {{"ops-dispatched", 1}, {"ops-retired", -1}},
      [SLOT_BACK_END] = {{"slots-stalled", 1}}}},
};

/* In events per nanosecond; negative if unknown. A virtual PMU counts 0 of what it filters out, but
 * the register of Intel's shares has 8 bits for each, where 0 is a true value. */
static double rate(const struct event_totals *totals, const char *name, size_t kind) {
    const struct event_total *total = event_totals_find(totals, name);
    if (!total || total->kinds[kind].running_ns <= 0)
        return -1;
    const struct event_total *slots = event_totals_find(totals, "slots");
    bool may_be_zero = slots && slots->kinds[kind].count > 0 && strstr(name, "topdown-") == name;
    return total->kinds[kind].count > 0 || may_be_zero
               ? total->kinds[kind].count / total->kinds[kind].running_ns
               : -1;
}

static bool apply(const struct formula *formula, const struct event_totals *totals, size_t kind,
                  double shares[SLOT_FATE_COUNT]) {
    double sum = 0;
    for (size_t fate = 0; fate < SLOT_FATE_COUNT; fate++) {
        double slots = 0;
        for (size_t i = 0; i < TERM_LIMIT && formula->fates[fate][i].event; i++) {
            double each = rate(totals, formula->fates[fate][i].event, kind);
            if (each < 0)
                return false;
            slots += each * formula->fates[fate][i].factor;
        }
        shares[fate] = MAX(slots, 0.0);
        sum += shares[fate];
    }
    for (size_t fate = 0; sum > 0 && fate < SLOT_FATE_COUNT; fate++)
        shares[fate] /= sum;
    return sum > 0;
}

static bool apply_any(const struct event_totals *totals, size_t kind,
                      double shares[SLOT_FATE_COUNT]) {
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        if (apply(&formulas[i], totals, kind, shares))
            return true;
    return false;
}

/* Kinds of core weigh as their cycles do. */
bool top_down_level_shares(const struct event_totals *totals, double shares[SLOT_FATE_COUNT]) {
    const struct event_total *cycles = event_totals_find(totals, "cycles");
    double sums[SLOT_FATE_COUNT] = {0}, weight = 0;
    for (size_t kind = 0; cycles && kind < CORE_KIND_LIMIT; kind++) {
        if (!apply_any(totals, kind, shares))
            continue;
        weight += cycles->kinds[kind].count;
        for (size_t fate = 0; fate < SLOT_FATE_COUNT; fate++)
            sums[fate] += shares[fate] * cycles->kinds[kind].count;
    }
    for (size_t fate = 0; weight > 0 && fate < SLOT_FATE_COUNT; fate++)
        shares[fate] = sums[fate] / weight;
    return weight > 0;
}

static bool divide(const struct event_totals *totals, const char *part, const char *whole,
                   double *share) {
    double above = rate(totals, part, 0), below = rate(totals, whole, 0);
    if (above < 0 || below <= 0)
        return false;
    *share = MIN(above / below, 1.0);
    return true;
}

bool top_down_level_memory_stalls(const struct event_totals *totals, double *share) {
    if (divide(totals, "load-stall-cycles", "cycles", share))
        return true;
    double shares[SLOT_FATE_COUNT] = {0};
    if (!top_down_level_shares(totals, shares) ||
        !divide(totals, "unretired-load-cycles", "unretired-cycles", share))
        return false;
    *share *= shares[SLOT_BACK_END];
    return true;
}
