#include "view/rank_tracks.h"

#include "analysis/mpi_pending.h"
#include "profile/scan.h"
#include "store/trace_block.h"

/* More events than this are not read for one picture. */
#define EVENT_LIMIT 3000000

void rank_tracks_deinit(struct rank_tracks *tracks) {
    for (size_t i = 0; i < tracks->page.count; i++) {
        free(tracks->tracks[i].bins);
        vector_deinit(&tracks->tracks[i].calls);
    }
    rank_page_deinit(&tracks->page);
}

/* Calls of the kind took `share` of the time between these two. */
static void spread(const struct rank_tracks *tracks, const struct rank_track *track, size_t kind,
                   uint64_t begin_ns, uint64_t end_ns, double share) {
    const struct rank_page *page = &tracks->page;
    if (end_ns <= page->from_ns || begin_ns >= page->to_ns)
        return;
    double bin_ns = rank_tracks_bin_ns(tracks);
    double begin = (double)(MAX(begin_ns, page->from_ns) - page->from_ns) / bin_ns;
    double end = (double)(MIN(end_ns, page->to_ns) - page->from_ns) / bin_ns;
    for (size_t bin = (size_t)begin; bin < tracks->bin_count && (double)bin < end; bin++) {
        double covered = MIN(end, (double)bin + 1) - MAX(begin, (double)bin);
        track->bins[bin].kind_ns[kind] += covered * bin_ns * share;
    }
}

/* A track has all its calls while they are few, and then those that are too long to be many. */
static void keep_call(const struct rank_tracks *tracks, struct rank_track *track,
                      const struct rank_call *call) {
    size_t limit = RANK_CALL_LIMIT / MAX(tracks->page.count, 1);
    uint64_t least_ns = (tracks->page.to_ns - tracks->page.from_ns) / (limit - 2) + 1;
    if (track->calls.count == limit && !track->thinned) {
        track->thinned = true;
        track->calls.count = 0;
        for (const struct rank_call *old = track->calls.items; old < track->calls.items + limit;
             old++)
            if (old->end_ns - old->begin_ns >= least_ns)
                track->calls.items[track->calls.count++] = *old;
    }
    if (track->calls.count < limit &&
        (!track->thinned || call->end_ns - call->begin_ns >= least_ns))
        vector_push(&track->calls, *call);
}

static void add_call(const struct rank_tracks *tracks, struct rank_track *track,
                     const uint8_t *kinds, const struct rank_call *call) {
    if (!call->function || call->end_ns <= tracks->page.from_ns)
        return;
    spread(tracks, track, kinds[call->function], call->begin_ns, call->end_ns, 1);
    keep_call(tracks, track, call);
}

static struct error *read_thread(struct rank_tracks *tracks, const struct profile *profile,
                                 uint32_t thread, const uint8_t *kinds) {
    const struct rank_page *page = &tracks->page;
    struct rank_track *track = &tracks->tracks[page->tracks[thread] - 1];
    CLEANUP(trace_cursor_deinit) struct trace_cursor cursor;
    trace_cursor_init(&cursor, page->result, thread, page->from_ns);
    struct rank_call call = {0};
    for (struct trace_event event;
         trace_cursor_next(&cursor, &event) && event.begin_ns < page->to_ns;) {
        bool has_peer = event.kind != TRACE_CALL && event.kind != TRACE_COMPLETE &&
                        event.kind != TRACE_CANCELLED;
        uint32_t peer = has_peer ? event.peer : TRACE_ANY;
        if (event.continues) {
            call.bytes += event.bytes;
            call.peer = call.peer == peer ? peer : TRACE_ANY;
            continue;
        }
        add_call(tracks, track, kinds, &call);
        uint32_t site = profile_own_frame(profile, event.stack).site;
        call = (struct rank_call){event.begin_ns, event.end_ns,   event.bytes,
                                  site,           event.function, peer};
    }
    add_call(tracks, track, kinds, &call);
    return trace_cursor_check(&cursor);
}

/* A call that never returned is not in the trace. */
static struct error *add_standing_calls(struct rank_tracks *tracks, const struct profile *profile,
                                        const uint8_t *kinds) {
    CLEANUP(mpi_pending_deinit) struct mpi_pending pending = {0};
    TRY(mpi_pending_init(&pending, profile, false));
    VECTOR_FOR_EACH (item, &pending.items) {
        uint32_t track = tracks->page.tracks[item->thread];
        if (track && item->since_ns < tracks->page.to_ns)
            add_call(tracks, &tracks->tracks[track - 1], kinds,
                     &(struct rank_call){item->since_ns, item->since_ns + item->age_ns, 0,
                                         item->site, item->call, item->peer});
    }
    return NULL;
}

struct total {
    uint32_t thread, kind;
    uint64_t time_ns, weight_ns;
};
typedef VECTOR(struct total) total_vector;

static int compare_totals(const void *left, const void *right) {
    const struct total *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static struct error *gather_totals(const struct rank_tracks *tracks, const struct profile *profile,
                                   const uint8_t *kinds, total_vector *totals) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(profile, SERIES_MPI_CALLS,
                                             SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD) |
                                                 SCAN_COLUMN(SAMPLE_OBJECT));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            if (!tracks->page.tracks[scan.columns[SAMPLE_THREAD][i]])
                continue;
            struct sample row = scan_row(&scan, i);
            vector_push(totals,
                        (struct total){row.thread, kinds[row.object], row.time_ns, row.weight_ns});
        }
    }
    vector_sort(totals, compare_totals);
    return NULL;
}

/* Rows tell when their calls began, but not when they ended. So rows are pooled until their calls
 * fit before the next one, and the pool is spread over that time. */
static void spread_totals(const struct rank_tracks *tracks, const total_vector *totals) {
    for (size_t first = 0, next = 0; first < totals->count; first = next) {
        const struct total *rows = totals->items;
        uint32_t thread = rows[first].thread;
        uint64_t kind_ns[MPI_KIND_COUNT] = {0}, end_ns = rows[first].time_ns;
        bool more = false;
        do {
            kind_ns[rows[next].kind] += rows[next].weight_ns;
            end_ns += rows[next++].weight_ns;
            more = next < totals->count && rows[next].thread == thread;
        } while (more && rows[next].time_ns <= end_ns);
        end_ns = MAX(end_ns,
                     more ? rows[next].time_ns : tracks->page.result->threads.items[thread].end_ns);
        for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
            if (kind_ns[kind])
                spread(tracks, &tracks->tracks[tracks->page.tracks[thread] - 1], kind,
                       rows[first].time_ns, end_ns,
                       (double)kind_ns[kind] / (double)(end_ns - rows[first].time_ns));
    }
}

struct error *rank_tracks_fill(struct rank_tracks *tracks, const struct profile *profile) {
    const struct rank_page *page = &tracks->page;
    const struct result *result = page->result;
    for (size_t i = 0; i < page->count; i++)
        tracks->tracks[i].bins = memory_allocate(tracks->bin_count, sizeof(struct rank_bin));
    AUTO_FREE uint8_t *kinds = memory_allocate(result->objects.count, 1);
    for (size_t id = 1; id < result->objects.count; id++)
        kinds[id] = (uint8_t)mpi_kind_of(&result->objects.items[id]);
    tracks->from_totals = result->trace_blocks.count <= 1 ||
                          rank_page_count_events(page, page->from_ns) > EVENT_LIMIT;
    if (tracks->from_totals) {
        CLEANUP(vector_deinit) total_vector totals = {0};
        TRY(gather_totals(tracks, profile, kinds, &totals));
        spread_totals(tracks, &totals);
        return NULL;
    }
    for (uint32_t thread = 1; thread < result->threads.count; thread++)
        if (page->tracks[thread])
            TRY(read_thread(tracks, profile, thread, kinds));
    return add_standing_calls(tracks, profile, kinds);
}
