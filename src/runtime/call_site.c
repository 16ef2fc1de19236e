#include "runtime/call_site.h"

#include "runtime/probe.h"
#include "runtime/stream.h"
#include "runtime/tick.h"

enum {
    PIECE_SIZE = 16 << 10,
    PARTIAL_COPY = 64 << 10, /* of a stack that is too large to copy whole */
    /* Copies have a budget, in bytes, that time refills. Each also costs the collector's work. */
    COPY_OVERHEAD = 8 << 10,
    BYTES_PER_1024_STAMPS = 24,
    BUDGET = 16 << 20,
    /* Until the collector has answered, a place is copied again only from this part of it. */
    BUDGET_FOR_REPEATS = 1 << 20,
    BUDGET_FOR_WEIGHTY_REPEATS = 8 << 20,
};

struct sites {
    struct site_table *table;
    uint32_t first_block, generation, spare_generation;
    uint64_t spent, spent_at_stamp;
};

static THREAD_LOCAL struct sites these_sites;

void call_site_reset_after_fork(void) {
    these_sites = (struct sites){0};
}

/* Each return address that matches shows that the frame of the next exists. */
STREAM_INLINE bool passes(const struct site_checks *checks, uintptr_t stack_pointer) {
    for (uint32_t i = 0; i < checks->count; i++)
        if (*(const uint32_t *)system_pointer(stack_pointer + checks->words[i].offset) !=
            checks->words[i].value)
            return false;
    return true;
}

static bool can_afford(struct sites *sites, size_t size, uint64_t budget) {
    uint64_t now = stream_stamp(&this_stream);
    uint64_t paid = (now - sites->spent_at_stamp) / 1024 * BYTES_PER_1024_STAMPS;
    if (paid) {
        sites->spent -= paid < sites->spent ? paid : sites->spent;
        sites->spent_at_stamp = now;
    }
    if (sites->spent + size + COPY_OVERHEAD > budget)
        return false;
    sites->spent += size + COPY_OVERHEAD;
    return true;
}

static void *next_piece(struct stream *stream, size_t size) {
    return stream_has_room(stream, 2 + size / 8) ? &stream->block->words[stream->used + 1] : NULL;
}

static void end_piece(struct stream *stream, unsigned slot, size_t size) {
    stream->block->words[stream->used] = stream_word(STREAM_STACK_BYTES, slot, size);
    stream_publish(stream, stream->used + 1 + (uint32_t)(size + 7) / 8);
}

static bool send_copy(struct stream *stream, const uint64_t registers[ABI_REGISTER_LIMIT],
                      size_t size) {
    void *piece = next_piece(stream, ABI_REGISTER_LIMIT * sizeof *registers);
    if (!piece)
        return false;
    system_copy(piece, registers, ABI_REGISTER_LIMIT * sizeof *registers);
    end_piece(stream, 0, ABI_REGISTER_LIMIT * sizeof *registers);
    for (size_t done = 0, wanted = 0, got = 0; done < size && got == wanted; done += got) {
        wanted = size - done < PIECE_SIZE ? size - done : PIECE_SIZE;
        if (!(piece = next_piece(stream, wanted)))
            return false;
        got = stack_copy_piece(tick_stack(), piece, registers[SYSTEM_STACK_POINTER] + done, wanted);
        end_piece(stream, 1, got);
    }
    return true;
}

static unsigned choose_victim(const struct sites *sites, unsigned first_slot) {
    const struct site_key *keys = sites->table->keys;
    unsigned oldest = first_slot;
    for (unsigned slot = first_slot; slot < first_slot + SITE_WAYS; slot++)
        if (keys[slot].generation < keys[oldest].generation)
            oldest = slot;
    return oldest;
}

static bool open_table(struct sites *sites) {
    sites->table = stream_take_blocks(SITE_TABLE_BLOCKS, &sites->first_block);
    if (sites->table)
        system_fill(sites->table->keys, 0, sizeof sites->table->keys);
    return sites->table;
}

/* `unanswered` is a slot of the same caller at the same depth, or SITE_NONE. */
static unsigned define(uint64_t return_address, const uint64_t registers[ABI_REGISTER_LIMIT],
                       unsigned first_slot, unsigned unanswered, uint64_t repeat_budget) {
    struct stream *stream = &this_stream;
    struct sites *sites = &these_sites;
    if (!stream_has_room(stream, 1) || (!sites->table && !open_table(sites)))
        return SITE_NONE;
    uintptr_t stack_pointer = registers[SYSTEM_STACK_POINTER];
    size_t size = stack_copy_size_above(tick_stack(), stack_pointer);
    size = size <= SITE_COPY_LIMIT ? size : PARTIAL_COPY;
    bool is_new = unanswered == SITE_NONE;
    bool copies = can_afford(sites, size, is_new ? BUDGET : repeat_budget);
    if (!copies && !is_new)
        return unanswered;
    if ((copies && !send_copy(stream, registers, size)) || !stream_has_room(stream, 3))
        return SITE_NONE;
    unsigned slot = copies && is_new ? choose_victim(sites, first_slot) : SITE_SPARE_SLOT;
    if (slot != SITE_SPARE_SLOT) {
        sites->table->keys[slot] =
            (struct site_key){return_address, (uint32_t)stack_pointer, ++sites->generation};
        sites->table->checks[slot].generation = 0;
    }
    stream_append(stream, STREAM_SITE, slot, stream_stamp(stream), return_address,
                  (uint64_t)sites->first_block << 32 | sites->generation);
    return slot;
}

STREAM_INLINE unsigned find_site(const void *return_address, uint64_t repeat_budget) {
    uint64_t registers[ABI_REGISTER_LIMIT], caller = (uintptr_t)return_address;
    system_read_registers(&registers);
    uintptr_t stack_pointer = registers[SYSTEM_STACK_POINTER];
    uint64_t hash = (caller ^ stack_pointer << 20) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    unsigned first_slot = (unsigned)(hash * SITE_SETS >> 32) * SITE_WAYS, unanswered = SITE_NONE;
    const struct site_table *table = these_sites.table;
    for (unsigned slot = first_slot; table && slot < first_slot + SITE_WAYS; slot++) {
        const struct site_key *key = &table->keys[slot];
        if (key->return_address != caller || key->stack_pointer != (uint32_t)stack_pointer)
            continue;
        if (table->checks[slot].generation != key->generation)
            unanswered = slot;
        else if (passes(&table->checks[slot], stack_pointer))
            return slot;
    }
    if (!link_takes_annotations() || !stream_enter(&this_stream))
        return SITE_NONE;
    unsigned slot = define(caller, registers, first_slot, unanswered, repeat_budget);
    stream_leave(&this_stream);
    return slot;
}

unsigned sonde_runtime_site(const void *return_address) {
    return find_site(return_address, BUDGET_FOR_REPEATS);
}

struct probe_site sonde_runtime_lasting_site(const void *return_address) {
    unsigned slot = find_site(return_address, BUDGET_FOR_REPEATS);
    if (slot < SITE_CACHED_SLOTS)
        return (struct probe_site){slot, these_sites.table->keys[slot].generation};
    return (struct probe_site){slot, slot == SITE_SPARE_SLOT ? ++these_sites.spare_generation : 0};
}

unsigned sonde_runtime_weighty_site(const void *return_address) {
    return find_site(return_address, BUDGET_FOR_WEIGHTY_REPEATS);
}
