#include "profile/loop_table.h"

#include "profile/loop_times.h"
#include "store/column_cache.h"

void loop_table_destroy(void *table) {
    struct loop_table *loops = table;
    if (!loops)
        return;
    source_loops_deinit(&loops->source);
    free(loops->numbers);
    free(loops->frames);
    free(loops);
}

static struct error *fill(struct loop_table *table, const struct result *result) {
    TRY(source_loops_init(&table->source, result));
    size_t count = table->source.loops.count;
    table->numbers = memory_allocate(count, sizeof *table->numbers);
    table->frames = memory_allocate(count, sizeof *table->frames);
    for (size_t id = 1; id < count; id++) {
        const struct source_loop *loop = &table->source.loops.items[id];
        const struct result_site *site = &result->sites.items[loop->site];
        uint32_t owner = table->source.map.functions.items[loop->function].function;
        table->frames[id] =
            (struct result_function){loop->name, "",         result->functions.items[owner].module,
                                     site->file, site->line, .flags = ""};
    }
    return loop_times_number(&table->source, NULL, table->numbers);
}

struct making {
    const struct result *result;
    struct error **error;
};

static void *make(const void *context) {
    const struct making *making = context;
    struct loop_table *table = memory_allocate(1, sizeof *table);
    *making->error = fill(table, making->result);
    if (!*making->error)
        return table;
    loop_table_destroy(table);
    return NULL;
}

struct error *loop_table_load(struct profile *profile) {
    struct error *error = NULL;
    struct making making = {profile->result, &error};
    if (profile->loops)
        return NULL;
    if (profile->result->column_cache)
        profile->loops =
            column_cache_derive(profile->result, DERIVED_LOOPS, make, loop_table_destroy, &making);
    else
        profile->loops = profile->own_loops = make(&making);
    return error;
}
