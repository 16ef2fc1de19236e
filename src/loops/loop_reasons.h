/* Why a loop runs scalar code, and what to do about it. */
#pragma once

#include "loops/source_loops.h"

enum reason_kind {
    REASON_UNKNOWN,
    REASON_LOW_OPTIMIZATION,
    REASON_OUTER_LOOP,
    REASON_CALL,
    REASON_EARLY_EXIT, /* or a count of iterations that is not known at its start */
    REASON_DEPENDENCE,
    REASON_ORDERED_REDUCTION,
    REASON_ALIASING,
    REASON_STRIDE,
    REASON_CONTROL_FLOW,
    REASON_NOT_PROFITABLE,
    REASON_COUNT,
};

struct loop_reason {
    enum reason_kind kind;
    const char *text;   /* such as "it calls exp" */
    const char *remedy; /* the flag, pragma or keyword, for this language and compiler */
};

/* From the code and its compiler's flags alone. For a loop with a vector version, it tells why the
 * scalar one may be what runs. Strings go into the arena. */
struct loop_reason loop_reason_infer(const struct source_loops *loops, uint32_t loop,
                                     struct arena *arena);
/* Rewords a REASON_CALL, for a loop whose callees were seen to take next to no time. */
struct loop_reason loop_reason_for_rare_call(const struct source_loops *loops, uint32_t loop,
                                             struct loop_reason reason, struct arena *arena);
/* For a reason that is known otherwise, as from the compiler's records. */
const char *loop_reason_remedy(const struct source_loops *loops, uint32_t loop,
                               enum reason_kind kind, struct arena *arena);
