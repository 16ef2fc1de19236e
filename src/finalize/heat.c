#include "finalize/heat.h"

#include <string.h>

#define CALLEE_DISCOUNT 32

void heat_add(const struct heat_map *map, struct heat *sum, struct heat part) {
    sum->self_ns += part.self_ns;
    sum->total_ns = MIN(sum->total_ns + part.total_ns, map->run_ns);
}

void heat_map_init(struct heat_map *map, const struct result *result, const u64_vector *stack_ns) {
    *map = (struct heat_map){
        .location_count = result->locations.count,
        .locations = memory_allocate(result->locations.count, sizeof(struct heat)),
        .modules = memory_allocate(result->modules.count, sizeof(struct heat)),
    };
    VECTOR_FOR_EACH (time_ns, stack_ns)
        map->run_ns += *time_ns;
    AUTO_FREE uint64_t *callees_ns = memory_allocate(stack_ns->count, sizeof *callees_ns);
    const struct result_stack *stacks = result->stacks.items;
    const struct result_location *locations = result->locations.items;
    for (size_t id = stack_ns->count - 1; id > 0; id--) {
        struct heat heat = {stack_ns->items[id], stack_ns->items[id] + callees_ns[id]};
        callees_ns[stacks[id].parent] += heat.total_ns;
        heat_add(map, &map->locations[stacks[id].location], heat);
        uint32_t module = locations[stacks[id].location].module;
        if (module == locations[stacks[stacks[id].parent].location].module)
            heat.total_ns = 0;
        heat_add(map, &map->modules[module], heat);
    }
}

void heat_map_deinit(struct heat_map *map) {
    free(map->locations);
    free(map->modules);
}

static int compare_ranks(const void *left, const void *right) {
    const struct heat_rank *a = left;
    const struct heat_rank *b = right;
    int order = COMPARE(b->heat.self_ns + b->heat.total_ns / CALLEE_DISCOUNT,
                        a->heat.self_ns + a->heat.total_ns / CALLEE_DISCOUNT);
    return order ? order : COMPARE(a->id, b->id);
}

void heat_rank(const struct heat *items, size_t count, heat_ranking *ranking) {
    for (uint32_t id = 1; id < count; id++)
        if (items[id].total_ns)
            vector_push(ranking, (struct heat_rank){id, items[id]});
    vector_sort(ranking, compare_ranks);
}
