/* Which of a result's roofs is nearest above some work. All rates are those of one thread. */
#pragma once

#include "loops/loop_counts.h"

/* Sampled times and measured roofs are both uncertain, so work may pass its roof by this factor. */
#define ROOFLINE_TOLERANCE 1.1

/* The kinds of instruction that work has, in the order of a precision's roofs. */
enum roofline_code {
    CODE_SCALAR,
    CODE_VECTOR,
    CODE_VECTOR_FMA
};

struct roofline_bound {
    const char *name;     /* of the roof; NULL if none applies */
    double headroom;      /* how many times faster the work would be at that roof */
    double peak_headroom; /* likewise under the highest roofs: from L1, with the best code */
};

static inline bool roofline_has_roofs(const struct result *result) {
    return result->roofs.count > 1;
}

/* Such as "DP Vector FMA" or "L2". NULL for a row that a later version wrote. */
const char *roofline_roof_name(const struct result_roof *roof);

/* The most threads that any roof was measured with. */
uint32_t roofline_measured_threads(const struct result *result);

/* What one of `threads` can reach: no more than a thread alone, or than its part of what all reach.
 * Past the threads that were measured, each is taken to get what those got. 0 without such a roof.
 */
double roofline_rate(const struct result *result, enum roof_kind kind, uint32_t threads);

/* `time_ns` is the CPU time of all the threads, and not 0. `data_bytes` is how much memory the
 * work ranges over, or 0 if that is not known. */
struct roofline_bound roofline_find_bound(const struct result *result,
                                          const struct work_count *work, enum roofline_code code,
                                          uint64_t time_ns, uint32_t threads, uint64_t data_bytes);
