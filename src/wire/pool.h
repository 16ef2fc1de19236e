/* Shared memory that any thread of any process can take records from without waiting, in a signal
 * handler too. A record is a run of units within one word of 64, taken with one compare-and-swap.
 * There is no order to keep, so a writer that is stopped or killed holds up no one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define POOL_WORD_UNITS 64
#define POOL_WORD_LIMIT 512

struct pool_state {
    _Atomic uint32_t words_used; /* no later word was ever touched */
    struct pool_word {
        _Atomic uint64_t taken; /* a bit for each unit */
        _Atomic uint64_t ready; /* the bit of each finished record's first unit */
    } words[POOL_WORD_LIMIT];
};

/* One process's private view, which the others cannot corrupt. */
struct pool {
    struct pool_state *state;
    uint8_t *units;
    size_t unit_size;
    uint32_t word_count;
};

/* `count` is 1 to 64. */
static inline uint64_t pool_run_mask(unsigned first, unsigned count) {
    return UINT64_MAX >> (POOL_WORD_UNITS - count) << first;
}

/* Sets the lowest run of `count` clear bits, and returns the first; or -1. */
static inline int pool_take_bits(_Atomic uint64_t *word, unsigned count) {
    uint64_t taken = atomic_load_explicit(word, memory_order_relaxed);
    for (;;) {
        uint64_t starts = ~taken;
        for (unsigned length = 1; length < count && starts; length++)
            starts &= starts >> 1;
        if (!starts)
            return -1;
        unsigned first = (unsigned)__builtin_ctzll(starts);
        if (atomic_compare_exchange_weak(word, &taken, taken | pool_run_mask(first, count)))
            return (int)first;
    }
}

static inline void *pool_unit(const struct pool *pool, size_t index) {
    return pool->units + index * pool->unit_size;
}

/* NULL if there is no room. The lowest room is taken, which keeps the touched memory small. */
static inline void *pool_take(const struct pool *pool, size_t count) {
    for (uint32_t word = 0; word < pool->word_count && count <= POOL_WORD_UNITS; word++) {
        int first = pool_take_bits(&pool->state->words[word].taken, (unsigned)count);
        if (first < 0)
            continue;
        uint32_t used = atomic_load(&pool->state->words_used);
        while (used <= word &&
               !atomic_compare_exchange_weak(&pool->state->words_used, &used, word + 1))
            continue;
        return pool_unit(pool, (size_t)word * POOL_WORD_UNITS + (size_t)first);
    }
    return NULL;
}

static inline size_t pool_index(const struct pool *pool, const void *record) {
    return (size_t)((const uint8_t *)record - pool->units) / pool->unit_size;
}

static inline void pool_publish(const struct pool *pool, const void *record) {
    size_t index = pool_index(pool, record);
    atomic_fetch_or(&pool->state->words[index / POOL_WORD_UNITS].ready,
                    UINT64_C(1) << index % POOL_WORD_UNITS);
}

static inline void pool_give_back(const struct pool *pool, size_t index, unsigned count) {
    struct pool_word *word = &pool->state->words[index / POOL_WORD_UNITS];
    uint64_t run = pool_run_mask(index % POOL_WORD_UNITS, count);
    atomic_fetch_and(&word->ready, ~run);
    atomic_fetch_and(&word->taken, ~run);
}
