/* Turns records into calls of the visitor. "Written" ids are those in the file; all others are the
 * dense ids that the visitor sees. What refers to a lost definition gets a [damaged] stand-in. */
#include "store/journal_reader.h"

#include "base/clock.h"
#include "base/interner.h"
#include "base/text.h"
#include "base/vector.h"
#include "store/chunk_reader.h"

#include <inttypes.h>
#include <math.h>

#define TIME_LIMIT_US (UINT64_C(1) << 52)

struct journal_reader {
    struct chunk_reader chunks;
    struct journal_visitor visitor;
    const struct clock_map *clock;
    struct map modules, threads, processes, tasks, objects;       /* by written id, in this part */
    uint32_t earlier_threads, earlier_processes, earlier_objects; /* of other parts */
    struct interner module_identities, task_identities;
    struct map locations, stacks; /* by content */
    uint32_t part, checkpoint;
    uint64_t damaged_bytes; /* in this part so far */
    bool skips_trace;
    struct map damage_told;                       /* the threads whose trace has said so */
    u32_vector written_locations, written_stacks; /* of this checkpoint; 0 where lost */
    VECTOR(struct sample) samples;
    VECTOR(struct task_run) runs;
};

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
    vector_deinit(&reader->samples);
    vector_deinit(&reader->runs);
    free(reader);
}

/* Numbers keys from `earlier` + 1 on, and tells whether this one is new. */
static bool number(struct map *map, uint32_t earlier, uint64_t key, uint32_t *id) {
    uint32_t fresh = earlier + (uint32_t)map->count + 1;
    *id = map_intern(map, key, fresh);
    return *id == fresh;
}

/* Likewise, for what parts may share. Takes over the text. */
static bool number_by_identity(struct interner *identities, struct map *map, char *identity,
                               uint32_t *id) {
    size_t known = identities->strings.count;
    uint32_t written = *id;
    *id = interner_add(identities, identity);
    free(identity);
    map_set(map, written, *id);
    return *id > known;
}

static uint64_t job_time(const struct journal_reader *reader, uint64_t time_ns) {
    return clock_map_apply(reader->clock, time_ns);
}

static uint32_t visit_location(struct journal_reader *reader, frame_code frame) {
    uint32_t id;
    if (number(&reader->locations, 0, frame, &id))
        reader->visitor.location(reader->visitor.context, id, frame);
    return id;
}

static uint32_t visit_stack(struct journal_reader *reader, uint32_t parent, uint32_t location) {
    uint32_t id;
    if (number(&reader->stacks, 0, map_pair(parent, location), &id))
        reader->visitor.stack(reader->visitor.context, id, parent, location);
    return id;
}

static uint32_t visit_thread(struct journal_reader *reader, struct journal_thread thread) {
    number(&reader->threads, reader->earlier_threads, thread.id, &thread.id);
    number(&reader->processes, reader->earlier_processes, thread.process, &thread.process);
    thread.begin_ns = job_time(reader, thread.begin_ns);
    thread.end_ns = thread.end_ns ? job_time(reader, thread.end_ns) : 0;
    reader->visitor.thread(reader->visitor.context, &thread);
    return thread.id;
}

static uint32_t find_location(struct journal_reader *reader, uint64_t written) {
    const u32_vector *known = &reader->written_locations;
    if (written - 1 < known->count && known->items[written - 1])
        return known->items[written - 1];
    return visit_location(reader, frame_make(0, MARKER_DAMAGED));
}

static uint32_t find_stack(struct journal_reader *reader, uint64_t written) {
    const u32_vector *known = &reader->written_stacks;
    if (written - 1 < known->count && known->items[written - 1])
        return known->items[written - 1];
    return visit_stack(reader, 0, find_location(reader, 0));
}

static uint32_t find_thread(struct journal_reader *reader, uint32_t written) {
    uint32_t id = map_get(&reader->threads, written);
    const char *name = marker_name(MARKER_DAMAGED);
    return id ? id
              : visit_thread(reader, (struct journal_thread){
                                         .id = written, .name = name, .process_name = name});
}

static uint32_t visit_task(struct journal_reader *reader, struct journal_task task) {
    uint32_t known = map_get(&reader->tasks, task.id);
    if (known)
        return known;
    char *identity = memory_format("%" PRIu32 " %s", task.parent, task.name);
    if (number_by_identity(&reader->task_identities, &reader->tasks, identity, &task.id) &&
        reader->visitor.task)
        reader->visitor.task(reader->visitor.context, &task);
    return task.id;
}

static uint32_t find_task(struct journal_reader *reader, uint32_t written) {
    return written
               ? visit_task(reader, (struct journal_task){written, 0, marker_name(MARKER_DAMAGED)})
               : 0;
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
    in->failed |= rows.earlier > DEFINITION_LIMIT;
    return in->failed ? (struct rows){0} : rows;
}

static uint32_t visit_written_frame(struct journal_reader *reader, uint64_t written_module,
                                    uint64_t offset) {
    uint32_t module = map_get(&reader->modules, written_module);
    if (!module && written_module)
        offset = MARKER_DAMAGED;
    else if (!module && (!offset || offset >= MARKER_LIMIT))
        offset = MARKER_UNKNOWN;
    return visit_location(reader, frame_make(module, offset));
}

static void read_locations(struct journal_reader *reader, struct cursor *in) {
    struct rows rows = open_rows(in, 2);
    vector_resize(&reader->written_locations, rows.earlier);
    for (uint64_t i = 0; i < rows.count; i++) {
        uint64_t written_module = cursor_uleb(&rows.columns[0]);
        uint64_t offset = cursor_uleb(&rows.columns[1]);
        vector_push(&reader->written_locations,
                    visit_written_frame(reader, written_module, offset));
    }
}

static void read_stacks(struct journal_reader *reader, struct cursor *in) {
    struct rows rows = open_rows(in, 2);
    vector_resize(&reader->written_stacks, rows.earlier);
    for (uint64_t i = 0, highest = 0; i < rows.count; i++) {
        uint64_t distance = cursor_uleb(&rows.columns[0]);
        uint32_t parent = distance ? find_stack(reader, rows.earlier + i + 1 - distance) : 0;
        uint32_t location = find_location(reader, journal_get_id(&rows.columns[1], &highest));
        vector_push(&reader->written_stacks, visit_stack(reader, parent, location));
    }
}

static uint32_t visit_object(struct journal_reader *reader, struct journal_object object) {
    if (number(&reader->objects, reader->earlier_objects, object.id, &object.id) &&
        reader->visitor.object)
        reader->visitor.object(reader->visitor.context, &object);
    return object.id;
}

static uint32_t find_object(struct journal_reader *reader, uint32_t written) {
    uint32_t known = written ? map_get(&reader->objects, written) : 0;
    return !written || known
               ? known
               : visit_object(reader,
                              (struct journal_object){
                                  .id = written, .kind = "", .label = marker_name(MARKER_DAMAGED)});
}

static void read_object(struct journal_reader *reader, struct cursor *in) {
    struct journal_object object = journal_get_object(in);
    if (in->failed || !object.id || map_get(&reader->objects, object.id))
        return;
    for (; object.frame_count; object.frame_count--) {
        frame_code frame = cursor_uleb(in);
        object.origin =
            visit_stack(reader, object.origin,
                        visit_written_frame(reader, frame_module(frame), frame_offset(frame)));
    }
    uint32_t module = map_get(&reader->modules, frame_module(object.variable));
    object.variable = module ? frame_make(module, frame_offset(object.variable)) : 0;
    object.thread = object.thread ? find_thread(reader, object.thread) : 0;
    visit_object(reader, object);
}

static void decode_column(struct journal_reader *reader, enum sample_column column,
                          struct cursor in) {
    uint64_t running = 0; /* the time in microseconds, or the highest id */
    VECTOR_FOR_EACH (row, &reader->samples) {
        if (column == SAMPLE_TIME) {
            running += (uint64_t)cursor_sleb(&in);
            row->time_ns = job_time(reader, MIN(running, TIME_LIMIT_US) * NS_PER_US);
        } else {
            sample_set(row, column,
                       (uint32_t)(column == SAMPLE_STACK ? journal_get_id(&in, &running)
                                                         : cursor_uleb(&in)));
        }
    }
}

static void resolve_ids(struct journal_reader *reader, struct sample *row, bool is_sample) {
    row->thread = row->thread || is_sample ? find_thread(reader, row->thread) : 0;
    row->stack = row->stack || is_sample ? find_stack(reader, row->stack) : 0;
    row->holder = row->holder ? find_stack(reader, row->holder) : 0;
    row->cpu = (uint16_t)row->cpu;
    row->task = find_task(reader, row->task);
    row->frame = row->frame <= FRAME_NUMBER_LIMIT ? row->frame : 0;
    row->region = find_object(reader, row->region);
    row->object = find_object(reader, row->object);
}

/* Every row takes at least a byte of the first column, which bounds the count by the input. */
static void read_samples(struct journal_reader *reader, struct cursor *in) {
    uint64_t series = cursor_uleb(in), count = cursor_uleb(in), set = cursor_uleb(in);
    in->failed |= !(set & 1U << SAMPLE_TIME) || count > cursor_left(in);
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
    if (series == SERIES_SAMPLES)
        reader->visitor.samples(reader->visitor.context, reader->samples.items, count);
    else if (reader->visitor.rows)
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
            thread.id = find_thread(reader, written_thread);
        if (written_task != task.written)
            task.id = find_task(reader, written_task);
        thread.written = written_thread;
        task.written = written_task;
        *run = (struct task_run){job_time(reader, MIN(time_us, TIME_LIMIT_US) * NS_PER_US),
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
        visit_task(reader,
                   (struct journal_task){task.id, find_task(reader, task.parent), task.name});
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
    counter.time_ns = job_time(reader, counter.time_ns);
    if (!in->failed && reader->visitor.counter)
        reader->visitor.counter(reader->visitor.context, &counter);
}

static void read_fact(struct journal_reader *reader, struct cursor *in) {
    const char *key = cursor_string(in);
    const char *value = cursor_string(in);
    if (!in->failed)
        reader->visitor.fact(reader->visitor.context, key, value);
}

static void read_note(struct journal_reader *reader, struct cursor *in) {
    const char *text = cursor_string(in);
    if (!in->failed)
        reader->visitor.note(reader->visitor.context, text);
}

/* A file is known by its path and build id, or else its size and time. */
static char *identify_module(const struct journal_reader *reader,
                             const struct journal_module *module) {
    struct buffer text = {0};
    if (module->kind == MODULE_ANONYMOUS || (module->kind == MODULE_FILE && !module->file_size)) {
        buffer_format(&text, "own %" PRIu32 " %" PRIu32, reader->part, module->id);
        return buffer_text(&text);
    }
    buffer_format(&text, "%d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32 " ", module->kind,
                  module->base, module->file_size, module->build_id.size ? 0 : module->modified_ns,
                  module->image.size ? chunk_crc(module->image.bytes, module->image.size) : 0);
    text_append_hex(&text, module->build_id);
    buffer_format(&text, " %s", module->path);
    return buffer_text(&text);
}

static void read_module(struct journal_reader *reader, struct cursor *in) {
    struct journal_module module = journal_get_module(in);
    in->failed |= !module.id || module.kind == MODULE_MARKERS || module.kind > MODULE_KERNEL ||
                  reader->module_identities.strings.count + 1 >= FRAME_MODULE_LIMIT;
    if (!in->failed && !map_get(&reader->modules, module.id) &&
        number_by_identity(&reader->module_identities, &reader->modules,
                           identify_module(reader, &module), &module.id))
        reader->visitor.module(reader->visitor.context, &module);
}

static void read_thread(struct journal_reader *reader, struct cursor *in) {
    struct journal_thread thread = journal_get_thread(in);
    if (!in->failed)
        visit_thread(reader, thread);
}

static void read_totals(struct journal_reader *reader, struct cursor *in) {
    struct journal_totals totals = journal_get_totals(in);
    totals.time_ns = job_time(reader, totals.time_ns);
    if (!in->failed)
        reader->visitor.totals(reader->visitor.context, &totals);
}

static void read_mark(struct journal_reader *reader, struct cursor *in) {
    struct journal_mark mark = journal_get_mark(in);
    mark.time_ns = job_time(reader, mark.time_ns);
    if (!in->failed && reader->visitor.mark)
        reader->visitor.mark(reader->visitor.context, &mark);
}

static void read_rank(struct journal_reader *reader, struct cursor *in) {
    uint64_t thread = cursor_uleb(in), rank = cursor_uleb(in), size = cursor_uleb(in);
    in->failed |= rank >= size || size > INT32_MAX;
    if (!in->failed && reader->visitor.rank)
        reader->visitor.rank(reader->visitor.context,
                             &(struct journal_rank){find_thread(reader, (uint32_t)thread),
                                                    (uint32_t)rank, (uint32_t)size});
}

static void read_trace(struct journal_reader *reader, struct cursor *in) {
    if (!reader->visitor.trace || reader->skips_trace)
        return;
    uint32_t thread = find_thread(reader, (uint32_t)cursor_uleb(in));
    struct trace_decoder decoder;
    trace_decoder_init(&decoder, in);
    bool follows_damage = reader->damaged_bytes && !map_get(&reader->damage_told, thread);
    if (follows_damage)
        map_set(&reader->damage_told, thread, 1);
    for (struct trace_event event; trace_decode(&decoder, &event); follows_damage = false) {
        event.follows_gap |= follows_damage;
        event.begin_ns = job_time(reader, event.begin_ns);
        event.end_ns = job_time(reader, event.end_ns);
        event.stack = event.stack ? find_stack(reader, event.stack) : 0;
        event.function = find_object(reader, event.function);
        event.communicator = find_object(reader, event.communicator);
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
