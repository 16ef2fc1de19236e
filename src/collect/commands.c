#include "collect/commands.h"

#include "base/clock.h"
#include "collect/control.h"

static const char *state_of(const struct collector *collector) {
    if (collector->at_data_limit)
        return "at its data limit";
    return collector->recorder.paused ? "paused" : "recording";
}

static void reply_with_status(struct collector *collector, const struct control_request *request) {
    struct journal_totals totals = collector_totals(collector);
    control_reply(collector->listener, request, true,
                  "%s: process %d, %.3f s elapsed, %.3f s of it paused, %.3f s of CPU time "
                  "recorded, %.2f MB",
                  state_of(collector), collector->target.pid, clock_to_s(totals.time_ns),
                  clock_to_s(totals.paused_ns), clock_to_s(totals.cpu_ns),
                  (double)journal_writer_size(collector->recorder.journal) / 1e6);
}

static void carry_out(struct collector *collector, const struct control_request *request) {
    const char *outcome = NULL;
    bool was_paused = collector->recorder.paused;
    collector_drain(collector);
    if (collector->at_data_limit && request->verb != CONTROL_STATUS &&
        request->verb != CONTROL_STOP) {
        control_reply(collector->listener, request, false,
                      "recording has stopped at the data limit; collect again with a higher "
                      "--data-limit");
        return;
    }
    switch (request->verb) {
    case CONTROL_PAUSE:
        collector_set_paused(collector, true);
        outcome = was_paused ? "already paused" : "paused";
        break;
    case CONTROL_RESUME:
        collector_set_paused(collector, false);
        outcome = was_paused ? "resumed" : "already recording";
        break;
    case CONTROL_MARK:
        collector_mark(collector, MARK_PLAIN, request->label);
        collector_flush(collector, false);
        outcome = "marked";
        break;
    case CONTROL_STOP:
        /* Flushed before the answer, so that a report that follows at once has everything. */
        collector->stopped = true;
        collector_flush(collector, false);
        outcome = "stopped";
        break;
    default:
        reply_with_status(collector, request);
        return;
    }
    control_reply(collector->listener, request, true, "%s at %.3f s", outcome,
                  clock_to_s(collector->elapsed_ns));
}

void commands_serve(struct collector *collector) {
    struct control_request request;
    while (!collector->stopped && control_receive(collector->listener, &request))
        carry_out(collector, &request);
}
