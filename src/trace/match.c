#include "trace/match.h"

#include "base/notice.h"
#include "trace/collectives.h"
#include "trace/merge.h"
#include "trace/messages.h"

#include <inttypes.h>
#include <string.h>

#define EVENTS_PER_PROGRESS 65536

struct lane_state {
    uint32_t rank; /* an index into the walk's ranks */
    uint64_t last_end_ns;
    struct trace_call probe; /* the blocking probe whose message has yet to be received */
};

struct matcher {
    struct walk walk;
    struct trace_merge merge;
    struct messages messages;
    struct collectives collectives;
    struct lane_state *lanes;
    bool *is_probe;         /* by object */
    struct trace_call call; /* whose events are being read */
};

static int compare_ranks(const void *left, const void *right) {
    return COMPARE(((const struct walk_rank *)left)->number,
                   ((const struct walk_rank *)right)->number);
}

static void number_ranks(struct matcher *matcher) {
    struct walk *walk = &matcher->walk;
    const struct merge_lane *lanes = matcher->merge.lanes.items;
    VECTOR_FOR_EACH (place, &matcher->merge.heap) {
        uint32_t number = lanes[place->lane].rank, fresh = (uint32_t)walk->ranks.count + 1;
        if (map_intern(&walk->rank_indexes, number, fresh) == fresh)
            vector_push(&walk->ranks, (struct walk_rank){number});
    }
    vector_sort(&walk->ranks, compare_ranks);
    for (uint32_t index = 0; index < walk->ranks.count; index++)
        map_set(&walk->rank_indexes, walk->ranks.items[index].number, index + 1);
    VECTOR_FOR_EACH (place, &matcher->merge.heap) {
        uint32_t index = map_get(&walk->rank_indexes, lanes[place->lane].rank) - 1;
        matcher->lanes[place->lane].rank = index;
        walk->ranks.items[index].open_lanes++;
    }
}

static void matcher_init(struct matcher *matcher, struct walk walk) {
    *matcher = (struct matcher){walk};
    const struct result *result = walk.result;
    trace_merge_init(&matcher->merge, result, walk.options->rough_shifts_ns);
    matcher->lanes = memory_allocate(matcher->merge.lanes.count, sizeof *matcher->lanes);
    matcher->is_probe = memory_allocate(result->objects.count, sizeof(bool));
    for (size_t id = 1; id < result->objects.count; id++) {
        const char *name = result->objects.items[id].name;
        matcher->is_probe[id] = name && (!strcmp(name, "MPI_Probe") || !strcmp(name, "MPI_Mprobe"));
    }
    number_ranks(matcher);
    vector_resize(&matcher->walk.references, 1);
    messages_init(&matcher->messages, &matcher->walk);
    collectives_init(&matcher->collectives, &matcher->walk);
}

static void matcher_deinit(struct matcher *matcher) {
    messages_deinit(&matcher->messages);
    collectives_deinit(&matcher->collectives);
    trace_merge_deinit(&matcher->merge);
    vector_deinit(&matcher->walk.ranks);
    map_deinit(&matcher->walk.rank_indexes);
    vector_deinit(&matcher->walk.references);
    vector_deinit(&matcher->walk.free_numbers);
    free(matcher->lanes);
    free(matcher->is_probe);
}

static uint32_t take_shared_number(struct walk *walk) {
    if (walk->free_numbers.count)
        return walk->free_numbers.items[--walk->free_numbers.count];
    vector_push(&walk->references, 0);
    return (uint32_t)walk->references.count - 1;
}

static void abandon(struct matcher *matcher, uint32_t rank) {
    messages_abandon(&matcher->messages, rank);
    collectives_abandon(&matcher->collectives, rank);
}

static void take_gap(struct matcher *matcher, struct lane_state *lane,
                     const struct trace_event *event) {
    abandon(matcher, lane->rank);
    matcher->walk.ranks.items[lane->rank].gap_begin_ns = lane->last_end_ns;
    matcher->walk.ranks.items[lane->rank].gap_end_ns = event->begin_ns;
    lane->probe.thread = 0;
}

static void begin_call(struct matcher *matcher, const struct merged_event *merged) {
    const struct trace_event *event = &merged->event;
    const struct merge_lane *source = &matcher->merge.lanes.items[merged->lane];
    struct lane_state *lane = &matcher->lanes[merged->lane];
    lane->last_end_ns = event->end_ns;
    matcher->call = (struct trace_call){event->begin_ns, event->end_ns, source->thread,
                                        source->rank,    event->stack,  event->function};
    if (matcher->is_probe[event->function])
        lane->probe = matcher->call;
    if (!merged->ends_call)
        matcher->call.shared = take_shared_number(&matcher->walk);
    walk_hold(&matcher->walk, &matcher->call);
}

static void take_event(struct matcher *matcher, struct lane_state *lane,
                       const struct trace_event *event) {
    const struct trace_call *call = &matcher->call;
    switch (event->kind) {
    case TRACE_CALL:
    case TRACE_PUT:
    case TRACE_GET:
        break;
    case TRACE_SEND:
        messages_send(&matcher->messages, lane->rank, call, event);
        break;
    case TRACE_POST_RECEIVE:
    case TRACE_RECEIVE:
        messages_receive(&matcher->messages, lane->rank, call, event,
                         lane->probe.thread ? &lane->probe : NULL);
        lane->probe.thread = 0;
        break;
    case TRACE_COMPLETE:
    case TRACE_CANCELLED:
        if (!messages_complete(&matcher->messages, lane->rank, call, event))
            collectives_complete(&matcher->collectives, lane->rank, call, event->request);
        break;
    default:
        collectives_join(&matcher->collectives, lane->rank, call, event);
    }
}

/* False once the range is over, and all that began within it has been handed out. */
static bool step(struct matcher *matcher, const struct merged_event *merged) {
    struct walk *walk = &matcher->walk;
    const struct trace_event *event = &merged->event;
    struct lane_state *lane = &matcher->lanes[merged->lane];
    if (event->follows_gap)
        take_gap(matcher, lane, event);
    if (!matcher->call.thread)
        begin_call(matcher, merged);
    if (walk->visitor->event && walk_overlaps(walk, event->begin_ns, event->end_ns))
        walk->visitor->event(walk->visitor->context, &matcher->call, event);
    take_event(matcher, lane, event);
    if (!merged->ends_call)
        return true;
    walk_drop(walk, &matcher->call);
    matcher->call.thread = 0;
    if (merged->ends_lane && !--walk->ranks.items[lane->rank].open_lanes)
        abandon(matcher, lane->rank);
    return walk->open_in_range || walk_overlaps(walk, event->begin_ns, UINT64_MAX);
}

struct error *trace_match(const struct result *result, const struct trace_match_options *options,
                          const struct trace_visitor *visitor, struct trace_match_counts *counts) {
    CLEANUP(matcher_deinit) struct matcher matcher;
    matcher_init(&matcher, (struct walk){result, options, visitor});
    CLEANUP(progress_end) struct progress progress = progress_begin("Matching messages");
    uint64_t done = 0, total = result_number(result, FACT_TRACE_EVENTS);
    for (struct merged_event merged;
         trace_merge_next(&matcher.merge, &merged) && step(&matcher, &merged);)
        if (++done % EVENTS_PER_PROGRESS == 0)
            progress_update(&progress, done, MAX(done, total));
    TRY(trace_merge_check(&matcher.merge));
    if (!matcher.merge.heap.count)
        messages_finish(&matcher.messages);
    if (counts)
        *counts = matcher.walk.counts;
    return NULL;
}

char *trace_match_caveat(const struct trace_match_counts *counts) {
    const struct {
        uint64_t count;
        const char *what;
    } lacks[] = {
        {counts->unreceived, "Messages that were not seen to be received"},
        {counts->unsent, "Messages that were not seen to be sent"},
        {counts->unanswered, "Receives that were posted and got nothing"},
        {counts->partial_collectives, "Collectives of which some members' calls are missing"},
        {counts->doubtful, "Matches that may be wrong, since they follow a pause or lost events"},
        {counts->reversed, "Messages that seem to arrive before they were sent"},
    };
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(lacks); i++)
        if (lacks[i].count)
            buffer_format(&text, "%s%s: %" PRIu64 ".", text.size ? " " : "", lacks[i].what,
                          lacks[i].count);
    return text.size ? buffer_text(&text) : NULL;
}
