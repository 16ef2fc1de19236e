#include "analysis/event_totals.h"

#include <string.h>

enum {
    EVENT_LIMIT = 256
};
enum field {
    FIELD_KIND,
    FIELD_FLAGS,
    FIELD_COUNT,
    FIELD_ENABLED,
    FIELD_RUNNING,
    FIELD_LIMIT,
};

void event_totals_deinit(struct event_totals *totals) {
    vector_deinit(&totals->list);
    arena_deinit(&totals->arena);
}

static size_t index_of(const struct event_totals *totals, const char *name) {
    size_t index = 0;
    while (index < totals->list.count && strcmp(totals->list.items[index].name, name) != 0)
        index++;
    return index;
}

const struct event_total *event_totals_find(const struct event_totals *totals, const char *name) {
    size_t index = index_of(totals, name);
    return index < totals->list.count ? &totals->list.items[index] : NULL;
}

static void add_line(struct event_totals *totals, char *line) {
    const char *name = strsep(&line, " ");
    uint64_t fields[FIELD_LIMIT];
    for (size_t i = 0; i < FIELD_LIMIT; i++) {
        if (!line)
            return;
        fields[i] = strtoull(strsep(&line, " "), NULL, 10);
    }
    size_t index = index_of(totals, name);
    if (fields[FIELD_KIND] >= CORE_KIND_LIMIT || index >= EVENT_LIMIT)
        return;
    if (index == totals->list.count)
        vector_push(&totals->list, (struct event_total){arena_copy_string(&totals->arena, name)});
    struct event_total *total = &totals->list.items[index];
    total->flags |= (unsigned)fields[FIELD_FLAGS];
    total->enabled_ns = MAX(total->enabled_ns, (double)fields[FIELD_ENABLED]);
    total->running_ns += (double)fields[FIELD_RUNNING];
    total->count += (double)fields[FIELD_COUNT];
    total->kinds[fields[FIELD_KIND]].count += (double)fields[FIELD_COUNT];
    total->kinds[fields[FIELD_KIND]].running_ns += (double)fields[FIELD_RUNNING];
}

/* On a hybrid CPU, the counter of each kind of core is enabled all the time and runs only there. So
 * it is their sum that is scaled, and an event that some kind lacks cannot be. */
static void add_scaled(struct event_totals *totals, const struct event_total *part) {
    size_t index = index_of(totals, part->name);
    if (index >= EVENT_LIMIT)
        return;
    if (index == totals->list.count)
        vector_push(&totals->list,
                    (struct event_total){arena_copy_string(&totals->arena, part->name)});
    struct event_total *total = &totals->list.items[index];
    bool scales = part->running_ns > 0 && !(part->flags & COUNT_ON_SOME_CORES);
    total->count += part->count * (scales ? MAX(part->enabled_ns / part->running_ns, 1.0) : 1);
    total->flags |= part->flags;
    total->enabled_ns += part->enabled_ns;
    total->running_ns += part->running_ns;
    for (size_t kind = 0; kind < CORE_KIND_LIMIT; kind++) {
        total->kinds[kind].count += part->kinds[kind].count;
        total->kinds[kind].running_ns += part->kinds[kind].running_ns;
    }
}

void event_totals_add(struct event_totals *totals, const char *lines) {
    CLEANUP(event_totals_deinit) struct event_totals rank = {0};
    for (char *rest = arena_copy_string(&rank.arena, lines); rest;)
        add_line(&rank, strsep(&rest, "\n"));
    VECTOR_FOR_EACH (part, &rank.list)
        add_scaled(totals, part);
}

void event_totals_init(struct event_totals *totals, const struct result *result) {
    *totals = (struct event_totals){0};
    VECTOR_FOR_EACH (fact, &result->facts)
        if (strncmp(fact->key, FACT_EVENT_COUNTS, strlen(FACT_EVENT_COUNTS)) == 0)
            event_totals_add(totals, fact->value);
}
