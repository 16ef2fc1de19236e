/* Numbers distinct strings 1, 2, 3, ... and keeps a copy of each. A zeroed interner is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct interner {
    struct arena arena;
    struct map ids;
    string_vector strings; /* the string of id N is at N - 1 */
};

void interner_deinit(struct interner *interner);

uint32_t interner_add(struct interner *interner, const char *text);
/* 0 if the string was never added. */
uint32_t interner_find(const struct interner *interner, const char *text);

/* Valid until the interner is released. */
static inline const char *interner_string(const struct interner *interner, uint32_t id) {
    return interner->strings.items[id - 1];
}
