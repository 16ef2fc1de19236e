#include "runtime/stream.h"

#include <sys/mman.h>

#define EMPTY_POOL ((struct pool){.unit_size = STREAM_BLOCK_SIZE})

enum {
    EVENTS_BETWEEN_RETRIES = 256
};

THREAD_LOCAL struct stream this_stream;
static void *_Atomic segment;

_Alignas(SYSTEM_LARGEST_PAGE_SIZE) volatile bool stream_owner_mark[SYSTEM_LARGEST_PAGE_SIZE];

void stream_start(void) {
    this_stream = (struct stream){0};
    system_call(SYS_madvise, stream_owner_mark, sizeof stream_owner_mark, MADV_WIPEONFORK);
    stream_owner_mark[0] = true;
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

bool stream_grow(struct stream *stream) {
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
    block->words[0] = stream_word(STREAM_GAP, 0, stream_stamp(stream));
    stream_publish(stream, stream->has_gap);
    stream->has_gap = false;
    return true;
}

void stream_count_as_lost(void) {
    if (link_takes_annotations())
        link_to_collector.channel->lost_annotations++;
}

void *stream_take_blocks(size_t count, uint32_t *index) {
    struct pool pool = link_takes_annotations() ? attach_pool() : EMPTY_POOL;
    void *blocks = pool_take(&pool, count);
    if (blocks)
        *index = (uint32_t)pool_index(&pool, blocks);
    return blocks;
}
