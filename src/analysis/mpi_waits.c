#include "analysis/mpi_waits.h"

#include "analysis/activity.h"
#include "analysis/mpi_totals.h"
#include "base/map.h"

struct wait {
    struct trace_call call;
    uint64_t until_ns; /* when the culprit came; 0 if there is no wait */
    uint32_t culprit_rank, culprit_thread;
    enum mpi_pattern pattern;
};

struct finder {
    const struct profile *profile;
    struct mpi_waits *waits;
    struct activity activity;
    VECTOR(struct wait) longest; /* by a call's `shared` number */
    /* These number what they are given from 1, and each builds on the one before. */
    struct map places;  /* by site and function of MPI */
    struct map waiters; /* by place, pattern and rank */
    struct map groups;  /* by waiter and culprit */
    struct map blames;  /* by group and the culprit's function */
    u64_vector blame_ns;
};

static void finder_deinit(struct finder *finder) {
    activity_deinit(&finder->activity);
    vector_deinit(&finder->longest);
    map_deinit(&finder->places);
    map_deinit(&finder->waiters);
    map_deinit(&finder->groups);
    map_deinit(&finder->blames);
    vector_deinit(&finder->blame_ns);
}

const char *mpi_pattern_name(enum mpi_pattern pattern) {
    static const char *const names[MPI_PATTERN_COUNT] = {
        "Late Sender", "Late Receiver",  "Wait at Barrier",
        "Wait at NxN", "Late Broadcast", "Early Reduce",
    };
    return names[pattern];
}

bool mpi_waits_apply(const struct result *result) {
    return result_number(result, FACT_TRACE_EVENTS);
}

static uint32_t find_group(struct finder *finder, const struct wait *wait) {
    const struct trace_call *call = &wait->call;
    uint32_t site = profile_own_frame(finder->profile, call->stack).site;
    uint32_t place = map_number(&finder->places,
                                map_pair(site, finder->profile->object_namesakes[call->function]));
    uint32_t waiter = map_number(&finder->waiters,
                                 map_pair(place * MPI_PATTERN_COUNT + wait->pattern, call->rank));
    uint32_t group = map_number(&finder->groups, map_pair(waiter, wait->culprit_rank)) - 1;
    if (group == finder->waits->groups.count)
        vector_push(
            &finder->waits->groups,
            (struct mpi_wait_group){
                .pattern = wait->pattern, call->rank, wait->culprit_rank, site, call->function});
    return group;
}

static uint64_t *blame_of(struct finder *finder, uint32_t group, uint32_t function) {
    uint32_t index = map_number(&finder->blames, map_pair(group, function)) - 1;
    if (index == finder->blame_ns.count)
        vector_push(&finder->blame_ns, 0);
    return &finder->blame_ns.items[index];
}

/* The sum of the function that leads is in the group alone, which spares most lookups. */
static void blame(struct finder *finder, uint32_t index, uint32_t thread, uint64_t begin_ns,
                  uint64_t end_ns) {
    struct mpi_wait_group *group = &finder->waits->groups.items[index];
    const struct activity_span *spans = NULL;
    size_t count = activity_find(&finder->activity, thread, begin_ns, end_ns, &spans);
    for (size_t i = 0; i < count; i++) {
        uint64_t sum_ns = MIN(end_ns, spans[i].end_ns) - MAX(begin_ns, spans[i].begin_ns);
        if (spans[i].function == group->culprit_function || !group->culprit_function_ns) {
            sum_ns += group->culprit_function_ns;
        } else {
            sum_ns = *blame_of(finder, index, spans[i].function) += sum_ns;
            if (sum_ns <= group->culprit_function_ns)
                continue;
            *blame_of(finder, index, group->culprit_function) = group->culprit_function_ns;
        }
        group->culprit_function = spans[i].function;
        group->culprit_function_ns = sum_ns;
    }
}

static void count_wait(struct finder *finder, const struct wait *wait) {
    const struct selection *selection = finder->profile->selection;
    uint64_t begin_ns = MAX(wait->call.begin_ns, selection->from_ns);
    uint64_t end_ns = MIN(wait->until_ns, selection->to_ns ? selection->to_ns : UINT64_MAX);
    if (begin_ns >= end_ns || !mpi_call_passes(finder->profile, &wait->call))
        return;
    struct mpi_waits *waits = finder->waits;
    uint32_t group = find_group(finder, wait);
    waits->groups.items[group].count += begin_ns == wait->call.begin_ns;
    waits->groups.items[group].wait_ns += end_ns - begin_ns;
    waits->pattern_ns[wait->pattern] += end_ns - begin_ns;
    waits->wait_ns += end_ns - begin_ns;
    blame(finder, group, wait->culprit_thread, begin_ns, end_ns);
}

/* A call waited for another if that began while it lasted. */
static void consider(struct finder *finder, enum mpi_pattern pattern, const struct trace_call *call,
                     const struct trace_call *culprit) {
    if (culprit->begin_ns <= call->begin_ns || culprit->begin_ns > call->end_ns)
        return;
    struct wait wait = {*call, culprit->begin_ns, culprit->rank, culprit->thread, pattern};
    if (!call->shared) {
        count_wait(finder, &wait);
        return;
    }
    if (call->shared >= finder->longest.count)
        vector_resize(&finder->longest, call->shared + 1);
    struct wait *longest = &finder->longest.items[call->shared];
    /* In an exchange, one call of the partner is both. */
    if (wait.until_ns > longest->until_ns ||
        (wait.until_ns == longest->until_ns && pattern < longest->pattern))
        *longest = wait;
}

static void release_call(void *context, uint32_t shared) {
    struct finder *finder = context;
    if (shared >= finder->longest.count)
        return;
    count_wait(finder, &finder->longest.items[shared]);
    finder->longest.items[shared].until_ns = 0;
}

static void take_message(void *context, const struct trace_message *message) {
    consider(context, MPI_PATTERN_LATE_SENDER,
             message->probe ? message->probe : &message->receive->finish, &message->send->start);
    consider(context, MPI_PATTERN_LATE_RECEIVER, &message->send->finish, &message->receive->start);
}

static void take_collective(void *context, const struct trace_collective *collective) {
    const struct trace_side *members = collective->members, *last = members, *root = NULL;
    for (uint32_t i = 0; i < collective->member_count; i++) {
        last = members[i].start.begin_ns > last->start.begin_ns ? &members[i] : last;
        root = members[i].start.rank == collective->root ? &members[i] : root;
    }
    if (collective->kind == TRACE_ALL_TO_ONE && root)
        consider(context, MPI_PATTERN_EARLY_REDUCE, &root->finish, &last->start);
    for (uint32_t i = 0; i < collective->member_count; i++) {
        if (collective->kind == TRACE_BARRIER)
            consider(context, MPI_PATTERN_BARRIER, &members[i].finish, &last->start);
        else if (collective->kind == TRACE_ALL_TO_ALL)
            consider(context, MPI_PATTERN_ALL_TO_ALL, &members[i].finish, &last->start);
        else if (collective->kind == TRACE_ONE_TO_ALL && root)
            consider(context, MPI_PATTERN_LATE_BROADCAST, &members[i].finish, &root->start);
    }
}

static int compare_groups(const void *left_group, const void *right_group) {
    const struct mpi_wait_group *left = left_group, *right = right_group;
    if (left->wait_ns != right->wait_ns)
        return COMPARE(right->wait_ns, left->wait_ns);
    if (left->rank != right->rank)
        return COMPARE(left->rank, right->rank);
    return COMPARE(map_pair(left->culprit_rank, left->site),
                   map_pair(right->culprit_rank, right->site));
}

struct error *mpi_waits_init(struct mpi_waits *waits, const struct profile *profile) {
    *waits = (struct mpi_waits){0};
    if (!mpi_waits_apply(profile->result))
        return NULL;
    CLEANUP(finder_deinit) struct finder finder = {profile, waits};
    TRY(activity_init(&finder.activity, profile));
    struct trace_match_options options = {profile->selection->from_ns, profile->selection->to_ns};
    struct trace_visitor visitor = {&finder, .message = take_message, .collective = take_collective,
                                    .release = release_call};
    TRY(trace_match(profile->result, &options, &visitor, &waits->counts));

    vector_sort(&waits->groups, compare_groups);
    return NULL;
}

void mpi_waits_deinit(struct mpi_waits *waits) {
    vector_deinit(&waits->groups);
}
