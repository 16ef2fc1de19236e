#include "finalize/data_names.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/interner.h"
#include "base/map.h"
#include "store/own_code.h"

#include <inttypes.h>

#define CALLER_LIMIT 4

/* The program's own callers of an object's site, innermost first. */
struct lineage {
    struct result_object *object;
    uint32_t callers[CALLER_LIMIT], count;
    uint32_t name, full_name; /* interned: as it is now, and with all these callers */
};
typedef VECTOR(struct lineage) lineage_vector;

static void find_callers(const struct result *result, struct lineage *lineage) {
    bool passed = false;
    for (uint32_t stack = lineage->object->origin; stack && lineage->count < CALLER_LIMIT;
         stack = result->stacks.items[stack].parent) {
        uint32_t site = result->locations.items[result->stacks.items[stack].location].site;
        for (; site && lineage->count < CALLER_LIMIT; site = result->sites.items[site].host) {
            if (passed && own_function(result, result->sites.items[site].function))
                lineage->callers[lineage->count++] = site;
            passed |= site == lineage->object->site;
        }
    }
}

static void append_caller(const struct result *result, uint32_t caller, struct buffer *name) {
    const struct result_site *site = &result->sites.items[caller];
    buffer_format(name, ", from %s", result->functions.items[site->function].name);
    if (site->line)
        buffer_format(name, " at %s:%" PRIu32, file_base_name(result->files.items[site->file].path),
                      site->line);
}

static void lengthen_namesakes(struct result *result, const lineage_vector *lineages,
                               struct interner *names, uint32_t level) {
    CLEANUP(map_deinit) struct map full_names = {0};
    CLEANUP(map_deinit) struct map ambiguous = {0};
    VECTOR_FOR_EACH (lineage, lineages) {
        lineage->name = interner_add(names, lineage->object->name);
        if (map_intern(&full_names, lineage->name, lineage->full_name) != lineage->full_name)
            map_set(&ambiguous, lineage->name, true);
    }
    CLEANUP(buffer_deinit) struct buffer name = {0};
    VECTOR_FOR_EACH (lineage, lineages) {
        if (level >= lineage->count || !map_get(&ambiguous, lineage->name))
            continue;
        name.size = 0;
        buffer_append_text(&name, lineage->object->name);
        append_caller(result, lineage->callers[level], &name);
        lineage->object->name = arena_copy_string(&result->arena, buffer_text(&name));
    }
}

static void share_sizes(const lineage_vector *lineages, struct interner *names) {
    size_t limit = 0;
    VECTOR_FOR_EACH (lineage, lineages) {
        lineage->name = interner_add(names, lineage->object->name);
        limit = MAX(limit, (size_t)lineage->name);
    }
    AUTO_FREE uint64_t *largest = memory_allocate(limit + 1, sizeof *largest);
    VECTOR_FOR_EACH (lineage, lineages)
        largest[lineage->name] = MAX(largest[lineage->name], lineage->object->size);
    VECTOR_FOR_EACH (lineage, lineages)
        lineage->object->size = largest[lineage->name];
}

void data_names_settle(struct result *result) {
    CLEANUP(vector_deinit) lineage_vector lineages = {0};
    CLEANUP(interner_deinit) struct interner names = {0};
    CLEANUP(buffer_deinit) struct buffer name = {0};
    VECTOR_FOR_EACH (object, &result->objects) {
        if (object->role != ROLE_DATA)
            continue;
        struct lineage lineage = {object};
        find_callers(result, &lineage);
        name.size = 0;
        buffer_append_text(&name, object->name);
        for (size_t i = 0; i < lineage.count; i++)
            append_caller(result, lineage.callers[i], &name);
        lineage.full_name = interner_add(&names, buffer_text(&name));
        vector_push(&lineages, lineage);
    }
    for (uint32_t level = 0; level < CALLER_LIMIT; level++)
        lengthen_namesakes(result, &lineages, &names, level);
    share_sizes(&lineages, &names);
}
