#include "collect/task_table.h"

#include "base/buffer.h"

#include <fnmatch.h>
#include <string.h>

#define OTHER_NAME "[other]"
enum {
    LISTED_NAMES = 12,
    LISTED_NAME_LENGTH = 60
};

void task_table_init(struct task_table *table, struct recorder *recorder,
                     const struct collect_selection *selection) {
    *table = (struct task_table){recorder, selection};
    table->includes_matched = memory_allocate(selection->included_tasks.count, sizeof(bool));
    table->excludes_matched = memory_allocate(selection->excluded_tasks.count, sizeof(bool));
    vector_push(&table->selected, !selection->included_tasks.count);
}

void task_table_deinit(struct task_table *table) {
    interner_deinit(&table->names);
    map_deinit(&table->ids);
    vector_deinit(&table->selected);
    vector_deinit(&table->task_names);
    free(table->includes_matched);
    free(table->excludes_matched);
}

uint32_t task_table_name(struct task_table *table, const char *text) {
    if (table->names.strings.count >= TASK_NAME_LIMIT && !interner_find(&table->names, text)) {
        table->overflowed = true;
        text = OTHER_NAME;
    }
    return interner_add(&table->names, text);
}

/* Gaudi starts its names with their delimiter, a space, which no one types. */
static bool matches(const char *pattern, const char *name) {
    const char *trimmed = name + strspn(name, " ");
    return strcmp(pattern, name) == 0 || strcmp(pattern, trimmed) == 0 ||
           fnmatch(pattern, trimmed, 0) == 0;
}

/* The nearest task that an option names decides, and exclusion wins on the same one. */
static bool is_selected(struct task_table *table, uint32_t parent, const char *name) {
    const struct collect_selection *selection = table->selection;
    bool selected = table->selected.items[parent];
    for (size_t i = 0; i < selection->included_tasks.count; i++)
        if (matches(selection->included_tasks.items[i], name))
            selected = table->includes_matched[i] = true;
    for (size_t i = 0; i < selection->excluded_tasks.count; i++) {
        if (matches(selection->excluded_tasks.items[i], name)) {
            selected = false;
            table->excludes_matched[i] = true;
        }
    }
    return selected;
}

static void remember_name(struct task_table *table, uint32_t name) {
    VECTOR_FOR_EACH (known, &table->task_names)
        if (*known == name)
            return;
    if (table->task_names.count <= LISTED_NAMES)
        vector_push(&table->task_names, name);
}

uint32_t task_table_child(struct task_table *table, uint32_t parent, uint32_t name) {
    uint32_t id = map_get(&table->ids, map_pair(parent, name));
    if (id)
        return id;
    if (table->selected.count > TASK_LIMIT) {
        table->overflowed = true;
        /* A task that came after the limit takes no children, so the table stays bounded. */
        if (parent > TASK_LIMIT)
            return parent;
        name = interner_add(&table->names, OTHER_NAME);
    }
    uint32_t fresh = (uint32_t)table->selected.count;
    id = map_intern(&table->ids, map_pair(parent, name), fresh);
    if (id == fresh) {
        const char *text = interner_string(&table->names, name);
        vector_push(&table->selected, is_selected(table, parent, text));
        remember_name(table, name);
        journal_write_task(table->recorder->journal, &(struct journal_task){id, parent, text});
    }
    return id;
}

char *task_table_describe(const struct task_table *table) {
    struct buffer text = {0};
    size_t count = table->task_names.count;
    buffer_append_text(&text, count ? "Its tasks were " : "It had no tasks");
    for (size_t i = 0; i < MIN(count, LISTED_NAMES); i++)
        buffer_format(&text, "%s'%.*s'", i ? ", " : "", LISTED_NAME_LENGTH,
                      interner_string(&table->names, table->task_names.items[i]));
    buffer_append_text(&text, count > LISTED_NAMES ? " and more." : ".");
    return buffer_text(&text);
}

static void note_unmatched(const struct task_table *table, const char *option,
                           const string_vector *patterns, const bool *matched) {
    AUTO_FREE char *seen = task_table_describe(table);
    for (size_t i = 0; i < patterns->count; i++)
        if (!matched[i])
            recorder_note(table->recorder, "The task '%s' of %s never appeared. %s",
                          patterns->items[i], option, seen);
}

void task_table_conclude(const struct task_table *table) {
    const struct collect_selection *selection = table->selection;
    note_unmatched(table, "--include-task", &selection->included_tasks, table->includes_matched);
    note_unmatched(table, "--exclude-task", &selection->excluded_tasks, table->excludes_matched);
    if (table->overflowed)
        recorder_note(table->recorder,
                      "There were more than %d task names or nestings, and the rest are " OTHER_NAME
                      "; keep changing values out of the names.",
                      TASK_LIMIT);
}
