/* The analyses: each is a row that switches sources on. */
#pragma once

#include "base/macros.h"

struct analysis {
    const char *name;
    const char *suffix; /* of the result directory */
    const char *question;
    uint64_t default_interval_ns;
};

extern const struct analysis analyses[];
extern const size_t analysis_count;
