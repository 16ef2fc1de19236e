#include "compat/trace_profiles.h"

#include "analysis/mpi_ranks.h"
#include "base/interner.h"
#include "base/notice.h"
#include "trace/match.h"

#include <string.h>

/* In place of the id of one of MPI's functions. */
#define ALL_OF_MPI 0
#define APPLICATION UINT32_MAX

struct group {
    const char *name;
    uint32_t size;
    uint64_t elapsed_ns, mpi_ns;
};

struct gatherer {
    struct trace_profiles *profiles;
    const struct profile *profile;
    uint64_t from_ns, to_ns;
    VECTOR(struct group) groups;
    struct map rank_groups;              /* an index, plus one */
    struct map rows[PROFILE_KIND_COUNT]; /* likewise, by group and the other */
};

static void gatherer_deinit(struct gatherer *gatherer) {
    vector_deinit(&gatherer->groups);
    map_deinit(&gatherer->rank_groups);
    for (size_t kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        map_deinit(&gatherer->rows[kind]);
}

static struct error *form_groups(struct gatherer *gatherer) {
    CLEANUP(mpi_ranks_deinit) struct mpi_ranks ranks = {0};
    TRY(mpi_ranks_init(&ranks, gatherer->profile));
    CLEANUP(interner_deinit) struct interner names = {0};
    VECTOR_FOR_EACH (rank, &ranks.ranks) {
        const char *name = gatherer->profiles->by_host
                               ? rank->host
                               : arena_format(&gatherer->profiles->arena, "P%u", rank->number);
        uint32_t index = interner_add(&names, name) - 1;
        if (index >= gatherer->groups.count)
            vector_push(&gatherer->groups, (struct group){name});
        gatherer->groups.items[index].size++;
        gatherer->groups.items[index].elapsed_ns += rank->elapsed_ns;
        map_set(&gatherer->rank_groups, rank->number, index + 1);
    }
    return NULL;
}

static struct trace_profile_row *find_row(struct gatherer *gatherer, enum trace_profile_kind kind,
                                          uint32_t group_id, uint32_t other_id, const char *other) {
    __auto_type rows = &gatherer->profiles->rows[kind];
    uint32_t fresh = (uint32_t)rows->count + 1;
    uint32_t id = map_intern(&gatherer->rows[kind], map_pair(group_id, other_id), fresh);
    const struct group *group = &gatherer->groups.items[group_id - 1];
    if (id == fresh)
        vector_push(rows, (struct trace_profile_row){group->name, other, group->size});
    return &rows->items[id - 1];
}

static void count(struct trace_profile_row *row, uint64_t time_ns, uint32_t site) {
    row->site = !row->count || row->site == site ? site : 0;
    row->least_ns = row->count ? MIN(row->least_ns, time_ns) : time_ns;
    row->most_ns = MAX(row->most_ns, time_ns);
    row->time_ns += time_ns;
    row->total_ns += time_ns;
    row->count++;
}

static bool begins_within(const struct gatherer *gatherer, const struct trace_call *call) {
    return call->begin_ns >= gatherer->from_ns && call->begin_ns < gatherer->to_ns;
}

/* NULL for a rank that is in no group. */
static struct trace_profile_row *row_of_call(struct gatherer *gatherer,
                                             enum trace_profile_kind kind,
                                             const struct trace_call *call) {
    uint32_t group = map_get(&gatherer->rank_groups, call->rank);
    uint32_t function = gatherer->profile->object_namesakes[call->function];
    if (!group)
        return NULL;
    if (kind == PROFILE_OF_FUNCTIONS && gatherer->profiles->mpi_as_one)
        return find_row(gatherer, kind, group, ALL_OF_MPI, "MPI");
    return find_row(gatherer, kind, group, function,
                    gatherer->profile->result->objects.items[function].name);
}

static void take_event(void *context, const struct trace_call *call,
                       const struct trace_event *event) {
    struct gatherer *gatherer = context;
    uint64_t begin_ns = MAX(call->begin_ns, gatherer->from_ns);
    uint64_t end_ns = MIN(call->end_ns, gatherer->to_ns);
    if (event->kind >= TRACE_BARRIER && begins_within(gatherer, call)) {
        struct trace_profile_row *row = row_of_call(gatherer, PROFILE_OF_COLLECTIVES, call);
        if (row)
            row->bytes += event->bytes;
    }
    if (event->continues || (begin_ns >= end_ns && !begins_within(gatherer, call)))
        return;
    struct trace_profile_row *row = row_of_call(gatherer, PROFILE_OF_FUNCTIONS, call);
    if (!row)
        return;
    count(row, end_ns - begin_ns, profile_own_frame(gatherer->profile, call->stack).site);
    gatherer->groups.items[map_get(&gatherer->rank_groups, call->rank) - 1].mpi_ns +=
        end_ns - begin_ns;
}

static uint64_t time_between(const struct trace_side *first, const struct trace_side *last) {
    uint64_t end_ns = MAX(last->start.end_ns, last->finish.end_ns);
    return end_ns - MIN(first->start.begin_ns, end_ns);
}

static void take_message(void *context, const struct trace_message *message) {
    struct gatherer *gatherer = context;
    uint32_t sender = map_get(&gatherer->rank_groups, message->send->start.rank);
    uint32_t receiver = map_get(&gatherer->rank_groups, message->receive->start.rank);
    if (!sender || !receiver || !begins_within(gatherer, &message->send->start))
        return;
    struct trace_profile_row *row = find_row(gatherer, PROFILE_OF_MESSAGES, sender, receiver,
                                             gatherer->groups.items[receiver - 1].name);
    count(row, time_between(message->send, message->receive), 0);
    row->bytes += message->bytes;
}

static void take_collective(void *context, const struct trace_collective *collective) {
    for (uint32_t i = 0; i < collective->member_count; i++) {
        const struct trace_side *member = &collective->members[i];
        struct trace_profile_row *row =
            begins_within(context, &member->start)
                ? row_of_call(context, PROFILE_OF_COLLECTIVES, &member->start)
                : NULL;
        if (row)
            count(row, time_between(member, member), 0);
    }
}

static void add_application(struct gatherer *gatherer) {
    for (uint32_t id = 1; id <= gatherer->groups.count; id++) {
        const struct group *group = &gatherer->groups.items[id - 1];
        if (!group->elapsed_ns)
            continue;
        struct trace_profile_row *row =
            find_row(gatherer, PROFILE_OF_FUNCTIONS, id, APPLICATION, "Application");
        row->count = group->size;
        row->total_ns = group->elapsed_ns;
        row->time_ns = group->elapsed_ns - MIN(group->mpi_ns, group->elapsed_ns);
    }
}

static int compare_rows(const void *left_row, const void *right_row) {
    const struct trace_profile_row *left = left_row, *right = right_row;
    int order = strverscmp(left->group, right->group);
    return order ? order : strverscmp(left->other, right->other);
}

struct error *trace_profiles_gather(struct trace_profiles *profiles,
                                    const struct profile *profile) {
    const struct selection *selection = profile->selection;
    CLEANUP(gatherer_deinit)
    struct gatherer gatherer = {profiles, profile, selection->from_ns,
                                selection->to_ns ? selection->to_ns : UINT64_MAX};
    TRY(form_groups(&gatherer));
    struct trace_match_options options = {selection->from_ns, selection->to_ns};
    struct trace_visitor visitor = {&gatherer, take_event, take_message, take_collective};
    struct trace_match_counts counts = {0};
    TRY(trace_match(profile->result, &options, &visitor, &counts));
    add_application(&gatherer);
    for (size_t kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        vector_sort(&profiles->rows[kind], compare_rows);
    AUTO_FREE char *caveat = trace_match_caveat(&counts);
    if (caveat)
        notice("warning: only messages with both ends in the trace are counted. %s", caveat);
    return NULL;
}

void trace_profiles_deinit(struct trace_profiles *profiles) {
    arena_deinit(&profiles->arena);
    for (size_t kind = 0; kind < PROFILE_KIND_COUNT; kind++)
        vector_deinit(&profiles->rows[kind]);
}
