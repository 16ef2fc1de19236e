/* A sample starts with the pid and tid, the time, and its event's id. Other records end with them,
 * less the id on the rings that take no samples. */
#include "collect/perf_source.h"

#include "base/clock.h"
#include "track/perf_records.h"

enum {
    WORD = 8,
    CACHE_LINE = 64
};

struct error *perf_source_init(struct perf_source *source, struct attribution *attribution,
                               const struct perf_request *request) {
    *source = (struct perf_source){.attribution = attribution};
    TRY(perf_events_init(&source->events, request));
    VECTOR_FOR_EACH (channel, &source->events.channels)
        vector_push(&source->readers, (struct perf_reader){source, channel});
    return NULL;
}

void perf_source_deinit(struct perf_source *source) {
    perf_events_deinit(&source->events);
    vector_deinit(&source->readers);
    map_deinit(&source->first_events);
    buffer_deinit(&source->scratch);
    buffer_deinit(&source->stack_scratch);
}

/* A thread that began during an attach may have inherited an event and been given another. */
static bool is_duplicate(struct perf_source *source, const struct perf_sample *sample,
                         uint64_t event_id) {
    uint32_t id = (uint32_t)(event_id % UINT32_MAX) + 1;
    const struct thread *thread =
        tracker_thread(source->attribution->tracker, sample->task, sample->time_ns);
    return thread && map_intern(&source->first_events, map_pair(thread->id, sample->cpu), id) != id;
}

static void read_sample(struct perf_reader *reader, uint64_t position,
                        struct perf_event_header header, uint64_t time_ns) {
    struct perf_source *source = reader->source;
    const struct perf_ring *ring = &reader->channel->ring;
    uint64_t ids = perf_ring_word(ring, position + WORD);
    struct perf_sample sample = {
        .task = {(uint32_t)ids, (uint32_t)(ids >> 32)},
        .time_ns = time_ns,
        .weight_ns = source->events.period_ns,
        .cpu = reader->channel->cpu,
        .in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
    };
    if (source->may_overlap &&
        is_duplicate(source, &sample, perf_ring_word(ring, position + 3 * WORD)))
        return;
    /* Cycles come sooner than planned when the core speeds up. */
    if (source->events.plan.request.cycles && time_ns > reader->accounted_ns)
        sample.weight_ns = (uint32_t)MIN(sample.weight_ns, time_ns - reader->accounted_ns);
    reader->accounted_ns = MAX(reader->accounted_ns, time_ns);
    position += 4 * WORD;
    if (source->events.plan.kernel) {
        size_t size = perf_ring_word(ring, position) * WORD;
        sample.kernel_addresses = perf_ring_bytes(ring, position + WORD, size, &source->scratch);
        position += WORD + size;
    }
    perf_records_read_snapshot(ring, position, &source->stack_scratch, &sample.snapshot);
    /* A thread that is being reaped has no id any more. */
    if (sample.task.tid && sample.task.tid != UINT32_MAX)
        attribution_add_perf(source->attribution, &sample);
}

static void tell_of_switch(const struct perf_source *source, uint32_t tid, enum perf_switch kind,
                           uint64_t time_ns) {
    if (source->on_switch)
        source->on_switch(source->listener, tid, kind, time_ns);
}

static void read_switch(const struct perf_source *source, struct cursor *in, uint16_t misc,
                        uint64_t time_ns) {
    enum perf_switch out =
        misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_BLOCKED;
    tell_of_switch(source, perf_records_read_task(in).tid,
                   misc & PERF_RECORD_MISC_SWITCH_OUT ? out : SWITCH_IN, time_ns);
}

/* The kernel counts lost switches too, and only so many samples fit into the time without any. */
static void count_lost(struct perf_reader *reader, uint64_t lost_so_far) {
    const struct perf_events *events = &reader->source->events;
    struct recorder *recorder = reader->source->attribution->tracker->recorder;
    if (lost_so_far <= reader->lost_counted)
        return;
    uint64_t count = lost_so_far - reader->lost_counted;
    reader->lost_counted = lost_so_far;
    if (events->plan.request.switches) {
        uint64_t now_ns = recorder_now_ns(recorder);
        uint64_t gap_ns = now_ns - MIN(MAX(reader->accounted_ns, recorder->origin_ns), now_ns);
        reader->accounted_ns = now_ns;
        count = MIN(count, gap_ns / events->period_ns + 1);
    }
    recorder->lost_samples += count;
}

/* The kernel records a loss only with the ring's next sample, and none may come. */
static void check_for_loss(struct perf_reader *reader) {
    const struct perf_ring *ring = &reader->channel->ring;
    uint64_t room = ring->size - (perf_ring_head(ring) - perf_ring_tail(ring));
    bool is_full =
        reader->channel->samples && room < 2 * (uint64_t)reader->source->events.stack_copy_size;
    if (is_full || reader->was_full)
        count_lost(reader, perf_channel_read_lost(reader->channel));
    reader->was_full = is_full;
}

static void read_loss(struct perf_reader *reader, struct cursor *in) {
    struct tracker *tracker = reader->source->attribution->tracker;
    cursor_bytes(in, WORD);
    if (reader->channel->samples) {
        reader->lost_in_records += cursor_unsigned(in, WORD);
        count_lost(reader, reader->lost_in_records);
        tell_of_switch(reader->source, 0, SWITCH_LOST, 0);
        return;
    }
    recorder_note(tracker->recorder, "The kernel dropped records of new threads or mappings, so "
                                     "some samples may lack names; a higher `ulimit -l` helps.");
    struct process *process;
    TAILQ_FOREACH(process, &tracker->processes, link) {
        tracker_read_mappings(tracker, process);
    }
}

/* The kernel lifts a throttle at its next tick, or when the thread next runs. */
static void read_unthrottle(struct perf_reader *reader, uint64_t time_ns) {
    struct recorder *recorder = reader->source->attribution->tracker->recorder;
    if (reader->throttled_at_ns)
        recorder->lost_samples += MIN(time_ns - reader->throttled_at_ns, clock_tick_ns()) /
                                  reader->source->events.period_ns;
    reader->throttled_at_ns = 0;
    recorder_note(recorder, "The kernel throttled sampling, and the time that it skipped is "
                            "[unattributed]; choose a longer sampling-interval.");
}

static void read_other(struct perf_reader *reader, struct perf_event_header header,
                       struct cursor *in, uint64_t time_ns) {
    struct tracker *tracker = reader->source->attribution->tracker;
    if (header.type == PERF_RECORD_SWITCH) {
        read_switch(reader->source, in, header.misc, time_ns);
    } else if (header.type == PERF_RECORD_MMAP2) {
        struct mapping_report report = perf_records_read_mapping(in, header);
        tracker_map(tracker, &report, time_ns);
    } else if (header.type == PERF_RECORD_COMM) {
        struct task_id task = perf_records_read_task(in);
        if (header.misc & PERF_RECORD_MISC_COMM_EXEC) {
            tracker_exec(tracker, task.pid, cursor_string(in), time_ns);
            tell_of_switch(reader->source, task.pid, SWITCH_IN, time_ns);
        } else {
            tracker_rename(tracker, task, cursor_string(in), time_ns);
        }
    } else if (header.type == PERF_RECORD_FORK) {
        struct perf_kinship kinship = perf_records_read_kinship(in);
        tracker_fork(tracker, kinship.parent, kinship.task, time_ns);
    } else if (header.type == PERF_RECORD_EXIT) {
        tracker_exit(tracker, perf_records_read_kinship(in).task, time_ns);
    } else if (header.type == PERF_RECORD_LOST) {
        read_loss(reader, in);
    } else if (header.type == PERF_RECORD_THROTTLE) {
        reader->throttled_at_ns = time_ns;
    } else if (header.type == PERF_RECORD_UNTHROTTLE) {
        read_unthrottle(reader, time_ns);
    }
}

static void deliver(void *context, uint64_t position, uint64_t time_ns) {
    struct perf_reader *reader = context;
    struct perf_ring *ring = &reader->channel->ring;
    struct perf_event_header header = perf_ring_header(ring, position);
    if (header.type == PERF_RECORD_SAMPLE) {
        read_sample(reader, position, header, time_ns);
    } else {
        struct cursor in = cursor_at(
            perf_ring_bytes(ring, position, header.size, &reader->source->scratch), sizeof header);
        read_other(reader, header, &in, time_ns);
    }
    perf_ring_release(ring, position + header.size);
}

void perf_source_gather(struct perf_source *source, struct merge *merge) {
    VECTOR_FOR_EACH (reader, &source->readers) {
        check_for_loss(reader);
        const struct perf_ring *ring = &reader->channel->ring;
        uint64_t head = perf_ring_head(ring), previous_ns = 0;
        for (uint64_t position = perf_ring_tail(ring); position < head;) {
            struct perf_event_header header = perf_ring_header(ring, position);
            uint64_t offset = header.type == PERF_RECORD_SAMPLE
                                  ? 2 * WORD
                                  : header.size - WORD - reader->channel->samples * WORD;
            uint64_t time_ns = perf_ring_word(ring, position + offset);
            if (time_ns > merge->watermark_ns || !header.size)
                break;
            previous_ns = MAX(previous_ns, time_ns);
            merge_add(merge, (struct merge_entry){previous_ns, deliver, reader, position});
            position += header.size;
            /* Overlaps the cache misses on a sample's last word and on the headers to come. */
            for (size_t ahead = 0; header.type == PERF_RECORD_SAMPLE && ahead < 4; ahead++)
                for (int64_t line = -1; line < 3; line++)
                    __builtin_prefetch(perf_ring_at(ring, position + ahead * header.size +
                                                              (uint64_t)(line * CACHE_LINE)));
        }
    }
}
