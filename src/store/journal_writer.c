#include "store/journal_writer.h"

#include "base/clock.h"
#include "store/journal_pending.h"

void journal_write_fact(struct journal_writer *writer, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = memory_format_list(format, arguments);
    va_end(arguments);
    struct buffer *body = journal_empty_scratch(writer);
    buffer_put_string(body, key);
    buffer_put_string(body, value);
    journal_put_record(&writer->facts, RECORD_FACT, body);
    journal_put_record(&writer->records, RECORD_FACT, body);
}

void journal_write_note(struct journal_writer *writer, const char *text) {
    struct buffer *body = journal_empty_scratch(writer);
    buffer_put_string(body, text);
    journal_put_record(&writer->records, RECORD_NOTE, body);
}

void journal_write_mark(struct journal_writer *writer, const struct journal_mark *mark) {
    journal_put_mark(journal_empty_scratch(writer), mark);
    journal_put_record(&writer->records, RECORD_MARK, &writer->scratch);
}

static struct definition *redefine(definition_vector *definitions, uint32_t id) {
    if (id >= definitions->count)
        vector_resize(definitions, id + 1);
    definitions->items[id].encoded.size = 0;
    definitions->items[id].checkpoint = 0;
    return &definitions->items[id];
}

static inline void use_definition(struct journal_writer *writer, definition_vector *definitions,
                                  enum record_kind kind, uint32_t id) {
    struct definition *definition = id < definitions->count ? &definitions->items[id] : NULL;
    if (definition && definition->encoded.size && definition->checkpoint != writer->checkpoint) {
        definition->checkpoint = writer->checkpoint;
        use_definition(writer, definitions, kind, definition->parent);
        journal_put_record(&writer->records, kind, &definition->encoded);
    }
}

void journal_write_module(struct journal_writer *writer, const struct journal_module *module) {
    journal_put_module(&redefine(&writer->modules, module->id)->encoded, module);
}

void journal_write_thread(struct journal_writer *writer, const struct journal_thread *thread) {
    struct definition *definition = redefine(&writer->threads, thread->id);
    journal_put_thread(&definition->encoded, thread);
    definition->ended = thread->end_ns != 0;
    use_definition(writer, &writer->threads, RECORD_THREAD, thread->id);
}

static uint32_t intern_location(struct journal_writer *writer, frame_code frame) {
    uint32_t fresh = (uint32_t)writer->locations.count + 1;
    uint32_t id = map_intern(&writer->locations, frame, fresh);
    if (id == fresh) {
        use_definition(writer, &writer->modules, RECORD_MODULE, frame_module(frame));
        buffer_put_uleb(&writer->new_locations.columns[0], frame_module(frame));
        buffer_put_uleb(&writer->new_locations.columns[1], frame_offset(frame));
        writer->new_locations.count++;
    }
    return id;
}

static uint32_t intern_frame(struct journal_writer *writer, uint32_t parent, frame_code frame) {
    uint32_t location = intern_location(writer, frame);
    uint32_t fresh = (uint32_t)writer->stacks.count + 1;
    uint32_t id = map_intern(&writer->stacks, map_pair(parent, location), fresh);
    if (id == fresh) {
        struct pending_rows *rows = &writer->new_stacks;
        buffer_put_uleb(&rows->columns[0], parent ? id - parent : 0);
        journal_put_id(&rows->columns[1], location, &rows->highest_id);
        rows->count++;
    }
    return id;
}

static uint32_t intern_stack(struct journal_writer *writer, recent_stack *recent,
                             const frame_code *frames, size_t count) {
    size_t shared = 0, most = MIN(count, recent->count);
    while (shared < most && recent->items[shared].frame == frames[count - 1 - shared])
        shared++;
    recent->count = shared;
    for (size_t i = 0; i < count - shared; i++)
        map_prefetch(&writer->locations, frames[i]);
    uint32_t stack = shared ? vector_last(recent)->stack : 0;
    for (size_t i = count - shared; i-- > 0;) {
        stack = intern_frame(writer, stack, frames[i]);
        vector_push(recent, (struct interned_frame){frames[i], stack});
    }
    return stack;
}

/* The first column of samples and of runs is the time. */
static void begin_row(struct journal_writer *writer, struct pending_rows *rows, uint64_t time_ns) {
    uint64_t time_us = time_ns / NS_PER_US;
    buffer_put_sleb(&rows->columns[0], (int64_t)(time_us - rows->previous_time_us));
    rows->previous_time_us = time_us;
    rows->count++;
    writer->begin_ns = MIN(writer->begin_ns, time_ns);
}

void journal_write_object(struct journal_writer *writer, const struct journal_object *object) {
    journal_put_object(&redefine(&writer->objects, object->id)->encoded, object);
}

__attribute__((noinline)) static void define_object(struct journal_writer *writer, uint32_t id) {
    struct cursor in = cursor_at(buffer_span(&writer->objects.items[id].encoded), 0);
    struct journal_object object = journal_get_object(&in);
    use_definition(writer, &writer->threads, RECORD_THREAD, object.thread);
    use_definition(writer, &writer->modules, RECORD_MODULE, frame_module(object.variable));
    for (size_t i = 0; i < object.frame_count; i++)
        use_definition(writer, &writer->modules, RECORD_MODULE, frame_module(cursor_uleb(&in)));
    use_definition(writer, &writer->objects, RECORD_OBJECT, id);
}

static inline void use_object(struct journal_writer *writer, uint32_t id) {
    if (id && id < writer->objects.count &&
        writer->objects.items[id].checkpoint != writer->checkpoint)
        define_object(writer, id);
}

uint32_t journal_write_stack(struct journal_writer *writer, uint32_t thread,
                             const frame_code *frames, size_t frame_count) {
    return frame_count
               ? intern_stack(writer, &writer->recent[thread % RECENT_STACKS], frames, frame_count)
               : 0;
}

void journal_write_row(struct journal_writer *writer, enum series series,
                       const struct sample *row) {
    use_definition(writer, &writer->threads, RECORD_THREAD, row->thread);
    use_definition(writer, &writer->tasks, RECORD_TASK, row->task);
    use_object(writer, row->region);
    use_object(writer, row->object);
    use_object(writer, row->data);
    struct pending_rows *rows = &writer->series[series];
    begin_row(writer, rows, row->time_ns);
    writer->row_count++;
    for (enum sample_column column = SAMPLE_WEIGHT; column < SAMPLE_COLUMN_COUNT; column++) {
        uint32_t value = sample_get(row, column);
        rows->used_columns |= (uint32_t)(value != 0) << column;
        if (column == SAMPLE_STACK)
            journal_put_id(&rows->columns[column], value, &rows->highest_id);
        else
            buffer_put_uleb(&rows->columns[column], value);
    }
}

void journal_write_sample(struct journal_writer *writer, struct sample sample,
                          const frame_code *frames, size_t frame_count) {
    sample.stack = journal_write_stack(writer, sample.thread, frames, frame_count);
    journal_write_row(writer, SERIES_SAMPLES, &sample);
}

void journal_write_rank(struct journal_writer *writer, const struct journal_rank *rank) {
    use_definition(writer, &writer->threads, RECORD_THREAD, rank->thread);
    struct buffer *body = journal_empty_scratch(writer);
    buffer_put_uleb(body, rank->thread);
    buffer_put_uleb(body, rank->rank);
    buffer_put_uleb(body, rank->size);
    journal_put_record(&writer->records, RECORD_RANK, body);
}

bool journal_write_trace(struct journal_writer *writer, uint32_t thread,
                         const struct trace_event *event) {
    return journal_write_traces(writer, thread, event, 1);
}

bool journal_write_traces(struct journal_writer *writer, uint32_t thread,
                          const struct trace_event *events, size_t count) {
    uint32_t index = id_table_get(&writer->trace_indexes, thread);
    if (!index) {
        use_definition(writer, &writer->threads, RECORD_THREAD, thread);
        vector_resize(&writer->traces, writer->traces.count + 1);
        vector_last(&writer->traces)->thread = thread;
        index = (uint32_t)writer->traces.count;
        id_table_set(&writer->trace_indexes, thread, index);
        writer->begin_ns = MIN(writer->begin_ns, events->begin_ns);
    }
    for (const struct trace_event *event = events; event < events + count; event++) {
        use_object(writer, event->function);
        use_object(writer, event->communicator);
        trace_encode(&writer->traces.items[index - 1].encoder, event);
    }
    writer->trace_event_count += count;
    return writer->trace_event_count >= FULL_TRACE_EVENTS;
}

void journal_write_task(struct journal_writer *writer, const struct journal_task *task) {
    struct definition *definition = redefine(&writer->tasks, task->id);
    journal_put_task(&definition->encoded, task);
    definition->parent = task->parent;
}

bool journal_write_run(struct journal_writer *writer, const struct task_run *run) {
    use_definition(writer, &writer->threads, RECORD_THREAD, run->thread);
    use_definition(writer, &writer->tasks, RECORD_TASK, run->task);
    struct pending_rows *rows = &writer->runs;
    begin_row(writer, rows, run->begin_ns);
    buffer_put_uleb(&rows->columns[RUN_DURATION], run->duration_ns);
    buffer_put_uleb(&rows->columns[RUN_THREAD], run->thread);
    buffer_put_uleb(&rows->columns[RUN_TASK], run->task);
    buffer_put_uleb(&rows->columns[RUN_FRAME], run->frame);
    return rows->count >= FULL_RUNS;
}

void journal_write_code(struct journal_writer *writer, const struct journal_code *code) {
    use_definition(writer, &writer->modules, RECORD_MODULE, frame_module(code->first));
    journal_put_code(journal_empty_scratch(writer), code);
    journal_put_record(&writer->records, RECORD_CODE, &writer->scratch);
}

void journal_write_counter(struct journal_writer *writer, const struct journal_counter *counter) {
    journal_put_counter(journal_empty_scratch(writer), counter);
    journal_put_record(&writer->records, RECORD_COUNTER, &writer->scratch);
}
