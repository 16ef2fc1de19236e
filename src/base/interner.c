#include "base/interner.h"

#include <string.h>

void interner_deinit(struct interner *interner) {
    arena_deinit(&interner->arena);
    map_deinit(&interner->ids);
    vector_deinit(&interner->strings);
}

static uint64_t hash_text(const char *text) {
    size_t left = strlen(text);
    uint64_t hash = left;
    while (left) {
        uint64_t word = 0;
        size_t step = MIN(left, sizeof word);
        memcpy(&word, text, step);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
        text += step;
        left -= step;
    }
    return hash;
}

/* Strings with equal hashes take consecutive keys. Leaves `*key` at the match or a free key. */
static uint32_t search(const struct interner *interner, const char *text, uint64_t *key) {
    for (*key = hash_text(text);; ++*key) {
        uint32_t id = map_get(&interner->ids, *key);
        if (!id || strcmp(interner_string(interner, id), text) == 0)
            return id;
    }
}

uint32_t interner_add(struct interner *interner, const char *text) {
    uint64_t key;
    uint32_t id = search(interner, text, &key);
    if (!id) {
        vector_push(&interner->strings, arena_copy_string(&interner->arena, text));
        id = (uint32_t)interner->strings.count;
        map_set(&interner->ids, key, id);
    }
    return id;
}

uint32_t interner_find(const struct interner *interner, const char *text) {
    uint64_t key;
    return search(interner, text, &key);
}
