/* All that the summary tells of threads. Each part is empty if the result lacks its series. */
#pragma once

#include "analysis/concurrency.h"
#include "analysis/deadlock.h"
#include "analysis/openmp.h"
#include "analysis/waits.h"

struct threading {
    bool has_waits; /* they were looked for, though there may have been none */
    struct waits waits;
    struct deadlocks deadlocks;
    struct concurrency concurrency;
    struct openmp openmp;
};

/* Release it even if this fails. */
MUST_USE struct error *threading_init(struct threading *threading, const struct profile *profile);
void threading_deinit(struct threading *threading);

bool threading_has_waits(const struct result *result);
