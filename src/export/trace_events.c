#include "export/trace_events.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>

static void append_string(struct trace_events *events, const char *text) {
    events->printable.size = 0;
    text_append_printable(&events->printable, text);
    text_append_json(&events->line, buffer_text(&events->printable));
}

static void append_key(struct trace_events *events, const char *before, const char *key) {
    buffer_append_text(&events->line, before);
    text_append_json(&events->line, key);
    buffer_append_text(&events->line, ":");
}

static void append_argument(struct trace_events *events, const char *argument) {
    append_key(events, events->has_arguments ? "," : ",\"args\":{", argument);
    events->has_arguments = true;
}

void trace_events_begin(struct trace_events *events) {
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", events->out);
}

void trace_events_end(struct trace_events *events) {
    fputs("\n]}\n", events->out);
    buffer_deinit(&events->line);
    buffer_deinit(&events->printable);
}

void trace_event_open(struct trace_events *events, const char *phase, const char *category,
                      const char *name, struct trace_track track) {
    events->line.size = 0;
    events->has_arguments = false;
    append_key(events, events->count++ ? ",\n{" : "\n{", "ph");
    append_string(events, phase);
    trace_event_field(events, "cat", category);
    trace_event_field(events, "name", name);
    append_key(events, ",", "pid");
    text_append_digits(&events->line, track.pid, 10, 1);
    append_key(events, ",", "tid");
    text_append_digits(&events->line, track.tid, 10, 1);
}

void trace_event_time(struct trace_events *events, const char *field, uint64_t time_ns) {
    append_key(events, ",", field);
    text_append_digits(&events->line, time_ns / NS_PER_US, 10, 1);
    if (time_ns % NS_PER_US) {
        buffer_append_text(&events->line, ".");
        text_append_digits(&events->line, time_ns % NS_PER_US, 10, 3);
    }
}

void trace_event_field(struct trace_events *events, const char *field, const char *text) {
    append_key(events, ",", field);
    append_string(events, text);
}

void trace_event_text(struct trace_events *events, const char *argument, const char *text) {
    if (!*text)
        return;
    append_argument(events, argument);
    append_string(events, text);
}

void trace_event_number(struct trace_events *events, const char *argument, uint64_t number) {
    append_argument(events, argument);
    text_append_digits(&events->line, number, 10, 1);
}

void trace_event_real(struct trace_events *events, const char *argument, double real) {
    if (!isfinite(real))
        return;
    append_argument(events, argument);
    buffer_format(&events->line, "%.15g", real);
}

void trace_event_close(struct trace_events *events) {
    buffer_append_text(&events->line, events->has_arguments ? "}}" : "}");
    fwrite(events->line.bytes, 1, events->line.size, events->out);
}
