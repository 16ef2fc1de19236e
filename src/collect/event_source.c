/* A sample has the pid and tid, the time, a data address, its event's id, the registers and the
 * stack, and for an event with addresses the latency. */
#include "collect/event_source.h"

#include "base/clock.h"
#include "track/perf_records.h"
#include "track/user_frames.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define WORD UINT64_C(8)
#define LONGEST_RESCALE_INTERVAL_NS (2 * NS_PER_S)

static void list_threads(const struct tracker *tracker, const struct perf_request *request,
                         u32_vector *tids) {
    if (!request->attaches) {
        vector_push(tids, request->tid);
        return;
    }
    for (struct process *process = TAILQ_FIRST(&tracker->processes); process;
         process = TAILQ_NEXT(process, link))
        for (struct thread *thread = LIST_FIRST(&process->threads); thread;
             thread = LIST_NEXT(thread, link))
            vector_push(tids, thread->tid);
}

static void describe_sampled(struct event_source *source, struct journal_writer *journal) {
    unsigned number = 0;
    VECTOR_FOR_EACH (event, &source->plan.events) {
        source->has_addresses |= event->has_addresses;
        if (!event->period || event->has_addresses)
            continue;
        AUTO_FREE char *key = memory_format(FACT_EVENT "%u", number);
        AUTO_FREE char *period_key = memory_format(FACT_EVENT_PERIOD "%u", number++);
        journal_write_fact(journal, key, "%s", event->name);
        journal_write_fact(journal, period_key, "%" PRIu64, event->period);
    }
}

void event_source_open(struct event_source *source, struct attribution *attribution,
                       const struct perf_events *clock) {
    struct recorder *recorder = attribution->tracker->recorder;
    source->attribution = attribution;
    if (source->plan.why_no_hardware)
        journal_write_fact(recorder->journal, FACT_NO_HARDWARE_EVENTS, "%s",
                           source->plan.why_no_hardware);
    CLEANUP(vector_deinit) u32_vector tids = {0};
    list_threads(attribution->tracker, &clock->plan.request, &tids);
    event_counts_init(&source->counts, &source->plan, &clock->plan, &tids, recorder);
    if (!event_plan_samples(&source->plan))
        return;
    int failure = event_rings_init(&source->rings, &source->plan, clock, &tids);
    if (failure)
        recorder_note(recorder,
                      "No events could be sampled (%s); fewer events, or a higher `ulimit -l` "
                      "and `ulimit -n`, may help.",
                      strerror(failure));
    else
        describe_sampled(source, recorder->journal);
    VECTOR_FOR_EACH (ring, &source->rings.list)
        ring->reader = source;
}

void event_source_deinit(struct event_source *source) {
    event_rings_deinit(&source->rings);
    event_counts_deinit(&source->counts);
    event_plan_deinit(&source->plan);
    buffer_deinit(&source->scratch);
}

void event_source_set_sampling(struct event_source *source, bool sampling) {
    event_counts_set_counting(&source->counts, sampling);
    event_rings_set_sampling(&source->rings, sampling);
}

static const struct event_stream *find_stream(const struct event_ring *ring, uint64_t id) {
    VECTOR_FOR_EACH (stream, &ring->streams)
        VECTOR_FOR_EACH (known, &stream->ids)
            if (*known == id)
                return stream;
    return NULL;
}

bool event_source_read_sample(const struct event_ring *ring, uint64_t position,
                              struct buffer *scratch, struct event_sample *sample) {
    const struct perf_ring *records = &ring->ring;
    const struct event_stream *stream =
        find_stream(ring, perf_ring_word(records, position + 4 * WORD));
    if (!stream)
        return false;
    uint64_t ids = perf_ring_word(records, position + WORD);
    unsigned mode = perf_ring_header(records, position).misc & PERF_RECORD_MISC_CPUMODE_MASK;
    *sample =
        (struct event_sample){stream,
                              {.task = {(uint32_t)ids, (uint32_t)(ids >> 32)},
                               .time_ns = perf_ring_word(records, position + 2 * WORD),
                               .cpu = ring->cpu,
                               .in_kernel = mode == PERF_RECORD_MISC_KERNEL},
                              .amount = (uint64_t)((double)stream->event->period * stream->scale),
                              .data_address = perf_ring_word(records, position + 3 * WORD)};
    position =
        perf_records_read_snapshot(records, position + 5 * WORD, scratch, &sample->perf.snapshot);
    if (stream->event->has_addresses)
        sample->latency_cycles = perf_ring_word(records, position);
    return true;
}

static void write_sample(struct event_source *source, struct event_sample *sample) {
    struct attribution *attribution = source->attribution;
    struct recorder *recorder = attribution->tracker->recorder;
    struct task_id task = sample->perf.task;
    /* A thread that is being reaped has no id any more. */
    if (!task.tid || task.tid == UINT32_MAX || recorder->paused)
        return;
    struct thread *thread = tracker_thread(attribution->tracker, task, sample->perf.time_ns);
    if (!thread)
        return;
    struct sample row = {
        .time_ns = sample->perf.time_ns, .thread = thread->id, .cpu = sample->perf.cpu};
    if (!annotations_label(attribution->annotations, thread->process->id, &row))
        return;
    u64_vector *frames = &attribution->frames;
    frames->count = 0;
    /* Of an event that happens nowhere but in the kernel, the caller is the news. */
    if (sample->perf.in_kernel && !sample->stream->event->needs_kernel)
        vector_push(frames, frame_make(0, MARKER_KERNEL));
    user_frames_append(&attribution->rules, thread->process, &sample->perf.snapshot, frames);
    OBSERVERS_CALL(&attribution->annotations->observers, edit_stack, thread->id, frames);
    tracker_store_thread(attribution->tracker, thread);
    row.time_ns = recorder_elapsed_ns(recorder, row.time_ns);
    row.stack = journal_write_stack(recorder->journal, thread->id, frames->items, frames->count);
    if (sample->stream->event->has_addresses) {
        source->on_address(source->listener, thread, row, sample);
        return;
    }
    row.value = sample->stream->number;
    for (uint64_t left = sample->amount; left; left -= row.weight_ns) {
        row.weight_ns = (uint32_t)MIN(left, UINT32_MAX);
        journal_write_row(recorder->journal, SERIES_EVENTS, &row);
    }
}

static void note_loss(const struct event_source *source) {
    recorder_note(source->attribution->tracker->recorder,
                  "Events came faster than they could be sampled, so those in bursts are "
                  "underrated; raise N in event-config=EVENT:sa=N.");
}

static void deliver(void *context, uint64_t position, uint64_t time_ns) {
    (void)time_ns;
    struct event_ring *ring = context;
    struct event_source *source = ring->reader;
    struct perf_event_header header = perf_ring_header(&ring->ring, position);
    struct event_sample sample;
    if (header.type == PERF_RECORD_LOST || header.type == PERF_RECORD_THROTTLE)
        note_loss(source);
    else if (header.type == PERF_RECORD_SAMPLE &&
             event_source_read_sample(ring, position, &source->scratch, &sample) &&
             (!sample.stream->event->has_addresses || source->on_address))
        write_sample(source, &sample);
    perf_ring_release(&ring->ring, position + header.size);
}

static void gather_ring(struct event_source *source, struct event_ring *ring, struct merge *merge) {
    const struct perf_ring *records = &ring->ring;
    uint64_t head = perf_ring_head(records), position = perf_ring_tail(records), time_ns = 0;
    /* The kernel records a loss only with the ring's next sample, and none may come. */
    if (records->size - (head - position) < source->rings.stack_copy_size)
        note_loss(source);
    while (position < head) {
        struct perf_event_header header = perf_ring_header(records, position);
        if (header.type == PERF_RECORD_SAMPLE)
            time_ns = MAX(time_ns, perf_ring_word(records, position + 2 * WORD));
        if (time_ns > merge->watermark_ns || !header.size)
            break;
        merge_add(merge, (struct merge_entry){time_ns, deliver, ring, position});
        position += header.size;
    }
}

void event_source_gather(struct event_source *source, struct merge *merge) {
    if (!source->rings.list.count)
        return;
    uint64_t elapsed_ns =
        recorder_elapsed_ns(source->attribution->tracker->recorder, merge->watermark_ns);
    if (elapsed_ns >= source->rescale_at_ns) {
        event_rings_rescale(&source->rings);
        source->rescale_at_ns = elapsed_ns + MIN(elapsed_ns / 8, LONGEST_RESCALE_INTERVAL_NS);
    }
    VECTOR_FOR_EACH (ring, &source->rings.list)
        if (ring->clocks.count)
            gather_ring(source, ring, merge);
}
