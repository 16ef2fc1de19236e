/* Writes Chrome's trace event format, one event to a line. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

/* Set `out`, and zero the rest. */
struct trace_events {
    FILE *out;
    struct buffer line, printable;
    size_t count;
    bool has_arguments; /* the current event */
};

struct trace_track {
    uint32_t pid, tid;
};

void trace_events_begin(struct trace_events *events);
/* Closes the document, and releases the writer. */
void trace_events_end(struct trace_events *events);

/* An event is opened, gets its fields and then its arguments, and is closed. */
void trace_event_open(struct trace_events *events, const char *phase, const char *category,
                      const char *name, struct trace_track track);
void trace_event_time(struct trace_events *events, const char *field, uint64_t time_ns);
void trace_event_field(struct trace_events *events, const char *field, const char *text);
/* An empty text is left out. */
void trace_event_text(struct trace_events *events, const char *argument, const char *text);
void trace_event_number(struct trace_events *events, const char *argument, uint64_t number);
/* Left out unless it is finite, since JSON has no other numbers. */
void trace_event_real(struct trace_events *events, const char *argument, double real);
void trace_event_close(struct trace_events *events);
