#include "export/trace_json.h"

#include "base/clock.h"
#include "base/notice.h"
#include "export/trace_mpi.h"
#include "profile/ordered_scan.h"

struct trace {
    const struct profile *profile;
    const struct result *result;
    struct trace_events events;
    struct trace_tracks tracks;
    struct trace_track global;
    uint64_t from_ns, to_ns;
    uint32_t *task_depths, *region_depths;
    /* By thread: a span that the next row may continue. */
    struct timed_row *pending;
    void (*write_span)(struct trace *trace, const struct timed_row *row);
    struct sample concurrency; /* as it was last written */
};

static void trace_deinit(struct trace *trace) {
    trace_events_end(&trace->events);
    trace_tracks_deinit(&trace->tracks);
    free(trace->task_depths);
    free(trace->region_depths);
    free(trace->pending);
}

static void open_slice(struct trace *trace, const struct timed_row *row, enum trace_layer layer,
                       uint32_t depth, const char *name) {
    static const char *const categories[LAYER_COUNT] = {"state",  "wait",  "mpi",
                                                        "region", "frame", "task"};
    struct slice slice = {row->sample.thread, layer, depth, row->sample.time_ns,
                          row->sample.time_ns + row->duration_ns};
    struct trace_track track = trace_tracks_place(&trace->tracks, &slice);
    trace_event_open(&trace->events, "X", categories[layer], name, track);
    trace_event_time(&trace->events, "ts", slice.begin_ns);
    trace_event_time(&trace->events, "dur", slice.end_ns - slice.begin_ns);
}

static void write_state(struct trace *trace, const struct timed_row *row) {
    static const char *const names[STATE_COUNT] = {"Running", "Spinning", "Preempted", "Waiting"};
    static const char *const colors[STATE_COUNT] = {"thread_state_running", "terrible",
                                                    "thread_state_runnable", "grey"};
    if (row->sample.value >= STATE_COUNT)
        return;
    open_slice(trace, row, LAYER_STATES, 0, names[row->sample.value]);
    trace_event_field(&trace->events, "cname", colors[row->sample.value]);
    trace_event_close(&trace->events);
}

static const char *own_function_name(const struct trace *trace, uint32_t stack) {
    uint32_t site = profile_own_frame(trace->profile, stack).site;
    return trace->result->functions.items[trace->result->sites.items[site].function].name;
}

static void write_wait(struct trace *trace, const struct timed_row *row) {
    const struct result_object *object = &trace->result->objects.items[row->sample.object];
    open_slice(trace, row, LAYER_WAITS, 0, object->name);
    trace_event_text(&trace->events, "kind", object->kind);
    trace_event_text(&trace->events, "function", own_function_name(trace, row->sample.stack));
    trace_event_text(&trace->events, "holder", own_function_name(trace, row->sample.holder));
    trace_event_number(&trace->events, "waits", row->sample.count);
    trace_event_close(&trace->events);
}

/* A region's row has the region around it as its object. */
static bool write_region(const struct timed_row *row, void *context) {
    struct trace *trace = context;
    const struct sample *sample = &row->sample;
    uint32_t depth = sample->object ? trace->region_depths[sample->object] + 1 : 0;
    trace->region_depths[sample->region] = depth;
    open_slice(trace, row, LAYER_REGIONS, depth, trace->result->objects.items[sample->region].name);
    if (sample->value) {
        trace_event_number(&trace->events, "instances", sample->count);
        trace_event_number(&trace->events, "threads", sample->value);
    }
    trace_event_close(&trace->events);
    return !ferror(trace->events.out);
}

static bool write_run(const struct timed_row *row, void *context) {
    struct trace *trace = context;
    const struct sample *run = &row->sample;
    if (run->task) {
        open_slice(trace, row, LAYER_TASKS, trace->task_depths[run->task],
                   trace->result->tasks.items[run->task].name);
    } else {
        char name[32];
        snprintf(name, sizeof name, "Frame %u", run->frame);
        open_slice(trace, row, LAYER_FRAMES, 0, name);
    }
    if (run->frame)
        trace_event_number(&trace->events, "frame", run->frame);
    trace_event_close(&trace->events);
    return !ferror(trace->events.out);
}

/* A long span is stored in pieces. */
static bool continues(const struct timed_row *span, const struct sample *row) {
    const struct sample *first = &span->sample;
    return span->duration_ns && !row->count && first->value == row->value &&
           first->object == row->object && first->stack == row->stack &&
           first->holder == row->holder &&
           row->time_ns <= first->time_ns + span->duration_ns + NS_PER_US;
}

static bool join_span(const struct timed_row *row, void *context) {
    struct trace *trace = context;
    struct timed_row *pending = &trace->pending[row->sample.thread];
    if (continues(pending, &row->sample)) {
        pending->duration_ns += row->duration_ns;
        return true;
    }
    if (pending->duration_ns)
        trace->write_span(trace, pending);
    *pending = *row;
    return !ferror(trace->events.out);
}

static bool write_concurrency(const struct timed_row *row, void *context) {
    struct trace *trace = context;
    const struct sample *sample = &row->sample;
    struct sample *last = &trace->concurrency;
    uint64_t time_ns = MAX(sample->time_ns, last->time_ns + last->weight_ns);
    bool changed = !last->weight_ns || sample->value != last->value || sample->count != last->count;
    *last = *sample;
    last->time_ns = time_ns;
    if (changed) {
        trace_event_open(&trace->events, "C", "concurrency", "Threads", trace->global);
        trace_event_time(&trace->events, "ts", time_ns);
        trace_event_number(&trace->events, "at work", sample->value);
        trace_event_number(&trace->events, "preempted", sample->count);
        trace_event_close(&trace->events);
    }
    return !ferror(trace->events.out);
}

static struct error *write_series(struct trace *trace, enum series series,
                                  timed_row_visitor *visit) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(trace->profile, series, SCAN_ALL_COLUMNS);
    return ordered_scan_visit(&scan, visit, trace);
}

static struct error *write_spans(struct trace *trace, enum series series,
                                 void (*write)(struct trace *trace, const struct timed_row *row)) {
    trace->write_span = write;
    TRY(write_series(trace, series, join_span));
    for (size_t thread = 0; thread < trace->result->threads.count; thread++) {
        if (trace->pending[thread].duration_ns)
            write(trace, &trace->pending[thread]);
        trace->pending[thread].duration_ns = 0;
    }
    return NULL;
}

static struct error *write_runs(struct trace *trace) {
    const struct result *result = trace->result;
    trace->task_depths = memory_allocate(result->tasks.count, sizeof(uint32_t));
    for (size_t task = 1; task < result->tasks.count; task++)
        trace->task_depths[task] = trace->task_depths[result->tasks.items[task].parent] + 1;
    CLEANUP(scan_end) struct scan scan = scan_begin_runs(trace->profile, SCAN_ALL_COLUMNS);
    return ordered_scan_visit(&scan, write_run, trace);
}

static bool is_selected(const struct trace *trace, uint64_t time_ns) {
    return time_ns >= trace->from_ns && time_ns < trace->to_ns;
}

static void write_pause(struct trace *trace, uint64_t begin_ns, uint64_t end_ns) {
    begin_ns = MAX(begin_ns, trace->from_ns);
    end_ns = MIN(end_ns, trace->to_ns);
    if (begin_ns >= end_ns)
        return;
    trace_event_open(&trace->events, "X", "pause", "Paused", trace->global);
    trace_event_time(&trace->events, "ts", begin_ns);
    trace_event_time(&trace->events, "dur", end_ns - begin_ns);
    trace_event_close(&trace->events);
}

static void write_marks(struct trace *trace) {
    uint64_t paused_since_ns = UINT64_MAX;
    for (size_t id = 1; id < trace->result->marks.count; id++) {
        const struct result_mark *mark = &trace->result->marks.items[id];
        if (mark->kind == MARK_PAUSE) {
            paused_since_ns = MIN(paused_since_ns, mark->time_ns);
        } else if (mark->kind == MARK_RESUME) {
            write_pause(trace, paused_since_ns, mark->time_ns);
            paused_since_ns = UINT64_MAX;
        } else if (is_selected(trace, mark->time_ns)) {
            trace_event_open(&trace->events, "i", "mark", *mark->label ? mark->label : "Mark",
                             trace->global);
            trace_event_time(&trace->events, "ts", mark->time_ns);
            trace_event_field(&trace->events, "s", "g");
            trace_event_close(&trace->events);
        }
    }
    write_pause(trace, paused_since_ns, result_number(trace->result, FACT_ELAPSED_NS));
}

static void write_counters(struct trace *trace) {
    for (size_t id = 1; id < trace->result->counters.count; id++) {
        const struct result_counter *counter = &trace->result->counters.items[id];
        if (!is_selected(trace, counter->time_ns))
            continue;
        trace_event_open(&trace->events, "C", "counter", counter->name, trace->global);
        trace_event_time(&trace->events, "ts", counter->time_ns);
        trace_event_real(&trace->events, "value", real_from_bits(counter->last));
        trace_event_close(&trace->events);
    }
}

struct error *trace_json_write(struct profile *profile, FILE *out) {
    const struct result *result = profile->result;
    const struct selection *selection = profile->selection;
    CLEANUP(trace_deinit)
    struct trace trace = {
        .profile = profile,
        .result = result,
        .events = {out},
        .tracks = {result, &trace.events},
        .from_ns = selection->from_ns,
        .to_ns = selection->to_ns ? selection->to_ns : UINT64_MAX,
        .region_depths = memory_allocate(result->objects.count, sizeof(uint32_t)),
        .pending = memory_allocate(result->threads.count, sizeof(struct timed_row)),
    };
    trace_events_begin(&trace.events);
    trace.global = trace_tracks_add_global(&trace.tracks, "Recording");
    write_marks(&trace);
    write_counters(&trace);
    TRY(write_series(&trace, SERIES_CONCURRENCY, write_concurrency));
    TRY(write_spans(&trace, SERIES_STATES, write_state));
    TRY(write_spans(&trace, SERIES_WAITS, write_wait));
    TRY(write_series(&trace, SERIES_REGIONS, write_region));
    TRY(write_runs(&trace));
    TRY(trace_mpi_write(profile, &trace.tracks));
    if (!trace.tracks.tracks.count)
        notice("%s", selection_is_partial(selection)
                         ? "no states, waits, regions, tasks or frames match the filters"
                         : "this result has no states, waits, regions, tasks or frames to show; "
                           "'sonde collect threading' records them");
    return NULL;
}
