/* What the sampled instructions say of a program's own work, where no counter can. */
#pragma once

#include "analysis/snapshot_stacks.h"
#include "profile/profile.h"

struct snapshot_code {
    double work_ns;    /* the CPU time that was looked at */
    double decoded_ns; /* the part of it whose instructions are known */
    /* A block's time is divided by its arithmetic on floating-point numbers, if it has much. */
    double scalar_ns, packed_ns;
    double load_wait_ns; /* in samples that pile up right after a load */
    /* The sites with the most of these, or 0: */
    uint32_t scalar_site, load_site;
    bool is_foreign; /* samples met code that Sonde cannot decode */
};

/* Leaves out the time in MPI, OpenMP's runtime, locks and the like. With `fits_cache`, the time
 * after a load counts towards the arithmetic too. */
MUST_USE struct error *snapshot_code_read(struct snapshot_code *code, struct profile *profile,
                                          const struct snapshot_stack *stacks, bool fits_cache);
