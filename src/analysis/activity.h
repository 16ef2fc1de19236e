/* What each traced thread was doing at any time, as far as its samples tell. */
#pragma once

#include "profile/profile.h"

/* Samples in a row that had the same function. */
struct activity_span {
    uint64_t begin_ns, end_ns;
    uint32_t function;
};

struct activity_lane {
    VECTOR(struct activity_span) spans; /* by rising time, without overlap */
    size_t last_found;
};

struct activity {
    VECTOR(struct activity_lane) lanes; /* by thread */
};

/* It leaves the profile's selection aside. Release it even if this fails. */
MUST_USE struct error *activity_init(struct activity *activity, const struct profile *profile);
void activity_deinit(struct activity *activity);

/* Gives the spans of a thread that overlap a range of time, and returns their number. */
size_t activity_find(struct activity *activity, uint32_t thread, uint64_t begin_ns, uint64_t end_ns,
                     const struct activity_span **spans);
