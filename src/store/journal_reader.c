/* Turns records into calls of the visitor. */
#include "store/journal_reader.h"

#include "base/clock.h"
#include "store/journal_ids.h"

#include <math.h>

#define TIME_LIMIT_US (UINT64_C(1) << 52)

static const struct clock_map same_clock;

struct error *journal_reader_create(const char *directory, const struct journal_visitor *visitor,
                                    struct journal_reader **reader) {
    AUTO_FREE char *path = journal_part_path(directory, journal_first_part(directory));
    struct chunk_reader chunks;
    TRY(chunk_reader_init(&chunks, path));
    *reader = memory_allocate(1, sizeof **reader);
    (*reader)->chunks = chunks;
    (*reader)->visitor = *visitor;
    (*reader)->clock = &same_clock;
    return NULL;
}

static void close_part(struct journal_reader *reader) {
    chunk_reader_deinit(&reader->chunks);
    reader->earlier_threads += (uint32_t)reader->threads.count;
    reader->earlier_processes += (uint32_t)reader->processes.count;
    reader->earlier_objects += (uint32_t)reader->objects.count;
    map_deinit(&reader->modules);
    map_deinit(&reader->threads);
    map_deinit(&reader->processes);
    map_deinit(&reader->tasks);
    map_deinit(&reader->objects);
    map_deinit(&reader->damage_told);
    reader->damaged_bytes = 0;
    reader->written_locations.count = reader->written_stacks.count = 0;
}

struct error *journal_reader_begin_part(struct journal_reader *reader, const char *directory,
                                        const struct journal_part *part) {
    close_part(reader);
    reader->clock = &part->clock;
    reader->part = part->number;
    AUTO_FREE char *path = journal_part_path(directory, part->number);
    return chunk_reader_init(&reader->chunks, path);
}

void journal_reader_destroy(struct journal_reader *reader) {
    if (!reader)
        return;
    close_part(reader);
    interner_deinit(&reader->module_identities);
    interner_deinit(&reader->task_identities);
    map_deinit(&reader->locations);
    map_deinit(&reader->stacks);
    vector_deinit(&reader->written_locations);
    vector_deinit(&reader->written_stacks);
    vector_deinit(&reader->task_places);
    vector_deinit(&reader->samples);
    vector_deinit(&reader->runs);
    free(reader);
}

static uint32_t get_frame_number(struct cursor *column) {
    uint64_t frame = cursor_uleb(column);
    return frame <= FRAME_NUMBER_LIMIT ? (uint32_t)frame : 0;
}

struct rows {
    uint64_t count, earlier;
    struct cursor columns[SAMPLE_COLUMN_COUNT];
};

/* Every row takes at least a byte of every column, which bounds the count by the input. */
static struct rows open_rows(struct cursor *in, size_t column_count) {
    struct rows rows = {.count = cursor_uleb(in)};
    rows.earlier = cursor_uleb(in);
    for (size_t i = 0; i < column_count; i++) {
        rows.columns[i] = cursor_at(cursor_span(in), 0);
        in->failed |= rows.count > rows.columns[i].data.size;
    }
    in->failed |= rows.earlier > DEFINITION_LIMIT || rows.count > RECORD_ROW_LIMIT;
    return in->failed ? (struct rows){0} : rows;
}

/* Ids that were lost with a damaged chunk leave a gap. The list never shrinks, or tiny records
 * could have a large gap cleared again and again. */
static void define(u32_vector *written, uint64_t index, uint32_t id) {
    if (index >= written->count)
        vector_resize(written, index + 1);
    written->items[index] = id;
}

static void read_locations(struct journal_reader *reader, struct cursor *in) {
    struct rows rows = open_rows(in, 2);
    for (uint64_t i = 0; i < rows.count; i++) {
        uint64_t written_module = cursor_uleb(&rows.columns[0]);
        uint64_t offset = cursor_uleb(&rows.columns[1]);
        define(&reader->written_locations, rows.earlier + i,
               journal_ids_visit_written_frame(reader, written_module, offset));
    }
}

static void read_stacks(struct journal_reader *reader, struct cursor *in) {
    struct rows rows = open_rows(in, 2);
    for (uint64_t i = 0, highest = 0; i < rows.count; i++) {
        uint64_t distance = cursor_uleb(&rows.columns[0]);
        uint32_t parent =
            distance ? journal_ids_find_stack(reader, rows.earlier + i + 1 - distance) : 0;
        uint32_t location =
            journal_ids_find_location(reader, journal_get_id(&rows.columns[1], &highest));
        define(&reader->written_stacks, rows.earlier + i,
               journal_ids_visit_stack(reader, parent, location));
    }
}

static void read_object(struct journal_reader *reader, struct cursor *in) {
    struct journal_object object = journal_get_object(in);
    if (in->failed || !object.id || map_get(&reader->objects, object.id))
        return;
    for (; object.frame_count; object.frame_count--) {
        frame_code frame = cursor_uleb(in);
        object.origin = journal_ids_visit_stack(
            reader, object.origin,
            journal_ids_visit_written_frame(reader, frame_module(frame), frame_offset(frame)));
    }
    object.size = cursor_left(in) ? cursor_uleb(in) : 0;
    uint32_t module = map_get(&reader->modules, frame_module(object.variable));
    object.variable = module ? frame_make(module, frame_offset(object.variable)) : 0;
    object.thread = object.thread ? journal_ids_find_thread(reader, object.thread) : 0;
    journal_ids_visit_object(reader, object);
}

static void decode_column(struct journal_reader *reader, enum sample_column column,
                          struct cursor in) {
    uint64_t running = 0; /* the time in microseconds, or the highest id */
    VECTOR_FOR_EACH (row, &reader->samples) {
        if (column == SAMPLE_TIME) {
            running += (uint64_t)cursor_sleb(&in);
            row->time_ns = journal_ids_time(reader, MIN(running, TIME_LIMIT_US) * NS_PER_US);
        } else {
            sample_set(row, column,
                       (uint32_t)(column == SAMPLE_STACK ? journal_get_id(&in, &running)
                                                         : cursor_uleb(&in)));
        }
    }
}

static void resolve_ids(struct journal_reader *reader, struct sample *row, bool is_sample) {
    row->thread = row->thread || is_sample ? journal_ids_find_thread(reader, row->thread) : 0;
    row->stack = row->stack || is_sample ? journal_ids_find_stack(reader, row->stack) : 0;
    row->holder = row->holder ? journal_ids_find_stack(reader, row->holder) : 0;
    row->cpu = (uint16_t)row->cpu;
    row->task = journal_ids_find_task(reader, row->task);
    row->frame = row->frame <= FRAME_NUMBER_LIMIT ? row->frame : 0;
    row->region = journal_ids_find_object(reader, row->region);
    row->object = journal_ids_find_object(reader, row->object);
    row->data = journal_ids_find_object(reader, row->data);
}

/* Every row takes at least a byte of the first column, which bounds the count by the input. */
static void read_samples(struct journal_reader *reader, struct cursor *in) {
    uint64_t series = cursor_uleb(in), count = cursor_uleb(in), set = cursor_uleb(in);
    in->failed |= !(set & 1U << SAMPLE_TIME) || count > MIN(cursor_left(in), RECORD_ROW_LIMIT);
    if (in->failed || series >= SERIES_COUNT || !count)
        return;
    reader->samples.count = 0;
    vector_resize(&reader->samples, count);
    for (enum sample_column column = 0; column < SAMPLE_COLUMN_COUNT && !in->failed; column++) {
        if (!(set >> column & 1))
            continue;
        struct span bytes = cursor_span(in);
        in->failed |= count > bytes.size;
        decode_column(reader, column, cursor_at(bytes, 0));
    }
    if (in->failed)
        return;
    VECTOR_FOR_EACH (row, &reader->samples)
        resolve_ids(reader, row, series == SERIES_SAMPLES);
    if (series == SERIES_SAMPLES && reader->visitor.samples)
        reader->visitor.samples(reader->visitor.context, reader->samples.items, count);
    else if (series != SERIES_SAMPLES && reader->visitor.rows)
        reader->visitor.rows(reader->visitor.context, (enum series)series, reader->samples.items,
                             count);
}

static void read_runs(struct journal_reader *reader, struct cursor *in) {
    struct rows rows = open_rows(in, RUN_COLUMN_COUNT);
    vector_resize(&reader->runs, rows.count);
    uint64_t time_us = 0;
    /* Neighbours are mostly of one thread, and often of one task. */
    struct {
        uint64_t written;
        uint32_t id;
    } thread = {UINT64_MAX}, task = {0};
    VECTOR_FOR_EACH (run, &reader->runs) {
        time_us += (uint64_t)cursor_sleb(&rows.columns[RUN_BEGIN]);
        uint32_t written_thread = (uint32_t)cursor_uleb(&rows.columns[RUN_THREAD]);
        uint32_t written_task = (uint32_t)cursor_uleb(&rows.columns[RUN_TASK]);
        if (written_thread != thread.written)
            thread.id = journal_ids_find_thread(reader, written_thread);
        if (written_task != task.written)
            task.id = journal_ids_find_task(reader, written_task);
        thread.written = written_thread;
        task.written = written_task;
        *run = (struct task_run){journal_ids_time(reader, MIN(time_us, TIME_LIMIT_US) * NS_PER_US),
                                 cursor_uleb(&rows.columns[RUN_DURATION]), thread.id, task.id,
                                 get_frame_number(&rows.columns[RUN_FRAME])};
    }
    if (rows.count && reader->visitor.runs)
        reader->visitor.runs(reader->visitor.context, reader->runs.items, rows.count);
}

static void read_task(struct journal_reader *reader, struct cursor *in) {
    struct journal_task task = journal_get_task(in);
    in->failed |= task.parent >= task.id;
    if (!in->failed)
        journal_ids_visit_task(
            reader,
            (struct journal_task){task.id, journal_ids_find_task(reader, task.parent), task.name});
}

static void read_code(struct journal_reader *reader, struct cursor *in) {
    struct journal_code code = journal_get_code(in);
    uint32_t module = map_get(&reader->modules, frame_module(code.first));
    code.first = frame_make(module, frame_offset(code.first));
    code.size = MIN(code.size, FRAME_OFFSET_MASK + 1 - frame_offset(code.first));
    if (!in->failed && module && reader->visitor.code)
        reader->visitor.code(reader->visitor.context, &code);
}

static void read_counter(struct journal_reader *reader, struct cursor *in) {
    struct journal_counter counter = journal_get_counter(in);
    in->failed |= !isfinite(counter.least) || !isfinite(counter.most) || !isfinite(counter.last);
    counter.time_ns = journal_ids_time(reader, counter.time_ns);
    if (!in->failed && reader->visitor.counter)
        reader->visitor.counter(reader->visitor.context, &counter);
}

static void read_fact(struct journal_reader *reader, struct cursor *in) {
    const char *key = cursor_string(in);
    const char *value = cursor_string(in);
    if (!in->failed && reader->visitor.fact)
        reader->visitor.fact(reader->visitor.context, key, value);
}

static void read_note(struct journal_reader *reader, struct cursor *in) {
    const char *text = cursor_string(in);
    if (!in->failed && reader->visitor.note)
        reader->visitor.note(reader->visitor.context, text);
}

static void read_module(struct journal_reader *reader, struct cursor *in) {
    struct journal_module module = journal_get_module(in);
    in->failed |= !module.id || module.kind == MODULE_MARKERS || module.kind > MODULE_KERNEL ||
                  reader->module_identities.strings.count + 1 >= FRAME_MODULE_LIMIT;
    if (!in->failed)
        journal_ids_visit_module(reader, module);
}

static void read_thread(struct journal_reader *reader, struct cursor *in) {
    struct journal_thread thread = journal_get_thread(in);
    if (!in->failed)
        journal_ids_visit_thread(reader, thread);
}

static void read_totals(struct journal_reader *reader, struct cursor *in) {
    struct journal_totals totals = journal_get_totals(in);
    totals.time_ns = journal_ids_time(reader, totals.time_ns);
    if (!in->failed && reader->visitor.totals)
        reader->visitor.totals(reader->visitor.context, &totals);
}

static void read_mark(struct journal_reader *reader, struct cursor *in) {
    struct journal_mark mark = journal_get_mark(in);
    mark.time_ns = journal_ids_time(reader, mark.time_ns);
    if (!in->failed && reader->visitor.mark)
        reader->visitor.mark(reader->visitor.context, &mark);
}

static void read_rank(struct journal_reader *reader, struct cursor *in) {
    uint64_t thread = cursor_uleb(in), rank = cursor_uleb(in), size = cursor_uleb(in);
    in->failed |= rank >= size || size > INT32_MAX;
    if (!in->failed && reader->visitor.rank)
        reader->visitor.rank(
            reader->visitor.context,
            &(struct journal_rank){journal_ids_find_thread(reader, (uint32_t)thread),
                                   (uint32_t)rank, (uint32_t)size});
}

static void read_trace(struct journal_reader *reader, struct cursor *in) {
    if (!reader->visitor.trace || reader->skips_trace)
        return;
    uint32_t thread = journal_ids_find_thread(reader, (uint32_t)cursor_uleb(in));
    struct trace_decoder decoder;
    trace_decoder_init(&decoder, in);
    bool follows_damage = reader->damaged_bytes && !map_get(&reader->damage_told, thread);
    if (follows_damage)
        map_set(&reader->damage_told, thread, 1);
    for (struct trace_event event; trace_decode(&decoder, &event); follows_damage = false) {
        event.follows_gap |= follows_damage;
        event.begin_ns = journal_ids_time(reader, event.begin_ns);
        event.end_ns = journal_ids_time(reader, event.end_ns);
        event.stack = event.stack ? journal_ids_find_stack(reader, event.stack) : 0;
        event.function = journal_ids_find_object(reader, event.function);
        event.communicator = journal_ids_find_object(reader, event.communicator);
        reader->visitor.trace(reader->visitor.context, thread, &event);
    }
    in->failed |= decoder.failed;
}

static void (*const record_readers[])(struct journal_reader *, struct cursor *) = {
    [RECORD_FACT] = read_fact,           [RECORD_NOTE] = read_note,
    [RECORD_MODULE] = read_module,       [RECORD_THREAD] = read_thread,
    [RECORD_LOCATIONS] = read_locations, [RECORD_STACKS] = read_stacks,
    [RECORD_SAMPLES] = read_samples,     [RECORD_TOTALS] = read_totals,
    [RECORD_MARK] = read_mark,           [RECORD_TASK] = read_task,
    [RECORD_RUNS] = read_runs,           [RECORD_CODE] = read_code,
    [RECORD_COUNTER] = read_counter,     [RECORD_OBJECT] = read_object,
    [RECORD_TRACE] = read_trace,         [RECORD_RANK] = read_rank,
};

bool journal_read_chunk(struct journal_reader *reader) {
    struct chunk_reader *chunks = &reader->chunks;
    if (!chunk_reader_next(chunks))
        return false;
    uint64_t damaged_bytes = chunks->status.damaged_bytes;
    if (damaged_bytes != reader->damaged_bytes) {
        reader->damaged_bytes = damaged_bytes;
        map_deinit(&reader->damage_told);
    }
    if (chunks->header.checkpoint != reader->checkpoint) {
        reader->checkpoint = chunks->header.checkpoint;
        reader->written_locations.count = 0;
        reader->written_stacks.count = 0;
    }
    struct cursor records = cursor_at(buffer_span(&chunks->records), 0);
    bool malformed = false;
    while (cursor_left(&records)) {
        uint64_t kind = cursor_uleb(&records);
        struct cursor body = cursor_at(cursor_span(&records), 0);
        if (kind < COUNT_OF(record_readers) && record_readers[kind])
            record_readers[kind](reader, &body);
        malformed |= body.failed || records.failed;
    }
    if (malformed)
        chunk_reader_count_damage(chunks, chunks->chunk_offset, chunks->header.stored_size);
    return true;
}

struct journal_status journal_reader_status(const struct journal_reader *reader) {
    return chunk_reader_status(&reader->chunks);
}

void journal_reader_skip_trace(struct journal_reader *reader, bool skips) {
    reader->skips_trace = skips;
}
