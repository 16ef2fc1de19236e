#include "profile/loop_table.h"

#include "profile/grouping.h"
#include "profile/loop_keys.h"
#include "store/column_cache.h"

struct ranked_loop {
    uint32_t loop;
    struct amounts times;
};

void loop_table_destroy(void *table) {
    struct loop_table *loops = table;
    if (!loops)
        return;
    source_loops_deinit(&loops->source);
    free(loops->numbers);
    free(loops->frames);
    free(loops);
}

static int compare_ranked(const void *left, const void *right) {
    const struct ranked_loop *first = left, *second = right;
    int order = COMPARE(second->times.self_ns, first->times.self_ns);
    if (!order)
        order = COMPARE(second->times.total_ns, first->times.total_ns);
    return order ? order : COMPARE(first->loop, second->loop);
}

static struct error *number_loops(struct loop_table *table, const struct result *result) {
    struct selection everything = {0};
    CLEANUP(profile_deinit) struct profile whole = {0};
    TRY(profile_init(&whole, result, &everything));
    whole.loops = table;
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    TRY(grouping_init(&grouping, &whole, &(struct key_list){{&key_table[KEY_LOOP]}, 1},
                      GROUPING_SELF_AND_TOTAL));
    CLEANUP(vector_deinit) VECTOR(struct ranked_loop) ranking = {0};
    VECTOR_FOR_EACH (group, &grouping.groups) {
        struct subject subject = grouping_subject(&grouping, group);
        uint32_t loop = loop_key_loop(&whole, &subject);
        if (loop)
            vector_push(&ranking, (struct ranked_loop){loop, {group->self_ns, group->total_ns}});
    }
    vector_sort(&ranking, compare_ranked);
    for (uint32_t i = 0; i < ranking.count; i++)
        table->numbers[ranking.items[i].loop] = i + 1;
    return NULL;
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
    return number_loops(table, result);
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
