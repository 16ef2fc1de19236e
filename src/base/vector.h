/* A typed array that grows. A zeroed vector is empty. Growing moves the items. */
#pragma once

#include "base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;
typedef VECTOR(const char *) string_vector;

/* Works on the address of any vector, so CLEANUP(vector_deinit) does too. Leaves it empty. */
void vector_deinit(void *vector);

void vector_grow_untyped(void *vector, size_t capacity, size_t item_size);
void vector_resize_untyped(void *vector, size_t count, size_t item_size);

#define VECTOR_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

/* The item may be a compound literal. It is evaluated before the vector grows. */
#define vector_push(vector, ...)                                                                   \
    __extension__({                                                                                \
        __typeof__(vector) push_vector = (vector);                                                 \
        __typeof__(*push_vector->items) push_item = (__VA_ARGS__);                                 \
        if (push_vector->count == push_vector->capacity)                                           \
            vector_grow_untyped(push_vector, push_vector->count + 1,                               \
                                VECTOR_ITEM_SIZE(push_vector));                                    \
        push_vector->items[push_vector->count] = push_item;                                        \
        (void)push_vector->count++;                                                                \
    })

/* Sets the count. New items are zeroed. */
#define vector_resize(vector, count) vector_resize_untyped(vector, count, VECTOR_ITEM_SIZE(vector))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, VECTOR_ITEM_SIZE(vector), compare)  \
                     : (void)0)

/* `item` points to each item in turn. The vector must not grow meanwhile. */
#define VECTOR_FOR_EACH(item, vector)                                                              \
    for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                   \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)
