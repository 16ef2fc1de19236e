#include "runtime/probe.h"

#include "runtime/stream.h"

enum {
    LONGEST_EVENT_WORDS = 3
};

STREAM_INLINE bool record(bool is_now, uint64_t stamp, enum stream_kind kind, unsigned site,
                          uint64_t first, uint64_t second) {
    struct stream *stream = &this_stream;
    if (!stream_enter(stream))
        return false;
    size_t words = kind == STREAM_WAIT_END ? 2 : 2 * LONGEST_EVENT_WORDS;
    bool has_room = stream_has_room(stream, words);
    if (has_room)
        stream_append(stream, kind, site, is_now ? stream_stamp(stream) : stamp, first, second);
    stream_leave(stream);
    return has_room;
}

bool sonde_runtime_event(enum stream_kind kind, unsigned site, uint64_t first, uint64_t second) {
    return record(true, 0, kind, site, first, second);
}

bool sonde_runtime_event_at(uint64_t stamp, enum stream_kind kind, unsigned site, uint64_t first,
                            uint64_t second) {
    return record(false, stamp, kind, site, first, second);
}

uint64_t sonde_runtime_stamp(void) {
    const struct channel *channel = link_to_collector.channel;
    if (this_stream.block)
        return stream_stamp(&this_stream);
    return !channel || channel->counts_cycles ? cycle_counter_read() : link_now_ns();
}

static void *share(enum stream_kind kind, size_t count, bool zeroes) {
    uint32_t index = 0;
    void *block =
        this_stream.is_busy || !stream_owner_mark[0] ? NULL : stream_take_blocks(count, &index);
    if (block && zeroes)
        system_fill(block, 0, count * STREAM_BLOCK_SIZE);
    return block && sonde_runtime_event(kind, SITE_NONE, index, count) ? block : NULL;
}

void *sonde_runtime_share(enum stream_kind kind) {
    return share(kind, 1, false);
}

void *sonde_runtime_share_zeroed(enum stream_kind kind) {
    return share(kind, 1, true);
}

void *sonde_runtime_share_many(enum stream_kind kind, size_t count) {
    return share(kind, count, true);
}

bool sonde_runtime_record(uint64_t stamp, unsigned site, const void *record, size_t size) {
    struct stream *stream = &this_stream;
    if (!stream_enter(stream))
        return false;
    uint32_t count = (uint32_t)(size / sizeof(uint64_t));
    bool has_room = stream_has_room(stream, 2 + count);
    if (has_room) {
        uint64_t *words = &stream->block->words[stream->used];
        words[0] = stream_word(STREAM_MPI_RECORD, site, stamp);
        words[1] = count;
        for (size_t i = 0; i < count; i++)
            __builtin_memcpy(&words[2 + i], (const char *)record + i * sizeof *words,
                             sizeof *words);
        stream_publish(stream, stream->used + 2 + count);
    }
    stream_leave(stream);
    return has_room;
}

bool sonde_runtime_traces_mpi(void) {
    return link_to_collector.channel && link_to_collector.channel->traces_mpi;
}

struct heap_settings sonde_runtime_heap_settings(void) {
    return link_to_collector.channel ? link_to_collector.channel->heap : (struct heap_settings){0};
}

bool sonde_runtime_counts_cycles(void) {
    return link_to_collector.channel && link_to_collector.channel->counts_cycles;
}
