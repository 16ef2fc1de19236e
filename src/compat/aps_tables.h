/* What aps-report prints, under the names that APS has for it. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

struct aps_request {
    struct profile *profile;
    FILE *out;
    bool as_csv;
    bool by_rank;   /* --details */
    bool by_volume; /* the order of pairs of ranks */
    /* A function or transfer is left out if both its shares, in percent, are below these. */
    double least_time, least_volume;
};

MUST_USE struct error *aps_write_summary(const struct aps_request *request);

/* The option that asks for the table at `index`, or NULL past the last. */
const char *aps_table_option(size_t index);
MUST_USE struct error *aps_write_table(const struct aps_request *request, size_t index);
