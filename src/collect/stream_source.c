/* The program may have written anything into its blocks, so every index and length is checked. */
#include "collect/stream_source.h"

#include "arch/cycle_counter.h"
#include "base/text.h"
#include "collect/site_reader.h"
#include "track/proc_files.h"

#include <string.h>

#define STILL_THERE UINT64_MAX
enum {
    STREAMS_BETWEEN_SWEEPS = 16
};

struct stream_reader {
    struct annotated_thread *thread;
    uint32_t block, names_block;
    uint32_t position, used; /* in words; `used` is as last read */
    uint64_t time_ns;        /* of the event at `position`, or else of the one before */
    uint64_t stamped_ns;     /* that event's own */
    uint64_t gone_at_drain;  /* after which its thread was first missed */
    uint32_t names[STREAM_SLOT_LIMIT];
    struct site_reader sites;
};

static void free_stream(struct stream_reader *stream) {
    site_reader_deinit(&stream->sites);
    free(stream);
}

void stream_source_deinit(struct stream_source *source) {
    VECTOR_FOR_EACH (stream, &source->streams)
        free_stream(*stream);
    vector_deinit(&source->streams);
    vector_deinit(&source->heap);
}

static struct stream_block *block_of(const struct stream_source *source,
                                     const struct stream_reader *stream) {
    return pool_unit(&source->host->streams, stream->block);
}

static bool is_block(const struct stream_source *source, uint32_t index) {
    return index < source->host->streams.word_count * POOL_WORD_UNITS;
}

/* False if the stream has no word to read now. */
static bool refill(struct stream_source *source, struct stream_reader *stream) {
    for (size_t hops = 0; hops < 4; hops++) {
        struct stream_block *block = block_of(source, stream);
        uint32_t next = block->next, used = block->used;
        stream->used = MIN(used, STREAM_BLOCK_WORDS);
        if (stream->position < stream->used)
            return true;
        if (!next || !is_block(source, next - 1))
            break;
        block->next = 0; /* so that blocks that were linked in a circle come to an end */
        pool_give_back(&source->host->streams, stream->block, 1);
        stream->block = next - 1;
        stream->position = stream->used = 0;
    }
    return false;
}

static uint32_t intern_name(struct annotations *annotations, const char *bytes, size_t length) {
    char text[STREAM_NAME_LIMIT + 2] = "";
    memcpy(text, bytes, length);
    bool is_long = length > STREAM_NAME_LIMIT;
    if (is_long) {
        /* Not in the middle of a character. */
        for (length = STREAM_NAME_LIMIT;
             length > STREAM_NAME_LIMIT - 3 && (text[length] & 0xc0) == 0x80;)
            length--;
        text[length] = 0;
    }
    size_t known = annotations->tasks.names.strings.count;
    uint32_t name = task_table_name(&annotations->tasks, *text ? text : "[unnamed]");
    if (name > known) {
        size_t step = 1;
        for (const char *at = text; *at && step; at += step)
            step = text_decode(at, &(uint32_t){0});
        annotations->faults[FAULT_LONG_NAME] += is_long;
        annotations->faults[FAULT_INVALID_NAME] += !step;
    }
    return name;
}

static void read_bytes(struct stream_source *source, struct stream_reader *stream, uint64_t word) {
    bool is_name = stream_word_kind(word) == STREAM_NAME;
    size_t length =
        MIN(word >> STREAM_STAMP_SHIFT, is_name ? STREAM_NAME_LIMIT + 1 : STREAM_BLOCK_SIZE);
    uint32_t first = stream->position + 1;
    stream->position = first + (uint32_t)(length + 7) / 8;
    if (stream->position > STREAM_BLOCK_WORDS)
        return;
    const char *bytes = (const char *)(block_of(source, stream)->words + first);
    if (is_name)
        stream->names[stream_word_slot(word)] = intern_name(source->annotations, bytes, length);
    else
        site_reader_add_bytes(&stream->sites, stream_word_slot(word),
                              (struct span){(const uint8_t *)bytes, length});
}

/* Moves to the next event, and returns whether there is one before the watermark. */
static inline bool peek(struct stream_source *source, struct stream_reader *stream) {
    while (stream->position < stream->used || refill(source, stream)) {
        uint64_t word = block_of(source, stream)->words[stream->position];
        if (stream_word_kind(word) <= STREAM_STACK_BYTES) {
            read_bytes(source, stream, word);
            continue;
        }
        uint64_t time_ns = stream_source_time_ns(source, word);
        if ((int64_t)(time_ns - source->watermark_ns) > 0)
            return false;
        stream->stamped_ns = time_ns;
        if ((int64_t)(time_ns - stream->time_ns) > 0)
            stream->time_ns = time_ns;
        return true;
    }
    return false;
}

/* There may be millions of these in a second, and nothing depends on their order among other
 * threads' events. So all that follow each other are delivered as one. */
static void gather_repeats(const struct stream_source *source, struct stream_reader *stream,
                           uint32_t first, struct annotation *event) {
    const uint64_t *words = block_of(source, stream)->words;
    int64_t last = (int64_t)((double)(int64_t)(source->watermark_ns - source->latest.time_ns) /
                             source->ns_per_stamp);
    uint32_t end = first + 2;
    while (end + 2 <= stream->used && stream_word_kind(words[end]) == STREAM_MPI_AGAIN &&
           stream_word_since(words[end], source->latest.stamp) <= last)
        end += 2;
    event->record = &words[first];
    event->operands[0] = end <= STREAM_BLOCK_WORDS ? end - first : 0;
    stream->position = end;
}

static inline void apply_next(struct stream_source *source, struct stream_reader *stream) {
    const uint64_t *words = block_of(source, stream)->words;
    uint32_t first = stream->position++;
    uint64_t word = words[first];
    unsigned slot = stream_word_slot(word);
    struct annotation event = {stream_word_kind(word), .time_ns = stream->time_ns,
                               .early_ns = stream->time_ns - stream->stamped_ns, .slot = slot};
    event.name = event.kind < STREAM_FIRST_PROBE ? stream->names[slot]
                                                 : site_reader_stack(&stream->sites, slot);
    for (size_t i = 0;
         i < stream_operand_count(event.kind) && stream->position < STREAM_BLOCK_WORDS; i++)
        event.operands[i] = words[stream->position++];
    if (event.kind == STREAM_MPI_AGAIN) {
        gather_repeats(source, stream, first, &event);
    } else if (event.kind == STREAM_MPI_RECORD) {
        event.record = &words[stream->position];
        event.operands[0] = MIN(event.operands[0], STREAM_BLOCK_WORDS - stream->position);
        stream->position += (uint32_t)event.operands[0];
    }
    if (event.kind == STREAM_SITE)
        site_reader_define(&stream->sites, source, stream->thread->task_id, slot, &event);
    else
        annotations_apply(source->annotations, stream->thread, &event);
}

static void sift_down(struct stream_source *source) {
    struct stream_reader **heap = source->heap.items;
    for (size_t parent = 0, child; (child = 2 * parent + 1) < source->heap.count; parent = child) {
        child += child + 1 < source->heap.count && heap[child + 1]->time_ns < heap[child]->time_ns;
        struct stream_reader *upper = heap[parent];
        if (upper->time_ns <= heap[child]->time_ns)
            return;
        heap[parent] = heap[child];
        heap[child] = upper;
    }
}

static void offer(struct stream_source *source, struct stream_reader *stream) {
    if (!peek(source, stream))
        return;
    size_t child = source->heap.count;
    vector_push(&source->heap, stream);
    struct stream_reader **heap = source->heap.items;
    for (; child && heap[(child - 1) / 2]->time_ns > stream->time_ns; child = (child - 1) / 2)
        heap[child] = heap[(child - 1) / 2];
    heap[child] = stream;
}

void stream_source_open(struct stream_source *source, struct wire_stream record) {
    struct annotations *annotations = source->annotations;
    struct thread *thread =
        tracker_thread(annotations->tracker, (struct task_id){record.header.pid, record.header.tid},
                       record.header.time_ns);
    if (!thread || roster_find(&annotations->threads, thread->id) ||
        !is_block(source, record.first_block) || !is_block(source, record.names_block))
        return;
    struct stream_reader *stream = memory_allocate(1, sizeof *stream);
    stream->thread = annotations_add_thread(annotations, thread);
    stream->gone_at_drain = STILL_THERE;
    stream->block = record.first_block;
    stream->names_block = record.names_block;
    stream->time_ns = stream->thread->last_seen_ns = record.header.time_ns;
    vector_push(&source->streams, stream);
    source->opened_since_sweep++;
    offer(source, stream);
}

/* The narrowest of a few tries, since one may be interrupted. */
static struct clock_pair read_clocks(const struct stream_source *source) {
    const struct recorder *recorder = source->annotations->tracker->recorder;
    struct clock_pair best = {0};
    for (uint64_t try = 0, narrowest = UINT64_MAX; try < 3; try++) {
        uint64_t before = cycle_counter_read(), time_ns = recorder_now_ns(recorder);
        uint64_t width = cycle_counter_read() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_pair){source->host->counts_cycles ? before + width / 2 : time_ns,
                                       time_ns};
        }
    }
    return best;
}

void stream_source_gather(struct stream_source *source, uint64_t watermark_ns) {
    /* Short threads would use up the pool between two of the regular sweeps. */
    if (source->opened_since_sweep >= STREAMS_BETWEEN_SWEEPS)
        stream_source_sweep(source, false);
    source->drain_count++;
    source->watermark_ns = watermark_ns;
    source->latest = read_clocks(source);
    if (!source->first.time_ns)
        source->first = source->latest;
    source->ns_per_stamp = (double)(source->latest.time_ns - source->first.time_ns + 1) /
                           (double)(source->latest.stamp - source->first.stamp + 1);
    source->annotations->faults[FAULT_LOST] = source->host->channel->lost_annotations;
    VECTOR_FOR_EACH (stream, &source->streams)
        offer(source, *stream);
}

void stream_source_advance(struct stream_source *source, uint64_t time_ns) {
    while (source->heap.count && source->heap.items[0]->time_ns <= time_ns) {
        struct stream_reader *stream = source->heap.items[0];
        apply_next(source, stream);
        if (!peek(source, stream))
            source->heap.items[0] = source->heap.items[--source->heap.count];
        if (source->heap.count > 1)
            sift_down(source);
    }
}

/* A thread has been read to its end once a drain that started after it was missed is over. The next
 * one's watermark may be older than the sweep, so that takes two. */
void stream_source_sweep(struct stream_source *source, bool all) {
    size_t kept = 0;
    source->opened_since_sweep = 0;
    VECTOR_FOR_EACH (each, &source->streams) {
        struct stream_reader *stream = *each;
        *each = NULL;
        struct task_id id = stream->thread->task_id;
        if (!all && source->drain_count - MIN(stream->gone_at_drain, source->drain_count) < 2) {
            if (stream->gone_at_drain == STILL_THERE && proc_thread_is_gone(id.pid, id.tid))
                stream->gone_at_drain = source->drain_count;
            source->streams.items[kept++] = stream;
            continue;
        }
        stream->thread->is_gone = stream->gone_at_drain != STILL_THERE;
        annotations_end_thread(source->annotations, stream->thread);
        if (stream->gone_at_drain != STILL_THERE) {
            pool_give_back(&source->host->streams, stream->block, 1);
            pool_give_back(&source->host->streams, stream->names_block, 1);
            site_reader_give_back(&stream->sites, &source->host->streams);
        }
        free_stream(stream);
    }
    source->streams.count = kept;
}
