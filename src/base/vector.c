#include "base/vector.h"

#include <string.h>

/* Every VECTOR has this layout. */
struct __attribute__((may_alias)) any_vector {
    char *items;
    size_t count, capacity;
};

void vector_deinit(void *vector) {
    struct any_vector *any = vector;
    free(any->items);
    *any = (struct any_vector){0};
}

void vector_grow_untyped(void *vector, size_t capacity, size_t item_size) {
    struct any_vector *any = vector;
    if (capacity <= any->capacity)
        return;
    any->capacity = MAX(capacity, any->capacity * 2 + 8);
    any->items = memory_resize(any->items, any->capacity, item_size);
}

void vector_resize_untyped(void *vector, size_t count, size_t item_size) {
    struct any_vector *any = vector;
    vector_grow_untyped(vector, count, item_size);
    if (count > any->count)
        memset(any->items + any->count * item_size, 0, (count - any->count) * item_size);
    any->count = count;
}
