/* Stacks that the collector has to keep for a while, such as a waiter's. Each has one id, from 1.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "store/journal_writer.h"

/* Past this, a new stack is only [incomplete]. */
#define STACK_TABLE_FRAME_LIMIT (UINT32_C(8) << 20)

/* Leaf first. */
struct frame_list {
    const frame_code *frames;
    size_t count;
};

/* A zeroed table is empty. */
struct stack_table {
    u64_vector frames;
    u32_vector ends; /* by id, less one */
    struct map ids;  /* by hash */
};

void stack_table_deinit(struct stack_table *table);

/* The frames must not be the table's own. No frames give 0. */
uint32_t stack_table_add(struct stack_table *table, struct frame_list stack);
/* Valid until the next addition. Stack 0 has no frames. */
struct frame_list stack_table_get(const struct stack_table *table, uint32_t id);
/* Appends a stack's frames, to be edited. */
void stack_table_append(const struct stack_table *table, uint32_t id, u64_vector *frames);
/* Its id in the journal, which holds until the next flush. */
uint32_t stack_table_write(const struct stack_table *table, uint32_t id, uint32_t thread,
                           struct journal_writer *journal);
