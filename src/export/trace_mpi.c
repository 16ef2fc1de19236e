#include "export/trace_mpi.h"

#include "analysis/mpi_totals.h"
#include "analysis/waits.h"
#include "trace/match.h"

#include <inttypes.h>

struct flow_writer {
    const struct profile *profile;
    struct trace_tracks *tracks;
    uint64_t flow_count;
};

static bool is_selected(const struct flow_writer *writer, const struct trace_call *call) {
    return call->thread && !ferror(writer->tracks->events->out) &&
           mpi_call_is_selected(writer->profile, call);
}

static void write_call(void *context, const struct trace_call *call,
                       const struct trace_event *event) {
    struct flow_writer *writer = context;
    const struct result *result = writer->profile->result;
    struct trace_events *events = writer->tracks->events;
    if (event->continues || !is_selected(writer, call))
        return;
    struct slice slice = {call->thread, LAYER_MPI, 0, call->begin_ns, call->end_ns};
    struct trace_track track = trace_tracks_place(writer->tracks, &slice);
    trace_event_open(events, "X", "mpi", result->objects.items[call->function].name, track);
    trace_event_time(events, "ts", slice.begin_ns);
    trace_event_time(events, "dur", slice.end_ns - slice.begin_ns);
    trace_event_text(events, "function",
                     waits_function(result, profile_own_frame(writer->profile, call->stack).site));
    if (!call->shared && event->bytes)
        trace_event_number(events, "bytes", event->bytes);
    trace_event_close(events);
}

static void write_flow_end(struct flow_writer *writer, const struct trace_message *message,
                           const struct trace_call *call, bool arrives) {
    struct trace_events *events = writer->tracks->events;
    struct trace_track track = trace_tracks_find(writer->tracks, call->thread, LAYER_MPI);
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, writer->flow_count);
    trace_event_open(events, arrives ? "f" : "s", "message", "Message", track);
    trace_event_field(events, "id", id);
    /* A viewer ties it to the slice that is open at that time. */
    trace_event_time(events, "ts",
                     arrives && call->end_ns > call->begin_ns ? call->end_ns - 1 : call->begin_ns);
    if (arrives) {
        trace_event_field(events, "bp", "e");
    } else {
        trace_event_number(events, "bytes", message->bytes);
        trace_event_number(events, "tag", message->tag);
    }
    trace_event_close(events);
}

static void write_message(void *context, const struct trace_message *message) {
    struct flow_writer *writer = context;
    if (!is_selected(writer, &message->send->start) ||
        !is_selected(writer, &message->receive->finish))
        return;
    writer->flow_count++;
    write_flow_end(writer, message, &message->send->start, false);
    write_flow_end(writer, message, &message->receive->finish, true);
}

struct error *trace_mpi_write(const struct profile *profile, struct trace_tracks *tracks) {
    struct flow_writer writer = {profile, tracks};
    const struct selection *selection = profile->selection;
    return trace_match(profile->result,
                       &(struct trace_match_options){selection->from_ns, selection->to_ns},
                       &(struct trace_visitor){&writer, write_call, write_message}, NULL);
}
