/* The hooks of sonde.h. Each appends an event to the calling thread's stream. */
#include "runtime/annotate.h"

#include "arch/cycle_counter.h"
#include "runtime/link.h"
#include "sonde.h"

#include <string.h>
#include <sys/mman.h>

#define HOT __attribute__((always_inline)) static inline
#define COLD __attribute__((noinline, cold)) static
#define EMPTY_POOL ((struct pool){.unit_size = STREAM_BLOCK_SIZE})

enum {
    EVENTS_BETWEEN_RETRIES = 256
};

struct remembered_name {
    const char *address;
    char text[56];
};

struct stream {
    struct stream_block *block;
    /* In a block too, so that nothing is left when the thread ends. */
    struct remembered_name *names;
    uint32_t used, room; /* no room sends every event the slow way */
    bool has_gap, counts_cycles, is_busy;
    uint32_t retry_in;
};

static THREAD_LOCAL struct stream this_stream;
static void *_Atomic segment;

void annotate_reset_after_fork(void) {
    this_stream = (struct stream){0};
}

static struct pool attach_pool(void) {
    const struct channel *channel = link_to_collector.channel;
    void *none = NULL;
    long address = segment ? -1 : system_call(SYS_shmat, channel->stream_segment);
    if (address >= 0) {
        system_call(SYS_madvise, address, stream_pool_size(channel->stream_word_count),
                    MADV_DONTDUMP);
        if (!atomic_compare_exchange_strong(&segment, &none, system_pointer((uintptr_t)address)))
            system_call(SYS_shmdt, address);
    }
    return segment ? stream_pool(segment, channel->stream_word_count) : EMPTY_POOL;
}

static struct stream_block *take_block(const struct pool *pool) {
    struct stream_block *block = pool_take(pool, 1);
    if (block) {
        block->used = 0;
        block->next = 0;
    }
    return block;
}

static struct stream_block *open_stream(struct stream *stream, const struct pool *pool) {
    struct stream_block *block = take_block(pool);
    struct remembered_name *names = block ? pool_take(pool, 1) : NULL;
    struct wire_stream *record =
        names ? link_take(&link_to_collector.events, WIRE_STREAM, sizeof *record) : NULL;
    if (!record) {
        if (block)
            pool_give_back(pool, pool_index(pool, block), 1);
        if (names)
            pool_give_back(pool, pool_index(pool, names), 1);
        return NULL;
    }
    for (size_t slot = 0; slot < STREAM_CACHED_SLOTS; slot++)
        names[slot].address = NULL;
    stream->names = names;
    stream->counts_cycles = link_to_collector.channel->counts_cycles;
    record->first_block = (uint32_t)pool_index(pool, block);
    record->names_block = (uint32_t)pool_index(pool, names);
    pool_publish(&link_to_collector.events, record);
    return block;
}

HOT uint64_t read_stamp(const struct stream *stream) {
    return __builtin_expect(stream->counts_cycles, 1) ? cycle_counter_read() : link_now_ns();
}

HOT void publish(struct stream *stream, uint32_t used) {
    stream->used = used;
    atomic_store_explicit(&stream->block->used, used, memory_order_release);
}

/* Moves to a new block. False if there is none: the event is then lost, and counted. */
COLD bool grow(struct stream *stream) {
    stream->room = 0;
    if (!link_takes_annotations())
        return false;
    struct pool pool = stream->retry_in ? EMPTY_POOL : attach_pool();
    struct stream_block *block = stream->block ? take_block(&pool) : open_stream(stream, &pool);
    if (!block) {
        stream->retry_in = stream->retry_in ? stream->retry_in - 1 : EVENTS_BETWEEN_RETRIES;
        stream->has_gap = true;
        link_to_collector.channel->lost_annotations++;
        return false;
    }
    if (stream->block)
        stream->block->next = (uint32_t)pool_index(&pool, block) + 1;
    stream->block = block;
    stream->room = STREAM_BLOCK_WORDS;
    block->words[0] = stream_word(STREAM_GAP, 0, read_stamp(stream));
    publish(stream, stream->has_gap);
    stream->has_gap = false;
    return true;
}

HOT bool has_room(struct stream *stream, size_t words) {
    return __builtin_expect(stream->used + words <= stream->room, 1) || grow(stream);
}

HOT unsigned slot_of(const char *name) {
    return (unsigned)((uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >> 56);
}

/* Returns the name's slot, with room left for the event; or -1. */
__attribute__((noinline)) static int send_name(struct stream *stream, const char *name,
                                               bool is_lasting) {
    size_t length = strnlen(name, STREAM_NAME_LIMIT + 1), words = 1 + (length + 7) / 8;
    if (!has_room(stream, words + 3))
        return -1;
    unsigned slot = slot_of(name);
    struct remembered_name *remembered = &stream->names[slot];
    bool fits = length < sizeof remembered->text;
    if (fits || is_lasting) {
        remembered->address = name;
        system_copy(remembered->text, name, fits ? length : 0);
        remembered->text[fits ? length : 0] = 0;
    } else {
        slot = STREAM_SPARE_SLOT;
    }
    uint32_t used = stream->used;
    stream->block->words[used] = stream_word(STREAM_NAME, slot, length);
    system_copy(&stream->block->words[used + 1], name, length);
    publish(stream, used + (uint32_t)words);
    return (int)slot;
}

HOT void append(struct stream *stream, enum stream_kind kind, unsigned slot, uint64_t first,
                uint64_t second) {
    uint32_t used = stream->used, operands = (uint32_t)stream_operand_count(kind);
    uint64_t *words = &stream->block->words[used];
    words[0] = stream_word(kind, slot, read_stamp(stream));
    if (operands >= 1)
        words[1] = first;
    if (operands >= 2)
        words[2] = second;
    publish(stream, used + 1 + operands);
}

HOT void append_named(struct stream *stream, enum stream_kind kind, const char *name,
                      bool is_lasting, uint64_t first, uint64_t second) {
    if (!has_room(stream, 1 + stream_operand_count(kind)))
        return;
    int slot = name ? (int)slot_of(name) : STREAM_NULL_SLOT;
    if (name && (stream->names[slot].address != name ||
                 (!is_lasting && strcmp(stream->names[slot].text, name) != 0)))
        slot = send_name(stream, name, is_lasting);
    if (slot >= 0)
        append(stream, kind, (unsigned)slot, first, second);
}

COLD void count_as_lost(void) {
    if (link_takes_annotations())
        link_to_collector.channel->lost_annotations++;
}

/* The calls of a signal handler that has interrupted another call are lost, all of them, so the
 * stream stays whole and balanced. */
HOT void annotate(enum stream_kind kind, const char *name, bool is_lasting, uint64_t first,
                  uint64_t second) {
    struct stream *stream = &this_stream;
    if (stream->is_busy) {
        count_as_lost();
        return;
    }
    stream->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    append_named(stream, kind, name, is_lasting, first, second);
    atomic_signal_fence(memory_order_seq_cst);
    stream->is_busy = false;
}

static void hook_pause(void) {
    annotate(STREAM_PAUSE, NULL, false, 0, 0);
}

/* If the samplers were stopped, only the collector can start them. SIGURG does no harm should its
 * pid have passed to another process. */
static void hook_resume(void) {
    annotate(STREAM_RESUME, NULL, false, 0, 0);
    struct channel *channel = link_to_collector.channel;
    if (channel && channel->wants_waking && atomic_exchange(&channel->wants_waking, false))
        system_call(SYS_kill, channel->collector_pid, SIGURG);
}

static void hook_task_begin(const char *name) {
    annotate(STREAM_BEGIN, name, false, 0, 0);
}

static void hook_task_end(void) {
    annotate(STREAM_END, NULL, false, 0, 0);
}

void sonde_runtime_annotate(enum stream_kind kind, const char *name, bool is_lasting,
                            uint64_t first, uint64_t second) {
    if (kind == STREAM_RESUME)
        hook_resume();
    else
        annotate(kind, name, is_lasting, first, second);
}

static void hook_frame_begin(void) {
    annotate(STREAM_FRAME_BEGIN, NULL, false, 0, 0);
}

static void hook_frame_end(void) {
    annotate(STREAM_FRAME_END, NULL, false, 0, 0);
}

static void hook_mark(const char *name) {
    annotate(STREAM_MARK, name, false, 0, 0);
}

static void hook_thread_name(const char *name) {
    annotate(STREAM_THREAD_NAME, name, false, 0, 0);
}

/* Without perf, nothing else says when a process ends. */
__attribute__((destructor)) static void note_exit(void) {
    if (this_stream.block)
        annotate(STREAM_EXIT, NULL, false, 0, 0);
}

const struct sonde_hooks sonde_runtime_hooks = {
    sizeof(struct sonde_hooks), hook_pause,     hook_resume, hook_task_begin,  hook_task_end,
    hook_frame_begin,           hook_frame_end, hook_mark,   hook_thread_name,
};
