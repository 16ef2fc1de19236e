#include "collect/io.h"

#include "base/clock.h"
#include "collect/io_files.h"

#include <string.h>

enum {
    FILE_LIMIT = 100000,
    BRIEF_FILE_LIMIT = 500, /* where I/O is not what the analysis is about */
    SUM_LIMIT = 1 << 16,
    /* Sums are held back until so many sampling intervals have passed for each, so that they stay
     * a small part of the journal. */
    INTERVALS_PER_SUM = 50,
};
#define LONGEST_HOLD_NS (60 * NS_PER_S)

struct sum_key {
    uint32_t thread, stack, object, direction, task, frame, region;
};

struct sum {
    struct sum_key key;
    uint64_t begin_ns, count, duration_ns, bytes;
};

struct io {
    struct collector *collector;
    struct io_files files;
    bool is_brief;
    VECTOR(struct sum) sums;
    struct map indexes; /* by the hash of a key, counted from 1 */
    uint64_t written_at_ns;
    uint32_t first_thread;                   /* 0 until a process has the wrappers */
    uint64_t seen_bytes[IO_DIRECTION_COUNT]; /* of those that the kernel counts too */
};

static void destroy(void *self) {
    struct io *io = self;
    io_files_deinit(&io->files);
    vector_deinit(&io->sums);
    map_deinit(&io->indexes);
    free(io);
}

static void write_sum(struct collector *collector, struct sum sum) {
    struct recorder *recorder = &collector->recorder;
    struct sample row = {recorder_elapsed_ns(recorder, sum.begin_ns),
                         .thread = sum.key.thread,
                         .stack = stack_table_write(&collector->annotations.stacks, sum.key.stack,
                                                    sum.key.thread, recorder->journal),
                         .cpu = CPU_UNKNOWN,
                         .task = sum.key.task,
                         .frame = sum.key.frame,
                         .region = sum.key.region,
                         .object = sum.key.object,

                         .peer = sum.key.direction};
    recorder_add_calls(recorder, SERIES_IO, row, sum.count, sum.duration_ns, sum.bytes);
}

static void write_sums(struct io *io, uint64_t time_ns) {
    VECTOR_FOR_EACH (sum, &io->sums)
        write_sum(io->collector, *sum);
    io->sums.count = 0;
    map_deinit(&io->indexes);
    io->written_at_ns = time_ns;
}

static struct sum *find_sum(struct io *io, const struct sum_key *key, uint64_t begin_ns) {
    uint64_t hash = map_pair(key->thread << 2 | key->direction, key->stack) ^
                    map_pair(key->task, key->object) * UINT64_C(0x9e3779b97f4a7c15) ^
                    map_pair(key->region, key->frame) * UINT64_C(0xc2b2ae3d27d4eb4f);
    uint32_t index = map_get(&io->indexes, hash);
    if (index && memcmp(&io->sums.items[index - 1].key, key, sizeof *key) == 0)
        return &io->sums.items[index - 1];
    if (io->sums.count >= SUM_LIMIT)
        write_sums(io, begin_ns);
    vector_push(&io->sums, (struct sum){*key, begin_ns});
    map_set(&io->indexes, hash, (uint32_t)io->sums.count);
    return vector_last(&io->sums);
}

static void add_call(struct io *io, const struct annotated_thread *thread,
                     const struct annotation *event) {
    struct collector *collector = io->collector;
    union io_call call = {.operands = {event->operands[0], event->operands[1]}};
    enum io_direction direction = call.traits & IO_READS    ? IO_READ
                                  : call.traits & IO_WRITES ? IO_WRITE
                                                            : IO_OTHER;
    if (!(call.traits & IO_BYPASSES_TOTALS))
        io->seen_bytes[direction] += call.bytes;
    struct sample labels = {.thread = thread->id};
    if (collector->recorder.paused ||
        !annotations_label(&collector->annotations, thread->process_id, &labels))
        return;
    double duration_ns = (double)call.stamps * collector->samplers.runtime.streams.ns_per_stamp;
    uint64_t elapsed_ns = recorder_elapsed_ns(&collector->recorder, event->time_ns);
    uint64_t taken_ns = (uint64_t)MIN(duration_ns + 0.5, (double)elapsed_ns);
    struct sum_key key = {
        thread->id,   event->stack, io_files_object(&io->files, thread->process_id, call.number),
        direction,    labels.task,  io->is_brief ? 0 : labels.frame,
        labels.region};
    struct sum *sum = find_sum(io, &key, event->time_ns - taken_ns);
    sum->count += !(call.traits & IO_CONTINUES);
    sum->duration_ns += taken_ns;
    sum->bytes += call.bytes;
}

static void start_process(struct io *io, const struct annotated_thread *thread, bool sees_streams) {
    struct recorder *recorder = &io->collector->recorder;
    if (!io->first_thread) {
        io->first_thread = thread->id;
        journal_write_fact(recorder->journal, FACT_IO_RECORDED, "1");
    }
    if (!sees_streams)
        recorder_note(recorder, "This C library's stdio cannot be intercepted, so the I/O of FILE "
                                "streams is missing.");
}

static void take_event(void *self, const struct annotated_thread *thread,
                       const struct annotation *event) {
    struct io *io = self;
    if (event->kind == STREAM_IO_CALL)
        add_call(io, thread, event);
    else if (event->kind == STREAM_IO_NAME || event->kind == STREAM_IO_FILE)
        io_files_add(&io->files, thread, event);
    else if (event->kind == STREAM_IO_START)
        start_process(io, thread, event->operands[0]);
    else if (event->kind == STREAM_GAP)
        io_files_abandon(&io->files, thread->id);
}

static void stream_end(void *self, const struct annotated_thread *thread) {
    io_files_abandon(&((struct io *)self)->files, thread->id);
}

/* The kernel's totals are of the whole run, so they say nothing about a part of it. */
static void write_unseen(struct io *io) {
    struct collector *collector = io->collector;
    const uint64_t totals[IO_DIRECTION_COUNT] = {
        [IO_READ] = collector->target.read_bytes, [IO_WRITE] = collector->target.written_bytes};
    if (collector->recorder.pause_count || collector->recorder.paused || collector->stopped ||
        !collector->recorded_share || !collector->options->follow_children)
        return;
    struct sum sum = {{.thread = io->first_thread}};
    for (enum io_direction direction = IO_READ; direction <= IO_WRITE; direction++) {
        if (totals[direction] <= io->seen_bytes[direction])
            continue;
        if (!sum.key.object)
            sum.key.object = recorder_add_object(&collector->recorder,
                                                 (struct journal_object){.role = ROLE_IO,
                                                                         .kind = FILE_KIND_UNSEEN,
                                                                         .label = "[unseen]"});
        sum.key.direction = direction;
        sum.bytes = totals[direction] - io->seen_bytes[direction];
        write_sum(collector, sum);
    }
}

static void flush(void *self, uint64_t time_ns, bool final) {
    struct io *io = self;
    uint64_t hold_ns = io->sums.count * INTERVALS_PER_SUM * io->collector->options->interval_ns;
    if (final || time_ns >= io->written_at_ns + MIN(hold_ns, LONGEST_HOLD_NS))
        write_sums(io, time_ns);
    if (final && io->first_thread)
        write_unseen(io);
}

static void conclude(void *self, uint64_t time_ns) {
    (void)time_ns;
    struct io *io = self;
    if (!io->first_thread)
        recorder_note(&io->collector->recorder,
                      "I/O was not recorded. That needs a dynamically linked program that Sonde "
                      "has launched.");
}

struct observing io_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy,
                                             .event = take_event,
                                             .stream_end = stream_end,
                                             .conclude = conclude,
                                             .flush = flush};
    struct io *io = memory_allocate(1, sizeof *io);
    io->collector = collector;
    io->is_brief = collector->options->analysis->sources != SOURCE_IO;
    io->files =
        (struct io_files){&collector->recorder, io->is_brief ? BRIEF_FILE_LIMIT : FILE_LIMIT};
    io->written_at_ns = recorder_now_ns(&collector->recorder);
    target_count_bytes(&collector->target);
    return (struct observing){&observer, io};
}
