/* Invariant: the chunks from one checkpoint to the next define everything that they use. Facts,
 * modules and threads are therefore kept encoded, and written again after a checkpoint. */
#include "store/journal_writer.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/id_table.h"
#include "base/map.h"
#include "base/vector.h"
#include "store/journal_format.h"
#include "store/journal_parts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <zstd.h>

enum {
    CHECKPOINT_CHUNKS = 64,
    CHECKPOINT_STACKS = 300000, /* bounds the collector's memory */
    FULL_SAMPLES = 65536,
    FULL_RUNS = 262144,
    FULL_TRACE_EVENTS = 262144,
    FULL_BYTES = 1 << 20,
    RECENT_STACKS = 16,
    COMPRESSION_LEVEL = 3,
    /* A dense trace is mostly times, which are costly to compress. Finalizing does that later. */
    DENSE_TRACE_EVENTS = FULL_TRACE_EVENTS / 8,
    DENSE_TRACE_COMPRESSION_LEVEL = -50,
    HURRIED_COMPRESSION_LEVEL = 1, /* for a chunk of FULL_BYTES or more */
};

struct definition {
    struct buffer encoded;
    uint32_t checkpoint; /* in which it was last written */
    uint32_t parent;     /* of a task: to be written before it */
    bool ended;
};
typedef VECTOR(struct definition) definition_vector;

struct interned_frame {
    frame_code frame;
    uint32_t stack;
};
/* Root first. A thread's next stack mostly starts as its last one did, which saves the lookups. */
typedef VECTOR(struct interned_frame) recent_stack;

/* Rows that become one record at the next flush. */
struct pending_rows {
    uint32_t count;
    uint32_t highest_id;
    uint32_t used_columns; /* of a series: a bit for each that is not all zeros */
    uint64_t previous_time_us;
    struct buffer columns[SAMPLE_COLUMN_COUNT];
};

struct pending_trace {
    uint32_t thread;
    struct trace_encoder encoder;
};

struct journal_writer {
    int descriptor;
    char *path;
    uint64_t size;
    ZSTD_CCtx *compressor;

    uint32_t checkpoint, chunks_since_checkpoint;
    struct buffer facts;
    definition_vector modules, threads, tasks, objects;
    struct map locations, stacks;
    recent_stack recent[RECENT_STACKS];

    struct buffer records, scratch;
    struct pending_rows new_locations, new_stacks, runs, series[SERIES_COUNT];
    size_t row_count; /* in all series */
    VECTOR(struct pending_trace) traces;
    struct id_table trace_indexes; /* by thread, counted from 1 */
    size_t trace_event_count;
    uint64_t begin_ns, flush_count;
};

static struct error *write_error(const char *path) {
    return error_failure("cannot write %s: %s; free some space, or choose another place with -r",
                         path, strerror(errno));
}

struct error *journal_writer_create(const char *directory, struct journal_writer **writer) {
    return journal_writer_create_part(directory, 0, writer);
}

struct error *journal_writer_create_part(const char *directory, uint32_t part,
                                         struct journal_writer **writer) {
    AUTO_FREE char *path = journal_part_path(directory, part);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return write_error(path);
    /* Only a sign of life for readers, which have another where locks do not work. */
    flock(descriptor, LOCK_EX | LOCK_NB);
    *writer = memory_allocate(1, sizeof **writer);
    (*writer)->descriptor = descriptor;
    (*writer)->path = memory_copy_string(path);
    (*writer)->compressor = ZSTD_createCCtx();
    (*writer)->checkpoint = 1;
    return NULL;
}

static void release_definitions(definition_vector *definitions) {
    VECTOR_FOR_EACH (definition, definitions)
        buffer_deinit(&definition->encoded);
    vector_deinit(definitions);
}

void journal_writer_destroy(struct journal_writer *writer) {
    if (!writer)
        return;
    close(writer->descriptor);
    free(writer->path);
    ZSTD_freeCCtx(writer->compressor);
    release_definitions(&writer->modules);
    release_definitions(&writer->threads);
    release_definitions(&writer->tasks);
    release_definitions(&writer->objects);
    map_deinit(&writer->locations);
    map_deinit(&writer->stacks);
    for (size_t i = 0; i < RECENT_STACKS; i++)
        vector_deinit(&writer->recent[i]);
    for (size_t i = 0; i < SAMPLE_COLUMN_COUNT; i++) {
        buffer_deinit(&writer->new_locations.columns[i]);
        buffer_deinit(&writer->new_stacks.columns[i]);
        for (size_t series = 0; series < SERIES_COUNT; series++)
            buffer_deinit(&writer->series[series].columns[i]);
        buffer_deinit(&writer->runs.columns[i]);
    }
    VECTOR_FOR_EACH (trace, &writer->traces)
        trace_encoder_deinit(&trace->encoder);
    vector_deinit(&writer->traces);
    id_table_deinit(&writer->trace_indexes);
    buffer_deinit(&writer->facts);
    buffer_deinit(&writer->records);
    buffer_deinit(&writer->scratch);
    free(writer);
}

static void put_record(struct buffer *out, enum record_kind kind, const struct buffer *body) {
    buffer_put_uleb(out, kind);
    buffer_put_span(out, buffer_span(body));
}

static struct buffer *empty_scratch(struct journal_writer *writer) {
    writer->scratch.size = 0;
    return &writer->scratch;
}

void journal_write_fact(struct journal_writer *writer, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = memory_format_list(format, arguments);
    va_end(arguments);
    struct buffer *body = empty_scratch(writer);
    buffer_put_string(body, key);
    buffer_put_string(body, value);
    put_record(&writer->facts, RECORD_FACT, body);
    put_record(&writer->records, RECORD_FACT, body);
}

void journal_write_note(struct journal_writer *writer, const char *text) {
    struct buffer *body = empty_scratch(writer);
    buffer_put_string(body, text);
    put_record(&writer->records, RECORD_NOTE, body);
}

void journal_write_mark(struct journal_writer *writer, const struct journal_mark *mark) {
    journal_put_mark(empty_scratch(writer), mark);
    put_record(&writer->records, RECORD_MARK, &writer->scratch);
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
        put_record(&writer->records, kind, &definition->encoded);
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
    struct buffer *body = empty_scratch(writer);
    buffer_put_uleb(body, rank->thread);
    buffer_put_uleb(body, rank->rank);
    buffer_put_uleb(body, rank->size);
    put_record(&writer->records, RECORD_RANK, body);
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

static void put_traces(struct journal_writer *writer) {
    VECTOR_FOR_EACH (trace, &writer->traces) {
        buffer_put_uleb(empty_scratch(writer), trace->thread);
        trace_encoder_take(&trace->encoder, &writer->scratch);
        put_record(&writer->records, RECORD_TRACE, &writer->scratch);
        trace_encoder_deinit(&trace->encoder);
        id_table_remove(&writer->trace_indexes, trace->thread);
    }
    writer->traces.count = writer->trace_event_count = 0;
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
    journal_put_code(empty_scratch(writer), code);
    put_record(&writer->records, RECORD_CODE, &writer->scratch);
}

void journal_write_counter(struct journal_writer *writer, const struct journal_counter *counter) {
    journal_put_counter(empty_scratch(writer), counter);
    put_record(&writer->records, RECORD_COUNTER, &writer->scratch);
}

bool journal_writer_is_full(const struct journal_writer *writer) {
    return writer->row_count >= FULL_SAMPLES || writer->records.size >= FULL_BYTES ||
           writer->stacks.count >= CHECKPOINT_STACKS;
}

/* Completes a record whose head is in the scratch buffer with the columns in a set. */
static void put_columns(struct journal_writer *writer, enum record_kind kind,
                        struct pending_rows *rows, uint32_t set) {
    for (size_t i = 0; i < SAMPLE_COLUMN_COUNT; i++) {
        if (set >> i & 1 && rows->columns[i].size)
            buffer_put_span(&writer->scratch, buffer_span(&rows->columns[i]));
        rows->columns[i].size = 0;
    }
    put_record(&writer->records, kind, &writer->scratch);
    rows->count = rows->highest_id = rows->used_columns = 0;
    rows->previous_time_us = 0;
}

/* `defined` is how many rows of this kind the checkpoint has, these included. */
static void put_rows(struct journal_writer *writer, enum record_kind kind,
                     struct pending_rows *rows, size_t defined) {
    if (!rows->count)
        return;
    struct buffer *head = empty_scratch(writer);
    buffer_put_uleb(head, rows->count);
    buffer_put_uleb(head, defined - rows->count);
    put_columns(writer, kind, rows, UINT32_MAX);
}

static void put_series(struct journal_writer *writer, enum series series) {
    struct pending_rows *rows = &writer->series[series];
    if (!rows->count)
        return;
    uint32_t set = rows->used_columns | 1U << SAMPLE_TIME;
    struct buffer *head = empty_scratch(writer);
    buffer_put_uleb(head, series);
    buffer_put_uleb(head, rows->count);
    buffer_put_uleb(head, set);
    put_columns(writer, RECORD_SAMPLES, rows, set);
}

static void start_checkpoint(struct journal_writer *writer) {
    writer->checkpoint++;
    writer->chunks_since_checkpoint = 0;
    map_deinit(&writer->locations);
    map_deinit(&writer->stacks);
    for (size_t i = 0; i < RECENT_STACKS; i++)
        writer->recent[i].count = 0;
    VECTOR_FOR_EACH (thread, &writer->threads) {
        if (thread->ended)
            buffer_deinit(&thread->encoded);
    }
    buffer_append(&writer->records, writer->facts.bytes, writer->facts.size);
}

static struct error *write_chunk(struct journal_writer *writer, uint64_t end_ns,
                                 bool has_dense_trace) {
    int level = writer->records.size < FULL_BYTES ? COMPRESSION_LEVEL : HURRIED_COMPRESSION_LEVEL;
    struct chunk_header header = {.magic = CHUNK_MAGIC,
                                  .checkpoint = writer->checkpoint,
                                  .raw_size = (uint32_t)writer->records.size,
                                  .begin_ns = writer->begin_ns,
                                  .end_ns = end_ns};
    size_t room = ZSTD_compressBound(header.raw_size);
    uint8_t *chunk = buffer_reserve(empty_scratch(writer), sizeof header + room);
    size_t stored =
        ZSTD_compressCCtx(writer->compressor, chunk + sizeof header, room, writer->records.bytes,
                          header.raw_size, has_dense_trace ? DENSE_TRACE_COMPRESSION_LEVEL : level);
    if (ZSTD_isError(stored))
        return error_failure("cannot compress %s: %s", writer->path, ZSTD_getErrorName(stored));
    header.stored_size = (uint32_t)stored;
    header.payload_crc = chunk_crc(chunk + sizeof header, stored);
    header.header_crc = chunk_header_crc(&header);
    memcpy(chunk, &header, sizeof header);
    if (!file_write_all(writer->descriptor, chunk, sizeof header + stored)) {
        struct error *error = write_error(writer->path);
        /* Should this fail too, readers skip the torn chunk. */
        (void)!ftruncate(writer->descriptor, (off_t)writer->size);
        return error;
    }
    writer->size += sizeof header + stored;
    return NULL;
}

struct error *journal_flush(struct journal_writer *writer, const struct journal_totals *totals) {
    put_rows(writer, RECORD_LOCATIONS, &writer->new_locations, writer->locations.count);
    put_rows(writer, RECORD_STACKS, &writer->new_stacks, writer->stacks.count);
    for (enum series series = 0; series < SERIES_COUNT; series++)
        put_series(writer, series);
    writer->row_count = 0;
    put_rows(writer, RECORD_RUNS, &writer->runs, writer->runs.count);
    bool has_dense_trace = writer->trace_event_count >= DENSE_TRACE_EVENTS;
    put_traces(writer);
    writer->flush_count++;
    journal_put_totals(empty_scratch(writer), totals);
    put_record(&writer->records, RECORD_TOTALS, &writer->scratch);

    struct error *error = write_chunk(writer, totals->time_ns, has_dense_trace);
    writer->records.size = 0;
    writer->begin_ns = totals->time_ns;
    if (error || ++writer->chunks_since_checkpoint >= CHECKPOINT_CHUNKS ||
        writer->stacks.count >= CHECKPOINT_STACKS)
        start_checkpoint(writer);
    return error;
}

uint64_t journal_writer_size(const struct journal_writer *writer) {
    return writer->size;
}

uint64_t journal_writer_flush_count(const struct journal_writer *writer) {
    return writer->flush_count;
}
