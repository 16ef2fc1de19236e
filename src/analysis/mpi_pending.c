#include "analysis/mpi_pending.h"

#include "analysis/mpi_totals.h"
#include "base/map.h"
#include "profile/scan.h"

struct gatherer {
    const struct profile *profile;
    struct mpi_pending *pending;
    struct map places, origins, items; /* each numbers its keys from 1, and builds on the last */
    struct map traced_ranks;
};

static void gatherer_deinit(struct gatherer *gatherer) {
    map_deinit(&gatherer->places);
    map_deinit(&gatherer->origins);
    map_deinit(&gatherer->items);
    map_deinit(&gatherer->traced_ranks);
}

const char *mpi_pending_state_name(enum mpi_pending_state state) {
    static const char *const names[] = {"In call", "Not received", "Nothing came", "Send not seen",
                                        "Peer missing"};
    return names[state];
}

static void add_item(struct gatherer *gatherer, uint32_t stack, struct mpi_pending_item item) {
    const struct result *result = gatherer->profile->result;
    uint64_t end_ns = result->threads.items[item.thread].end_ns;
    item.rank = mpi_thread_rank(result, item.thread);
    item.site = profile_own_frame(gatherer->profile, stack).site;
    item.age_ns = end_ns - MIN(end_ns, item.since_ns);
    vector_push(&gatherer->pending->items, item);
}

/* A thread's last row tells. */
static struct error *add_calls(struct gatherer *gatherer) {
    const struct profile *profile = gatherer->profile;
    AUTO_FREE struct sample *last = memory_allocate(profile->result->threads.count, sizeof *last);
    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(profile, SERIES_MPI_STANDING, SCAN_ALL_COLUMNS);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            last[scan.columns[SAMPLE_THREAD][i]] = scan_row(&scan, i);
    }
    for (uint32_t thread = 1; thread < profile->result->threads.count; thread++) {
        const struct sample *row = &last[thread];
        struct trace_call call = {.thread = thread, .stack = row->stack, .function = row->object};
        if (row->count && mpi_call_passes(profile, &call))
            add_item(gatherer, row->stack,
                     (struct mpi_pending_item){MPI_PENDING_IN_CALL, 0, thread, row->object, 0,
                                               row->peer - 1, row->value - 1, .count = 1,
                                               .since_ns = row->time_ns});
    }
    gatherer->pending->call_count = gatherer->pending->items.count;
    return NULL;
}

static void take_unmatched(void *context, const struct trace_unmatched *unmatched) {
    struct gatherer *gatherer = context;
    struct mpi_pending *pending = gatherer->pending;
    const struct trace_call *call = &unmatched->side->start;
    if (!mpi_call_passes(gatherer->profile, call))
        return;
    enum mpi_pending_state state = MPI_PENDING_NOT_RECEIVED;
    if (unmatched->kind != TRACE_SEND)
        state = unmatched->kind == TRACE_RECEIVE ? MPI_PENDING_NOT_SENT : MPI_PENDING_NOTHING_CAME;
    if (unmatched->peer != TRACE_ANY && !map_get(&gatherer->traced_ranks, unmatched->peer))
        state = MPI_PENDING_PEER_MISSING;
    uint32_t place = map_number(&gatherer->places, map_pair(call->stack, call->function));
    uint32_t origin =
        map_number(&gatherer->origins, map_pair(place * TRACE_KIND_COUNT + state, call->thread));
    size_t index =
        pending->call_count + map_number(&gatherer->items, map_pair(origin, unmatched->peer)) - 1;
    if (index == pending->items.count)
        add_item(gatherer, call->stack,
                 (struct mpi_pending_item){state, 0, call->thread, call->function, 0,
                                           unmatched->peer, unmatched->tag,
                                           .since_ns = call->begin_ns});
    struct mpi_pending_item *item = &pending->items.items[index];
    item->count++;
    item->bytes += unmatched->bytes;
    item->tag = item->tag == unmatched->tag ? item->tag : TRACE_ANY;
    if (call->begin_ns < item->since_ns) {
        item->age_ns += item->since_ns - call->begin_ns;
        item->since_ns = call->begin_ns;
    }
}

static int compare_items(const void *left_item, const void *right_item) {
    const struct mpi_pending_item *left = left_item, *right = right_item;
    int order = COMPARE(map_pair(left->state, left->rank), map_pair(right->state, right->rank));
    return order ? order : COMPARE(left->since_ns, right->since_ns);
}

struct error *mpi_pending_init(struct mpi_pending *pending, const struct profile *profile,
                               bool reads_trace) {
    *pending = (struct mpi_pending){0};
    CLEANUP(gatherer_deinit) struct gatherer gatherer = {profile, pending};
    TRY(add_calls(&gatherer));
    VECTOR_FOR_EACH (rank, &profile->result->ranks)
        if (rank->process)
            map_set(&gatherer.traced_ranks, rank->number, 1);
    struct trace_match_options options = {profile->selection->from_ns, profile->selection->to_ns};
    if (reads_trace)
        TRY(trace_match(profile->result, &options,
                        &(struct trace_visitor){&gatherer, .unmatched = take_unmatched}, NULL));
    vector_sort(&pending->items, compare_items);
    return NULL;
}

void mpi_pending_deinit(struct mpi_pending *pending) {
    vector_deinit(&pending->items);
}

bool mpi_pending_applies(const struct result *result) {
    if (!sample_block_has_series(result, SERIES_MPI_STANDING))
        return false;
    const struct selection all = {0};
    CLEANUP(profile_deinit) struct profile profile;
    CLEANUP(mpi_pending_deinit) struct mpi_pending pending = {0};
    struct error *error = profile_init(&profile, result, &all);
    if (!error)
        error = mpi_pending_init(&pending, &profile, false);
    error_destroy(error);
    return pending.call_count;
}
