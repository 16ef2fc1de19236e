#include "trace/collectives.h"

#include "store/members.h"

#include <string.h>

struct instance {
    VECTOR(struct trace_side) members;
    struct trace_collective summary;
    uint32_t awaited;      /* members that may still come, and completions */
    uint32_t first_rank;   /* the index of the one that came first */
    uint64_t first_end_ns; /* when the first left it, of those that blocked */
};

struct communicator {
    VECTOR(struct instance) instances; /* in their order; the first `closed` are handed out */
    uint64_t first_sequence;
    size_t closed;
    uint32_t size, live_count;
    bool between_groups;
    bool is_doubtful; /* a member has had a gap */
};

struct membership {
    uint32_t communicator, rank;
    uint64_t sequence; /* of the next instance that it will join */
};

struct started {
    uint32_t communicator, member, request;
    uint64_t sequence;
};

struct participant {
    u32_vector memberships;
    VECTOR(struct started) started;
    struct map requests; /* indexes of `started`, plus one */
};

void collectives_init(struct collectives *collectives, struct walk *walk) {
    *collectives = (struct collectives){
        walk, .object_memberships = memory_allocate(walk->result->objects.count, sizeof(uint32_t)),
        .participants = memory_allocate(walk->ranks.count, sizeof(struct participant))};
}

void collectives_deinit(struct collectives *collectives) {
    VECTOR_FOR_EACH (communicator, &collectives->communicators) {
        VECTOR_FOR_EACH (instance, &communicator->instances)
            vector_deinit(&instance->members);
        vector_deinit(&communicator->instances);
    }
    for (size_t rank = 0; rank < collectives->walk->ranks.count; rank++) {
        vector_deinit(&collectives->participants[rank].memberships);
        vector_deinit(&collectives->participants[rank].started);
        map_deinit(&collectives->participants[rank].requests);
    }
    vector_deinit(&collectives->communicators);
    vector_deinit(&collectives->memberships);
    map_deinit(&collectives->communicator_ids);
    map_deinit(&collectives->membership_ids);
    free(collectives->object_memberships);
    free(collectives->participants);
}

/* Returns the membership plus one. A rank that is added late skips the open instances. */
static uint32_t add_member(struct collectives *collectives, uint32_t index, uint32_t rank) {
    uint32_t fresh = (uint32_t)collectives->memberships.count + 1;
    uint32_t id = map_intern(&collectives->membership_ids, map_pair(index, rank), fresh);
    if (id != fresh)
        return id;
    struct communicator *communicator = &collectives->communicators.items[index];
    const struct walk_rank *member = &collectives->walk->ranks.items[rank];
    communicator->live_count += member->open_lanes != 0;
    communicator->is_doubtful |= member->gap_end_ns != 0;
    vector_push(&collectives->memberships,
                (struct membership){index, rank,
                                    communicator->first_sequence + communicator->instances.count});
    vector_push(&collectives->participants[rank].memberships, id - 1);
    return id;
}

static void add_run(struct collectives *collectives, uint32_t index, uint32_t low, uint32_t high) {
    const struct walk *walk = collectives->walk;
    uint32_t rank = 0;
    for (uint32_t end = (uint32_t)walk->ranks.count; rank < end;) {
        uint32_t middle = rank + (end - rank) / 2;
        if (walk->ranks.items[middle].number < low)
            rank = middle + 1;
        else
            end = middle;
    }
    for (; rank < walk->ranks.count && walk->ranks.items[rank].number <= high; rank++)
        add_member(collectives, index, rank);
}

/* The size is part of the key, since one result may hold several jobs that ran in turn. */
static uint32_t find_communicator(struct collectives *collectives, uint32_t object) {
    const struct result_object *row = &collectives->walk->result->objects.items[object];
    const char *name = row->name ? row->name : "";
    uint32_t size = 0;
    struct members_run run;
    for (const char *text = name; members_next_run(&text, &run);)
        size += members_highest(run) - members_lowest(run) + 1;
    uint32_t fresh = (uint32_t)collectives->communicators.count + 1;
    uint64_t key = row->address + size * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t id = map_intern(&collectives->communicator_ids, key, fresh);
    if (id != fresh)
        return id - 1;
    vector_push(&collectives->communicators,
                (struct communicator){.size = size, .between_groups = strchr(name, '|') != NULL});
    for (const char *text = name; members_next_run(&text, &run);)
        add_run(collectives, id - 1, members_lowest(run), members_highest(run));
    return id - 1;
}

static struct membership *find_membership(struct collectives *collectives, uint32_t object,
                                          uint32_t rank) {
    uint32_t *id = &collectives->object_memberships[object];
    if (!*id || collectives->memberships.items[*id - 1].rank != rank)
        *id = add_member(collectives, find_communicator(collectives, object), rank);
    return &collectives->memberships.items[*id - 1];
}

static void hand_out(struct walk *walk, const struct communicator *communicator,
                     struct instance *instance) {
    uint64_t begin_ns = UINT64_MAX, end_ns = 0;
    VECTOR_FOR_EACH (member, &instance->members) {
        begin_ns = MIN(begin_ns, member->start.begin_ns);
        end_ns = MAX(end_ns, walk_side_end_ns(member));
    }
    struct trace_collective *summary = &instance->summary;
    summary->members = instance->members.items;
    summary->member_count = (uint32_t)instance->members.count;
    summary->absent_count = communicator->size - MIN(communicator->size, summary->member_count);
    summary->between_groups = communicator->between_groups;
    if (walk_overlaps(walk, begin_ns, end_ns)) {
        walk->counts.collectives++;
        walk->counts.partial_collectives += summary->absent_count != 0;
        walk->counts.doubtful += communicator->is_doubtful;
        if (walk->visitor->collective &&
            !(communicator->is_doubtful && walk->options->rough_shifts_ns))
            walk->visitor->collective(walk->visitor->context, summary);
    }
    VECTOR_FOR_EACH (member, &instance->members) {
        walk_drop(walk, &member->start);
        walk_drop(walk, &member->finish);
    }
    vector_deinit(&instance->members);
}

static bool has_begun(const struct communicator *communicator, uint64_t sequence) {
    return sequence - communicator->first_sequence < communicator->instances.count;
}

static struct instance *instance_at(const struct communicator *communicator, uint64_t sequence) {
    return &communicator->instances.items[sequence - communicator->first_sequence];
}

/* An instance waits for one thing less. This may move the instances. */
static void count_down(struct walk *walk, struct communicator *communicator,
                       struct instance *instance) {
    if (--instance->awaited)
        return;
    hand_out(walk, communicator, instance);
    struct instance *all = communicator->instances.items;
    size_t count = communicator->instances.count;
    while (communicator->closed < count && !all[communicator->closed].awaited)
        communicator->closed++;
    if (communicator->closed * 2 < count)
        return;
    communicator->instances.count -= communicator->closed;
    memmove(all, all + communicator->closed, communicator->instances.count * sizeof *all);
    communicator->first_sequence += communicator->closed;
    communicator->closed = 0;
}

/* After a gap: whether the event is not this rank's part in the instance. */
static bool was_missed(const struct walk *walk, const struct instance *instance, uint32_t rank,
                       const struct trace_event *event) {
    if (instance->summary.kind != event->kind)
        return true;
    if (instance->first_end_ns >= event->begin_ns)
        return false;
    return event->kind == TRACE_BARRIER || event->kind == TRACE_ALL_TO_ALL ||
           walk_gap_swallowed(&walk->ranks.items[rank], &walk->ranks.items[instance->first_rank],
                              instance->members.items[0].start.begin_ns);
}

void collectives_join(struct collectives *collectives, uint32_t rank, const struct trace_call *call,
                      const struct trace_event *event) {
    struct walk *walk = collectives->walk;
    struct membership *membership = find_membership(collectives, event->communicator, rank);
    struct communicator *communicator = &collectives->communicators.items[membership->communicator];
    for (; has_begun(communicator, membership->sequence); membership->sequence++) {
        struct instance *instance = instance_at(communicator, membership->sequence);
        communicator->is_doubtful |= instance->summary.kind != event->kind;
        if (!communicator->is_doubtful || !was_missed(walk, instance, rank, event))
            break;
        count_down(walk, communicator, instance);
    }
    if (!has_begun(communicator, membership->sequence))
        vector_push(&communicator->instances,
                    (struct instance){.summary = {event->kind, event->communicator, TRACE_ANY},
                                      communicator->live_count,
                                      rank,
                                      UINT64_MAX});
    struct instance *instance = instance_at(communicator, membership->sequence++);
    instance->summary.root = MIN(instance->summary.root, event->peer);
    instance->summary.bytes += event->bytes;
    vector_push(&instance->members, (struct trace_side){walk_hold(walk, call)});
    struct participant *participant = &collectives->participants[rank];
    if (event->request && !map_get(&participant->requests, event->request)) {
        vector_push(&participant->started,
                    (struct started){membership->communicator,
                                     (uint32_t)instance->members.count - 1, event->request,
                                     membership->sequence - 1});
        map_set(&participant->requests, event->request, (uint32_t)participant->started.count);
        return;
    }
    vector_last(&instance->members)->finish = walk_hold(walk, call);
    instance->first_end_ns = MIN(instance->first_end_ns, call->end_ns);
    count_down(walk, communicator, instance);
}

void collectives_complete(struct collectives *collectives, uint32_t rank,
                          const struct trace_call *call, uint32_t request) {
    struct participant *participant = &collectives->participants[rank];
    uint32_t id = map_get(&participant->requests, request);
    if (!id)
        return;
    struct started started = participant->started.items[id - 1];
    participant->started.items[id - 1] = participant->started.items[--participant->started.count];
    map_set(&participant->requests, participant->started.items[id - 1].request, id);
    map_remove(&participant->requests, request);
    struct communicator *communicator = &collectives->communicators.items[started.communicator];
    struct instance *instance = instance_at(communicator, started.sequence);
    if (call)
        instance->members.items[started.member].finish = walk_hold(collectives->walk, call);
    count_down(collectives->walk, communicator, instance);
}

void collectives_abandon(struct collectives *collectives, uint32_t rank) {
    struct participant *participant = &collectives->participants[rank];
    while (participant->started.count)
        collectives_complete(collectives, rank, NULL, vector_last(&participant->started)->request);
    bool is_gap = collectives->walk->ranks.items[rank].open_lanes;
    VECTOR_FOR_EACH (id, &participant->memberships) {
        struct membership *membership = &collectives->memberships.items[*id];
        struct communicator *communicator =
            &collectives->communicators.items[membership->communicator];
        communicator->is_doubtful |= is_gap;
        if (is_gap)
            continue;
        communicator->live_count--;
        while (has_begun(communicator, membership->sequence))
            count_down(collectives->walk, communicator,
                       instance_at(communicator, membership->sequence++));
    }
}
