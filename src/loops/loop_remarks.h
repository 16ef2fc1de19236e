/* What the compiler's own records say of each source loop. */
#pragma once

#include "loops/loop_reasons.h"

struct loop_remark {
    bool is_known; /* a record speaks of this loop, and does not contradict its code */
    bool is_vectorized;
    enum reason_kind reason; /* if it is not */
    const char *text;        /* the compiler's words */
    double gain;             /* its estimate of scalar over vector cost; 0 if it gave none */
    const char *warning;     /* NULL, unless a record was set aside as stale */
};

/* Fills `remarks`, which has a row for each source loop. Strings go into the arena. */
void loop_remarks_find(const struct source_loops *loops, struct loop_remark *remarks,
                       struct arena *arena);
