#include "analysis/allocation_advice.h"

#include <inttypes.h>

#define MIB (1 << 20)
enum {
    BUSY_BLOCKS_PER_CPU_S = 2000000, /* at 50 ns each, a tenth of the time */
    MANY_UNFREED_BLOCKS = 1000,
    MANY_UNFREED_BYTES = 16 * MIB,
};

/* NULL if there is no group. */
static const struct allocation_group *with_most_blocks(const struct allocations *allocations,
                                                       enum allocation_kind kind,
                                                       uint64_t least_bytes) {
    const struct allocation_group *most = NULL;
    VECTOR_FOR_EACH (group, &allocations->groups)
        if (group->of[kind].bytes >= least_bytes &&
            (!most || group->of[kind].blocks > most->of[kind].blocks))
            most = group;
    return most;
}

static const char *name_of(const struct result *result, const struct allocation_group *group) {
    const char *name =
        result->functions.items[result->sites.items[group->subject.site].function].name;
    return advice_spoken_name(name ? name : "", "One function");
}

static const char *by_line(struct advice *advice, const struct overview *overview,
                           const char *column) {
    return advice_report_command(advice, overview,
                                 arena_format(&advice->arena,
                                              "allocations --group-by source-line --sort-desc '%s'",
                                              column));
}

void allocations_advise_on_churn(struct advice *advice, const struct overview *overview) {
    const struct allocation_group *group =
        with_most_blocks(&overview->allocations, ALLOCATION_TOTAL, 1);
    if (!group || overview->cpu_ns < ADVICE_SHORTEST_JUDGED_NS)
        return;
    struct allocation_amount amount = group->of[ALLOCATION_TOTAL];
    double rate = (double)amount.blocks * NS_PER_S / (double)overview->cpu_ns;
    if (rate >= BUSY_BLOCKS_PER_CPU_S)
        advice_add(advice,
                   arena_format(&advice->arena, "%s allocates very often: reuse or pool its blocks",
                                name_of(overview->result, group)),
                   arena_format(&advice->arena,
                                "It takes %.1f million blocks in a second of CPU time, of %" PRIu64
                                " bytes on average",
                                rate / 1e6, amount.bytes / amount.blocks),
                   by_line(advice, overview, "Blocks"));
}

/* A few large arrays that are left to the exit are no sign of a leak. */
void allocations_advise_on_unfreed(struct advice *advice, const struct overview *overview) {
    const struct allocation_group *group =
        with_most_blocks(&overview->allocations, ALLOCATION_AT_EXIT, MANY_UNFREED_BYTES);
    if (!group || group->of[ALLOCATION_AT_EXIT].blocks < MANY_UNFREED_BLOCKS)
        return;
    struct allocation_amount amount = group->of[ALLOCATION_AT_EXIT];
    advice_add(advice,
               arena_format(&advice->arena, "%s leaves many blocks unfreed, which may be a leak",
                            name_of(overview->result, group)),
               arena_format(&advice->arena,
                            "%.0f MiB in about %" PRIu64 " blocks were live at the end",
                            (double)amount.bytes / MIB, amount.blocks),
               by_line(advice, overview, "Bytes At Exit"));
}
