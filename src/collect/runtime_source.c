/* The program may have written anything into the channel, and may still be writing: each record's
 * fixed part is copied out before it is checked and used. */
#include "collect/runtime_source.h"

#include "base/clock.h"
#include "track/proc_files.h"

#include <unistd.h>

void runtime_source_init(struct runtime_source *source, struct runtime_host *host,
                         struct attribution *attribution, bool tracks) {
    *source = (struct runtime_source){
        host, attribution, tracks, {{source, &host->events}, {source, &host->stacks}}};
    host->channel->reports_mappings = tracks;
    source->streams = (struct stream_source){host, attribution->annotations, attribution, tracks};
    stream_source_gather(&source->streams, 0);
}

void runtime_source_deinit(struct runtime_source *source) {
    stream_source_deinit(&source->streams);
}

static void advance_streams(void *streams, uint64_t time_ns) {
    stream_source_advance(streams, time_ns);
}

static struct task_id task_of(const struct wire_header *header) {
    return (struct task_id){header->pid, header->tid};
}

static void read_thread(struct runtime_source *source, struct wire_thread record) {
    struct tracker *tracker = source->attribution->tracker;
    struct task_id task = task_of(&record.header);
    uint64_t time_ns = record.header.time_ns;
    enum wire_kind kind = record.header.kind;
    record.name[WIRE_NAME_SIZE - 1] = 0;
    if (source->tracks) {
        if (kind == WIRE_IMAGE)
            tracker_exec(tracker, task.pid, record.name, time_ns);
        else if (kind == WIRE_THREAD)
            tracker_fork(tracker, (struct task_id){record.parent_pid, record.parent_tid}, task,
                         time_ns);
        tracker_rename(tracker, task, record.name, time_ns);
    }
    struct thread *thread = tracker_thread(tracker, task, time_ns);
    if (thread && kind == WIRE_THREAD_END)
        tracker_exit(tracker, task, time_ns);
    else if (thread)
        attribution_set_ticking(source->attribution, thread, kind != WIRE_NO_TICKS);
    if (kind == WIRE_NO_TICKS)
        recorder_note(tracker->recorder,
                      "Some threads could not get a timer, so part of their time is "
                      "[unattributed]; raise `ulimit -i` or `ulimit -v`.");
}

static void read_mapping(struct runtime_source *source, struct span bytes) {
    struct wire_mapping record = *(const struct wire_mapping *)bytes.bytes;
    size_t path_offset = offsetof(struct wire_mapping, path);
    AUTO_FREE char *path =
        memory_format("%.*s", (int)(bytes.size - path_offset), bytes.bytes + path_offset);
    /* The loader knows a library by a link's name, and the kernel by the file's. */
    AUTO_FREE char *resolved = *path == '/' ? realpath(path, NULL) : NULL;
    struct mapping_report report = {
        .pid = record.header.pid,
        .begin_address = record.begin_address,
        .end_address = record.end_address,
        .file_offset = record.file_offset,
        .path = resolved ? resolved : path,
        .build_id = {record.build_id, MIN(record.build_id_size, sizeof record.build_id)},
        .inode = record.inode,
        .initial = record.initial,
    };
    tracker_map(source->attribution->tracker, &report, record.header.time_ns);
    OBSERVERS_CALL(&source->attribution->annotations->observers, mapped, report.pid,
                   record.header.time_ns);
}

static void read_tick(struct runtime_source *source, struct span bytes) {
    struct wire_tick record = *(const struct wire_tick *)bytes.bytes;
    struct tick_sample tick = {.task = task_of(&record.header),
                               .time_ns = record.header.time_ns,
                               .user_ns = record.user_ns,
                               .system_ns = record.system_ns,
                               .cpu = MIN(record.cpu, CPU_UNKNOWN),
                               .snapshot = {&abi_native}};
    memcpy(tick.snapshot.registers.values, record.registers, sizeof record.registers);
    tick.snapshot.registers.known = REGISTER_BIT(ABI_REGISTER_LIMIT) - 1;
    struct cursor in = cursor_at(bytes, offsetof(struct wire_tick, bytes));
    for (size_t i = 0; i < COUNT_OF(record.copies); i++)
        tick.snapshot.memory.copies[i] =
            (struct stack_copy){record.copies[i].address, cursor_bytes(&in, record.copies[i].size)};
    if (source->tracks) {
        record.name[WIRE_NAME_SIZE - 1] = 0;
        tracker_rename(source->attribution->tracker, tick.task, record.name, tick.time_ns);
    }
    if (attribution_add_tick(source->attribution, &tick, source->tracks))
        return;
    runtime_host_find_mappings(source->host, source->attribution->tracker, tick.task, tick.time_ns);
    attribution_add_tick(source->attribution, &tick, false);
}

/* At least 1, and never past the end of the record's word. */
static unsigned units_of(const struct wire_header *header, size_t index) {
    unsigned most = POOL_WORD_UNITS - index % POOL_WORD_UNITS;
    return header->units ? MIN(header->units, most) : 1;
}

static void deliver(void *context, uint64_t index, uint64_t time_ns) {
    (void)time_ns;
    const struct runtime_reader *reader = context;
    struct runtime_source *source = reader->source;
    const void *record = pool_unit(reader->pool, index);
    struct wire_header header = *(const struct wire_header *)record;
    unsigned units = units_of(&header, index);
    struct span bytes = {record, units * reader->pool->unit_size};
    if (header.kind >= WIRE_IMAGE && header.kind <= WIRE_NO_TICKS)
        read_thread(source, *(const struct wire_thread *)record);
    else if (header.kind == WIRE_MAPPING && bytes.size > sizeof(struct wire_mapping))
        read_mapping(source, bytes);
    else if (header.kind == WIRE_STREAM)
        stream_source_open(&source->streams, *(const struct wire_stream *)record);
    else if (header.kind == WIRE_UNLOAD)
        tracker_unload(source->attribution->tracker, header.pid);
    else if (header.kind == WIRE_TICK && bytes.size > sizeof(struct wire_tick))
        read_tick(source, bytes);
    else if (header.kind == WIRE_EXIT_TIME)
        attribution_add_exit_time(source->attribution, task_of(&header), header.time_ns,
                                  (uint32_t)((const struct wire_exit_time *)record)->system_ns);
    pool_give_back(reader->pool, index, units);
}

static uint32_t words_used(const struct pool *pool) {
    uint32_t used = pool->state->words_used;
    return MIN(used, pool->word_count);
}

void runtime_source_gather(struct runtime_source *source, struct merge *merge) {
    const struct channel *channel = source->host->channel;
    source->host->unloads_at_gather = channel->unloads;
    stream_source_gather(&source->streams, merge->watermark_ns);
    merge->advance = advance_streams;
    merge->streams = &source->streams;
    uint64_t lost_ticks = channel->lost_ticks;
    source->attribution->tracker->recorder->lost_samples += lost_ticks - source->lost_ticks;
    source->lost_ticks = lost_ticks;
    if (channel->lost_events)
        recorder_note(source->attribution->tracker->recorder,
                      "The collector fell behind, and records of new threads or libraries were "
                      "dropped, so some samples may lack names; leave it a CPU.");
    for (size_t i = 0; i < COUNT_OF(source->readers); i++) {
        struct runtime_reader *reader = &source->readers[i];
        for (size_t word = 0, used = words_used(reader->pool); word < used; word++) {
            for (uint64_t ready = reader->pool->state->words[word].ready; ready;
                 ready &= ready - 1) {
                size_t index = word * POOL_WORD_UNITS + (size_t)__builtin_ctzll(ready);
                const struct wire_header *header = pool_unit(reader->pool, index);
                if (header->time_ns <= merge->watermark_ns)
                    merge_add(merge, (struct merge_entry){header->time_ns, deliver, reader, index});
            }
        }
    }
}

/* A header that is not yet written holds old bytes, which are unlikely to pass for all of this. */
static bool is_abandoned(const struct wire_header *header, uint64_t origin_ns, uint64_t now_ns) {
    return header->kind == WIRE_TICK && header->time_ns > origin_ns &&
           header->time_ns < now_ns - NS_PER_S && proc_thread_is_gone(header->pid, header->tid);
}

void runtime_source_reclaim(struct runtime_source *source, uint64_t now_ns) {
    const struct pool *pool = &source->host->stacks;
    uint64_t origin_ns = source->attribution->tracker->recorder->origin_ns;
    for (size_t word = 0, used = words_used(pool); word < used; word++) {
        for (uint64_t left = pool->state->words[word].taken; left;) {
            unsigned first = (unsigned)__builtin_ctzll(left);
            size_t index = word * POOL_WORD_UNITS + first;
            struct wire_header header = *(const struct wire_header *)pool_unit(pool, index);
            unsigned units = units_of(&header, index);
            if (is_abandoned(&header, origin_ns, now_ns) &&
                !(pool->state->words[word].ready >> first & 1))
                pool_give_back(pool, index, units);
            left &= ~pool_run_mask(first, units);
        }
    }
}
