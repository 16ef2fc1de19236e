/* The time of each source loop and of its versions, and the verdict on it. A verdict follows what
 * ran: a loop whose vector version stood idle is scalar. */
#pragma once

#include "loops/loop_remarks.h"
#include "profile/profile.h"

/* With fewer samples than this, a version that has none may well have run. */
#define SURVEY_TELLING_SAMPLES 20

enum survey_verdict {
    VERDICT_SCALAR,
    VERDICT_VECTORIZED,
    VERDICT_VECTOR_IDLE, /* it has a vector version, but most of its time is in scalar ones */
    VERDICT_DOUBTFUL,    /* its code could not be followed */
};

/* Times are as in profile/loop_times.h. */
struct survey_version {
    struct amounts time;
    enum version_kind kind; /* by the part that it played in this run */
    bool is_not_executed;   /* it has no sample, and its loop has enough to say so */
};

struct survey_loop {
    struct amounts time;
    uint64_t nearest_ns; /* the time in which it is the innermost loop on the stack */
    uint64_t vector_ns;  /* the self time of its vector versions */
    enum survey_verdict verdict;
    bool has_idle_callees;    /* they were seen to take next to none of its time, if it has any */
    uint32_t leading_version; /* that which the verdict is about: the hottest of its kind */
    uint32_t number;          /* its ID, from loop_times_number */
};

struct survey_reason {
    struct loop_reason reason; /* its texts are empty if nothing is known to hold the loop back */
    bool is_inferred;          /* from the code, for want of a compiler's record */
};

struct survey {
    struct source_loops source;
    struct arena arena;
    struct survey_loop *loops;       /* by source loop */
    struct survey_version *versions; /* by version */
    struct loop_remark *remarks;     /* by source loop */
    u32_vector ranking;              /* the loops with selected time, by falling self time */
    /* The selected time, and the parts that it is the sum of: */
    uint64_t whole_ns;
    uint64_t vectorized_ns, scalar_ns, doubtful_ns; /* self time, by the loops' verdicts */
    uint64_t outside_ns;                            /* in saved code, but in none of its loops */
    uint64_t unsaved_ns;                            /* in code that the result does not hold */
    uint64_t foreign_ns;                            /* in code for another machine than x86 */
    uint64_t codeless_ns;                    /* in the kernel or generated code, or not sampled */
    uint32_t vectorized_count, scalar_count; /* of the loops with self time */
};

/* Release the survey even if this fails. */
MUST_USE struct error *survey_init(struct survey *survey, struct profile *profile);
void survey_deinit(struct survey *survey);

/* Why a source loop runs scalar code. It is worked out on each call, and lasts like the survey. */
struct survey_reason survey_explain(struct survey *survey, uint32_t loop);

/* Lists the loops that do scalar work of their own, if only a sum, and whose `nearest_ns` reaches a
 * share of the time, by that time. */
void survey_list_scalar(const struct survey *survey, double least_share, u32_vector *loops);

/* "Vectorized", "Scalar" or "Unknown". */
const char *survey_verdict_name(enum survey_verdict verdict);
/* Such as "Vectorized (Body)". */
const char *survey_version_name(enum version_kind kind);

static inline bool survey_is_vector_kind(enum version_kind kind) {
    return kind == VERSION_VECTOR_BODY || kind == VERSION_VECTOR_REMAINDER;
}

static inline bool survey_is_scalar(const struct survey_loop *loop) {
    return loop->verdict == VERDICT_SCALAR || loop->verdict == VERDICT_VECTOR_IDLE;
}

static inline double survey_share(const struct survey *survey, uint64_t time_ns) {
    return survey->whole_ns ? (double)time_ns / (double)survey->whole_ns : 0;
}

/* The function that a loop is named for. */
static inline const struct result_function *survey_function(const struct survey *survey,
                                                            uint32_t loop) {
    const struct result *result = survey->source.map.result;
    return &result->functions
                .items[result->sites.items[survey->source.loops.items[loop].site].function];
}
