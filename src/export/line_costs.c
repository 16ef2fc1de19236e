#include "export/line_costs.h"

#include "analysis/call_counts.h"
#include "base/map.h"

struct ledger {
    const struct profile *profile;
    const struct stack_tree *tree;
    line_cost_vector *costs;
    struct map places; /* gives a site and a callee the index of their cost, plus 1 */
};

static struct line_cost *cost_of(struct ledger *ledger, uint32_t site_id, uint32_t callee) {
    const struct result *result = ledger->profile->result;
    const struct result_site *site = &result->sites.items[site_id];
    uint32_t place =
        map_intern(&ledger->places, map_pair(site_id, callee), (uint32_t)ledger->costs->count + 1);
    uint32_t file = site->file ? site->file : result->functions.items[site->function].file;
    if (place > ledger->costs->count)
        vector_push(ledger->costs,
                    (struct line_cost){site->function, file, site->line, callee, callee != 0});
    return &ledger->costs->items[place - 1];
}

/* `active` counts the frames of each function that are on the stack. */
static void enter_stack(struct ledger *ledger, uint32_t stack, const u32_vector *sites,
                        uint32_t *active) {
    const struct result *result = ledger->profile->result;
    const struct amounts *amounts = amount_table_row(&ledger->tree->amounts, stack);
    uint32_t parent = result->stacks.items[stack].parent;
    uint32_t caller =
        parent ? profile_leaf_site(ledger->profile, result->stacks.items[parent].location) : 0;
    VECTOR_FOR_EACH (site, sites) {
        uint32_t callee = result->sites.items[*site].function;
        struct line_cost *call = cost_of(ledger, caller, callee);
        if (!active[callee]++ && callee)
            for (size_t id = 0; id < ledger->tree->amounts.width; id++)
                call->amounts_ns[id] += amounts[id].total_ns;
        caller = *site;
    }
    if (!stack_tree_has_self(ledger->tree, stack))
        return;
    struct line_cost *own = cost_of(ledger, caller, 0);
    for (size_t id = 0; id < ledger->tree->amounts.width; id++)
        own->amounts_ns[id] += amounts[id].self_ns;
}

static void add_stacks(const struct profile *profile, const struct stack_tree *tree,
                       line_cost_vector *costs) {
    const struct result *result = profile->result;
    struct ledger ledger = {profile, tree, costs};
    AUTO_FREE uint32_t *active = memory_allocate(result->functions.count, sizeof(uint32_t));
    CLEANUP(vector_deinit) u32_vector sites = {0};
    enter_stack(&ledger, 0, &sites, active);
    for (struct tree_step step = {0}; tree_advance(tree->links, &step);) {
        stack_tree_sites(profile, step.node, &sites);
        if (!step.leaving) {
            enter_stack(&ledger, step.node, &sites, active);
            continue;
        }
        VECTOR_FOR_EACH (site, &sites)
            active[result->sites.items[*site].function]--;
    }
    map_deinit(&ledger.places);
}

static int compare_costs(const void *left, const void *right) {
    const struct line_cost *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    if (a->file != b->file)
        return COMPARE(a->file, b->file);
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->callee, b->callee);
}

/* A line has a site for each place that it was inlined at. */
static void merge_costs(line_cost_vector *costs) {
    vector_sort(costs, compare_costs);
    size_t kept = 0;
    VECTOR_FOR_EACH (cost, costs) {
        if (!kept || compare_costs(&costs->items[kept - 1], cost) != 0) {
            costs->items[kept++] = *cost;
            continue;
        }
        for (size_t id = 0; id < MEASURE_COUNT; id++)
            costs->items[kept - 1].amounts_ns[id] += cost->amounts_ns[id];
    }
    costs->count = kept;
}

/* Counts are by arc and not by line, so an arc's first line gets what its others leave. */
static struct error *add_counts(struct profile *profile, line_cost_vector *costs) {
    CLEANUP(call_counts_deinit) struct call_counts counts = {0};
    profile_set_measure(profile, MEASURE_CPU);
    TRY(call_counts_init(&counts, profile));
    CLEANUP(map_deinit) struct map firsts = {0};
    CLEANUP(map_deinit) struct map line_counts = {0};
    for (uint32_t i = 0; i < costs->count; i++) {
        uint64_t pair = map_pair(costs->items[i].function, costs->items[i].callee);
        map_intern(&firsts, pair, i + 1);
        map_set(&line_counts, pair, map_get(&line_counts, pair) + 1);
    }
    VECTOR_FOR_EACH (arc, &counts.arcs) {
        const struct result_function *caller = &profile->result->functions.items[arc->caller];
        uint64_t pair = map_pair(arc->caller, arc->callee);
        uint32_t lines = map_get(&line_counts, pair);
        if (arc->calls <= lines)
            continue;
        if (lines)
            costs->items[map_get(&firsts, pair) - 1].calls += arc->calls - lines;
        else
            vector_push(costs, (struct line_cost){arc->caller, caller->file, caller->line,
                                                  arc->callee, arc->calls});
    }
    vector_sort(costs, compare_costs);
    return NULL;
}

struct error *line_costs_gather(struct profile *profile, const struct stack_tree *tree,
                                line_cost_vector *costs) {
    add_stacks(profile, tree, costs);
    merge_costs(costs);
    return call_counts_exist(profile->result) ? add_counts(profile, costs) : NULL;
}
