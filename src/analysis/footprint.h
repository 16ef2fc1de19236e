/* The readings of the memory that the selected processes held. */
#pragma once

#include "profile/profile.h"

struct footprint_reading {
    uint64_t time_ns, bytes;
    uint32_t thread, process;
    enum footprint_kind kind;
    size_t order; /* in the result */
};
typedef VECTOR(struct footprint_reading) footprint_vector;

/* Appends them in order of time. One of an unknown kind, or beyond any address space, is left out.
 */
MUST_USE struct error *footprint_read(const struct profile *profile, footprint_vector *readings);
