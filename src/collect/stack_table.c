#include "collect/stack_table.h"

#include <string.h>

void stack_table_deinit(struct stack_table *table) {
    vector_deinit(&table->frames);
    vector_deinit(&table->ends);
    map_deinit(&table->ids);
}

struct frame_list stack_table_get(const struct stack_table *table, uint32_t id) {
    if (!id)
        return (struct frame_list){0};
    uint32_t begin = id > 1 ? table->ends.items[id - 2] : 0;
    return (struct frame_list){table->frames.items + begin, table->ends.items[id - 1] - begin};
}

void stack_table_append(const struct stack_table *table, uint32_t id, u64_vector *frames) {
    struct frame_list stack = stack_table_get(table, id);
    for (size_t i = 0; i < stack.count; i++)
        vector_push(frames, stack.frames[i]);
}

uint32_t stack_table_add(struct stack_table *table, struct frame_list stack) {
    if (!stack.count)
        return 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < stack.count; i++)
        hash = (hash ^ hash >> 29 ^ stack.frames[i]) * UINT64_C(0x9e3779b97f4a7c15);
    for (uint32_t id; (id = map_get(&table->ids, hash)); hash++) {
        struct frame_list known = stack_table_get(table, id);
        if (known.count == stack.count &&
            memcmp(known.frames, stack.frames, stack.count * sizeof(frame_code)) == 0)
            return id;
    }
    frame_code incomplete = frame_make(0, MARKER_INCOMPLETE);
    if (table->frames.count >= STACK_TABLE_FRAME_LIMIT && stack.frames[0] != incomplete)
        return stack_table_add(table, (struct frame_list){&incomplete, 1});
    for (size_t i = 0; i < stack.count; i++)
        vector_push(&table->frames, stack.frames[i]);
    vector_push(&table->ends, (uint32_t)table->frames.count);
    map_set(&table->ids, hash, (uint32_t)table->ends.count);
    return (uint32_t)table->ends.count;
}

uint32_t stack_table_write(const struct stack_table *table, uint32_t id, uint32_t thread,
                           struct journal_writer *journal) {
    struct frame_list stack = stack_table_get(table, id);
    return journal_write_stack(journal, thread, stack.frames, stack.count);
}
