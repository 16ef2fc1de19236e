/* Each collector of a job counts its own threads at work. This adds those counts up, in slices. */
#pragma once

#include "profile/profile.h"

struct job_slice {
    uint64_t recorded_ns;          /* for which any collector was counting */
    uint64_t working_ns, ready_ns; /* summed over threads */
};
typedef VECTOR(struct job_slice) job_slice_vector;

/* Fills an empty vector, which the caller releases even if this fails. */
MUST_USE struct error *job_concurrency_read(const struct profile *profile,
                                            job_slice_vector *slices);
