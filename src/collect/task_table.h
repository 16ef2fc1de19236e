/* The names that a program's annotations use, and its tasks. A task is a name under a parent task,
 * so its id stands for a whole nesting. */
#pragma once

#include "collect/collect.h"
#include "track/recorder.h"

/* Past these, a name becomes "[other]" and a task its parent's "[other]". */
#define TASK_NAME_LIMIT 262144
#define TASK_LIMIT 262144

struct task_table {
    struct recorder *recorder;
    const struct collect_selection *selection;
    struct interner names;
    struct map ids;        /* by parent and name */
    VECTOR(bool) selected; /* by id; task 0 is "none" */
    u32_vector task_names; /* the first few, for telling the user what there was */
    bool *includes_matched, *excludes_matched; /* by pattern */
    bool overflowed;
};

void task_table_init(struct task_table *table, struct recorder *recorder,
                     const struct collect_selection *selection);
void task_table_deinit(struct task_table *table);

uint32_t task_table_name(struct task_table *table, const char *text);
uint32_t task_table_child(struct task_table *table, uint32_t parent, uint32_t name);

/* "Its tasks were a, b and c." or "It had no tasks." The caller frees it. */
char *task_table_describe(const struct task_table *table);
/* Notes the tasks that an option named and that never appeared. */
void task_table_conclude(const struct task_table *table);
