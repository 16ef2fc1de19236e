/* A page of ranks' time in MPI, in bins by kind, with the calls that a screen can tell apart. */
#pragma once

#include "view/rank_page.h"

#define RANK_CALL_LIMIT 12000 /* of all tracks together */

struct rank_call {
    uint64_t begin_ns, end_ns, bytes;
    uint32_t site, function;
    uint32_t peer; /* TRACE_ANY for none or several */
};

struct rank_bin {
    double kind_ns[MPI_KIND_COUNT];
};

struct rank_track {
    struct rank_bin *bins;
    VECTOR(struct rank_call) calls;
    bool thinned; /* `calls` has only long ones */
};

struct rank_tracks {
    struct rank_page page;
    size_t bin_count;
    bool from_totals;
    struct rank_track tracks[RANK_PAGE_LIMIT];
};

/* The page and the count of bins are set, and the rest is zero. */
MUST_USE struct error *rank_tracks_fill(struct rank_tracks *tracks, const struct profile *profile);
void rank_tracks_deinit(struct rank_tracks *tracks);

static inline double rank_tracks_bin_ns(const struct rank_tracks *tracks) {
    return (double)(tracks->page.to_ns - tracks->page.from_ns) / (double)tracks->bin_count;
}
