/* One rank's events. Its threads are read side by side, since one may complete a request that
 * another started. */
#include "analysis/mpi_totals.h"
#include "export/otf2_archive.h"
#include "store/trace_block.h"

#define CALLS_BETWEEN_CHECKS 4096

/* A message or collective, in the terms of its communicator. */
struct operation {
    uint64_t bytes;
    OTF2_CommRef communicator;
    uint32_t peer;
    OTF2_CollectiveOp collective;
    enum trace_kind kind;
};

struct lane {
    struct trace_cursor cursor;
    struct trace_event next;
    bool has_next;
    OTF2_EvtWriter *writer;
    OTF2_RegionRef program;
    uint64_t time_ns; /* which never goes back */
};

struct rank_writer {
    struct otf2_archive *archive;
    uint32_t rank;
    VECTOR(struct lane) lanes;
    VECTOR(struct trace_event) call;
    struct map requests; /* that are open: an index into `started`, plus 1 */
    VECTOR(struct operation) started;
    u32_vector spare; /* values of `requests` to use again */
};

static void rank_writer_deinit(struct rank_writer *writer) {
    VECTOR_FOR_EACH (lane, &writer->lanes)
        trace_cursor_deinit(&lane->cursor);
    vector_deinit(&writer->lanes);
    vector_deinit(&writer->call);
    map_deinit(&writer->requests);
    vector_deinit(&writer->started);
    vector_deinit(&writer->spare);
}

static void open_request(struct rank_writer *writer, uint32_t request, struct operation operation) {
    if (!writer->spare.count) {
        vector_push(&writer->started, operation);
        vector_push(&writer->spare, (uint32_t)writer->started.count);
    }
    uint32_t id = writer->spare.items[--writer->spare.count];
    writer->started.items[id - 1] = operation;
    map_set(&writer->requests, request, id);
}

/* NULL if its start was not written. */
static const struct operation *close_request(struct rank_writer *writer, uint32_t request) {
    uint32_t id = map_get(&writer->requests, request);
    if (!id)
        return NULL;
    map_remove(&writer->requests, request);
    vector_push(&writer->spare, id);
    return &writer->started.items[id - 1];
}

static OTF2_CollectiveOp collective_of(struct otf2_archive *archive,
                                       const struct trace_event *event) {
    static const OTF2_CollectiveOp usual[TRACE_KIND_COUNT] = {
        [TRACE_BARRIER] = OTF2_COLLECTIVE_OP_BARRIER,
        [TRACE_ALL_TO_ALL] = OTF2_COLLECTIVE_OP_ALLTOALL,
        [TRACE_ONE_TO_ALL] = OTF2_COLLECTIVE_OP_BCAST,
        [TRACE_ALL_TO_ONE] = OTF2_COLLECTIVE_OP_REDUCE,
        [TRACE_OTHER_COLLECTIVE] = OTF2_NO_OPERATION,
    };
    if (event->kind < TRACE_BARRIER)
        return OTF2_NO_OPERATION;
    OTF2_CollectiveOp named = otf2_definitions_function(archive, event)->operation;
    return named == OTF2_NO_OPERATION ? usual[event->kind] : named;
}

static bool translate(const struct rank_writer *writer, const struct trace_event *event,
                      struct operation *operation) {
    struct otf2_archive *archive = writer->archive;
    const struct otf2_meaning *meaning =
        otf2_definitions_communicator(archive, event->communicator);
    if (!meaning)
        return false;
    uint32_t place = map_get(&archive->places, map_pair(meaning->peer_group, event->peer));
    *operation = (struct operation){event->bytes, meaning->communicator - 1, place - 1,
                                    collective_of(archive, event), event->kind};
    if (place || event->kind < TRACE_BARRIER)
        return place;
    bool has_root = event->kind == TRACE_ONE_TO_ALL || event->kind == TRACE_ALL_TO_ONE;
    if (!has_root)
        operation->peer = OTF2_COLLECTIVE_ROOT_NONE;
    else
        operation->peer = event->peer == writer->rank ? OTF2_COLLECTIVE_ROOT_SELF
                                                      : OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    return !has_root || meaning->peer_group != meaning->local_group;
}

static void write_beginning(struct rank_writer *writer, const struct lane *lane,
                            const struct trace_event *event) {
    struct operation operation = {.kind = event->kind};
    bool is_collective = collective_of(writer->archive, event) != OTF2_NO_OPERATION;
    if (event->kind == TRACE_POST_RECEIVE) {
        otf2.EvtWriter_MpiIrecvRequest(lane->writer, NULL, lane->time_ns, event->request);
    } else if (event->kind != TRACE_SEND && !is_collective) {
        return;
    } else if (!translate(writer, event, &operation)) {
        writer->archive->omitted++;
        return;
    } else if (is_collective && event->request) {
        otf2.EvtWriter_NonBlockingCollectiveRequest(lane->writer, NULL, lane->time_ns,
                                                    event->request);
    } else if (is_collective) {
        otf2.EvtWriter_MpiCollectiveBegin(lane->writer, NULL, lane->time_ns);
    } else if (event->request) {
        otf2.EvtWriter_MpiIsend(lane->writer, NULL, lane->time_ns, operation.peer,
                                operation.communicator, event->tag, event->bytes, event->request);
    } else {
        otf2.EvtWriter_MpiSend(lane->writer, NULL, lane->time_ns, operation.peer,
                               operation.communicator, event->tag, event->bytes);
    }
    if (event->request)
        open_request(writer, event->request, operation);
}

static void write_receive(struct rank_writer *writer, const struct lane *lane,
                          const struct trace_event *event) {
    bool was_posted = close_request(writer, event->request);
    struct operation operation;
    if (!translate(writer, event, &operation))
        writer->archive->omitted++;
    else if (was_posted)
        otf2.EvtWriter_MpiIrecv(lane->writer, NULL, lane->time_ns, operation.peer,
                                operation.communicator, event->tag, event->bytes, event->request);
    else
        otf2.EvtWriter_MpiRecv(lane->writer, NULL, lane->time_ns, operation.peer,
                               operation.communicator, event->tag, event->bytes);
}

static void write_completion(struct rank_writer *writer, const struct lane *lane,
                             const struct trace_event *event) {
    const struct operation *started = close_request(writer, event->request);
    if (!started)
        return;
    if (event->kind == TRACE_CANCELLED)
        otf2.EvtWriter_MpiRequestCancelled(lane->writer, NULL, lane->time_ns, event->request);
    else if (started->kind == TRACE_SEND)
        otf2.EvtWriter_MpiIsendComplete(lane->writer, NULL, lane->time_ns, event->request);
    else if (started->kind >= TRACE_BARRIER)
        otf2.EvtWriter_NonBlockingCollectiveComplete(
            lane->writer, NULL, lane->time_ns, started->collective, started->communicator,
            started->peer, started->bytes, 0, event->request);
}

static void write_ending(struct rank_writer *writer, const struct lane *lane,
                         const struct trace_event *event) {
    struct operation operation;
    if (event->kind == TRACE_RECEIVE)
        write_receive(writer, lane, event);
    else if (event->kind == TRACE_COMPLETE || event->kind == TRACE_CANCELLED)
        write_completion(writer, lane, event);
    else if (!event->request && collective_of(writer->archive, event) != OTF2_NO_OPERATION &&
             translate(writer, event, &operation))
        otf2.EvtWriter_MpiCollectiveEnd(lane->writer, NULL, lane->time_ns, operation.collective,
                                        operation.communicator, operation.peer, operation.bytes, 0);
}

static void write_call(struct rank_writer *writer, struct lane *lane) {
    writer->call.count = 0;
    do {
        vector_push(&writer->call, lane->next);
        lane->has_next = trace_cursor_next(&lane->cursor, &lane->next);
    } while (lane->has_next && lane->next.continues);
    const struct trace_event *first = writer->call.items;
    const struct profile *profile = writer->archive->profile;
    if (profile->selection->to_ns && first->begin_ns >= profile->selection->to_ns)
        lane->has_next = false;
    struct trace_call call = {first->begin_ns, first->end_ns, lane->cursor.thread,
                              writer->rank,    first->stack,  first->function};
    if (!mpi_call_is_selected(profile, &call))
        return;
    OTF2_RegionRef region = otf2_definitions_function(writer->archive, first)->region - 1;
    lane->time_ns = MAX(lane->time_ns, first->begin_ns);
    otf2.EvtWriter_Enter(lane->writer, NULL, lane->time_ns, region);
    VECTOR_FOR_EACH (event, &writer->call)
        write_beginning(writer, lane, event);
    lane->time_ns = MAX(lane->time_ns, first->end_ns);
    VECTOR_FOR_EACH (event, &writer->call)
        write_ending(writer, lane, event);
    otf2.EvtWriter_Leave(lane->writer, NULL, lane->time_ns, region);
}

static uint64_t location_id(const struct rank_writer *writer, size_t lane) {
    return map_pair((uint32_t)lane, writer->rank);
}

/* The time outside MPI is a region with the name of the program. */
static void open_lane(struct rank_writer *writer, uint32_t thread) {
    struct otf2_archive *archive = writer->archive;
    const struct result *result = archive->profile->result;
    const struct result_thread *row = &result->threads.items[thread];
    uint64_t from_ns = archive->profile->selection->from_ns;
    struct lane fresh = {
        .writer =
            otf2.Archive_GetEvtWriter(archive->handle, location_id(writer, writer->lanes.count)),
        .time_ns = MAX(row->begin_ns, from_ns),
    };
    vector_push(&writer->lanes, fresh);
    if (!thread)
        return;
    struct lane *lane = vector_last(&writer->lanes);
    trace_cursor_init(&lane->cursor, result, thread, from_ns);
    lane->has_next = trace_cursor_next(&lane->cursor, &lane->next);
    if (lane->has_next)
        lane->time_ns = MIN(lane->time_ns, MAX(lane->next.begin_ns, from_ns));
    lane->program = otf2_definitions_program(archive, result->processes.items[row->process].name);
    otf2.EvtWriter_Enter(lane->writer, NULL, lane->time_ns, lane->program);
}

static void close_lane(struct rank_writer *writer, size_t index) {
    struct otf2_archive *archive = writer->archive;
    struct lane *lane = &writer->lanes.items[index];
    struct otf2_location location = {location_id(writer, index), .thread = lane->cursor.thread};
    if (location.thread) {
        uint64_t end_ns = archive->profile->result->threads.items[location.thread].end_ns;
        uint64_t to_ns = archive->profile->selection->to_ns;
        lane->time_ns = MAX(lane->time_ns, to_ns ? MIN(end_ns, to_ns) : end_ns);
        archive->last_ns = MAX(archive->last_ns, lane->time_ns);
        otf2.EvtWriter_Leave(lane->writer, NULL, lane->time_ns, lane->program);
    }
    otf2.EvtWriter_GetNumberOfEvents(lane->writer, &location.event_count);
    otf2.Archive_CloseEvtWriter(archive->handle, lane->writer);
    vector_push(&archive->locations, location);
}

static struct lane *earliest_lane(const struct rank_writer *writer) {
    struct lane *earliest = NULL;
    VECTOR_FOR_EACH (lane, &writer->lanes)
        if (lane->has_next && (!earliest || lane->next.end_ns < earliest->next.end_ns))
            earliest = lane;
    return earliest;
}

struct error *otf2_events_write(struct otf2_archive *archive, uint32_t rank,
                                const uint32_t *threads, size_t thread_count) {
    CLEANUP(rank_writer_deinit) struct rank_writer writer = {archive, rank};
    for (size_t i = 0; i < MAX(thread_count, 1); i++)
        open_lane(&writer, thread_count ? threads[i] : 0);
    struct lane *lane;
    for (size_t calls = 1; !archive->failure && (lane = earliest_lane(&writer)); calls++)
        if (calls % CALLS_BETWEEN_CHECKS || !otf2_archive_must_stop(archive))
            write_call(&writer, lane);
    for (size_t i = 0; i < writer.lanes.count && !archive->failure; i++) {
        TRY(trace_cursor_check(&writer.lanes.items[i].cursor));
        close_lane(&writer, i);
    }
    return NULL;
}
