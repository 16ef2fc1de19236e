/* What the bursts showed of each source loop, and the verdict on it. It holds for the iterations
 * that were seen, with this input, and no further. */
#pragma once

#include "loops/source_loops.h"

/* A burst of fewer iterations shows too little to say that there is no dependence. */
#define DEPENDENCES_TELLING_ITERATIONS 3

/* Of several that apply, the last counts. */
enum dependence_verdict {
    DEPENDENCES_NOT_WATCHED,
    DEPENDENCES_NOT_SEEN, /* it was chosen, but no burst met it */
    DEPENDENCES_TOO_FEW,
    DEPENDENCES_NONE_SEEN,
    DEPENDENCES_REDUCTION,
    DEPENDENCES_WAW,
    DEPENDENCES_WAR,
    DEPENDENCES_RAW,
};

/* Sites are the innermost, or 0 where the code has no lines. */
struct dependence {
    enum dependence_kind kind;
    enum dependence_carrier carrier;
    uint32_t source_site, sink_site;
    uint64_t least_distance, most_distance;
    const char *operation;                 /* of a reduction, as OpenMP spells it; or empty */
    uint64_t source_address, sink_address; /* of one pair of instructions on those sites */
};

struct access_stride {
    enum stride_kind kind;
    int64_t bytes;
    uint32_t site;
    bool is_store;
    uint64_t address; /* of one such instruction */
};

struct loop_dependences {
    enum dependence_verdict verdict;
    uint64_t bursts, iterations, longest; /* as in struct result_watched_loop */
    unsigned blind_spots;                 /* a set of enum blind_spot */
    const char *callees;                  /* that were not followed; or empty */
    VECTOR(struct dependence) found;      /* the gravest first, and of those the nearest */
    VECTOR(struct access_stride) strides; /* by kind; none is there twice */
};

struct dependences {
    VECTOR(struct loop_dependences) loops; /* by source loop */
};

/* They last no longer than the result. */
void dependences_init(struct dependences *dependences, const struct source_loops *source);
void dependences_deinit(struct dependences *dependences);

/* Whether any loop of the result was to be watched. */
bool dependences_exist(const struct result *result);

/* Such as "None Seen" or "RAW"; empty for a loop that was not watched. */
const char *dependences_verdict_name(enum dependence_verdict verdict);
/* Such as "Unit" or "128 bytes". */
const char *dependences_stride_name(const struct access_stride *stride, struct arena *arena);
/* Such as "Unit; 128 bytes". Uniform ones are named only if there are no others. */
const char *dependences_strides_text(const struct loop_dependences *loop, struct arena *arena);
/* Such as "calls to solve; scatters": what may hide a dependence. Empty if nothing does. */
const char *dependences_unseen_text(const struct loop_dependences *loop, struct arena *arena);

/* Whether it did something unseen that may carry a dependence. */
static inline bool dependences_may_hide(const struct loop_dependences *loop) {
    return loop->blind_spots & ~(unsigned)BLIND_PURE_CALLS;
}
