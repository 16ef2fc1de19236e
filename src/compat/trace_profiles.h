/* A trace's functions, messages and collectives, summed by groups of ranks. */
#pragma once

#include "profile/profile.h"

enum trace_profile_kind {
    PROFILE_OF_FUNCTIONS,
    PROFILE_OF_MESSAGES,
    PROFILE_OF_COLLECTIVES,
    PROFILE_KIND_COUNT,
};

struct trace_profile_row {
    const char *group; /* "P3", or a host */
    const char *other; /* the function, or the receiver's group */
    uint32_t group_size;
    uint32_t site; /* the one line that made all these calls, or 0 */
    uint64_t count, bytes;
    uint64_t time_ns, least_ns, most_ns;
    uint64_t total_ns; /* with that of the callees */
};

struct trace_profiles {
    bool by_host, mpi_as_one; /* set before trace_profiles_gather */
    struct arena arena;
    VECTOR(struct trace_profile_row) rows[PROFILE_KIND_COUNT]; /* by their names */
};

/* The selection's times cut calls to size; a message or collective counts where it began. */
MUST_USE struct error *trace_profiles_gather(struct trace_profiles *profiles,
                                             const struct profile *profile);
void trace_profiles_deinit(struct trace_profiles *profiles);
