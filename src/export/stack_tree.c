#include "export/stack_tree.h"

struct error *stack_tree_init(struct stack_tree *tree, struct profile *profile) {
    const struct result *result = profile->result;
    size_t count = result->stacks.count;
    struct measure_list measures = measure_list_of(result);
    *tree = (struct stack_tree){measures, amount_table_create(count, measure_list_width(&measures)),
                                memory_allocate(count, sizeof(struct tree_links))};
    for (size_t i = 0; i < tree->measures.count; i++) {
        enum measure_id id = tree->measures.ids[i];
        profile_set_measure(profile, id);
        TRY(profile_weigh(profile));
        for (size_t stack = 0; stack < count; stack++)
            amount_table_row(&tree->amounts, stack)[id] =
                (struct amounts){profile->stack_ns[stack], profile->stack_ns[stack]};
    }
    for (uint32_t stack = (uint32_t)count - 1; stack; stack--) {
        uint32_t parent = result->stacks.items[stack].parent;
        bool has_total = false;
        for (size_t id = 0; id < tree->amounts.width; id++) {
            uint64_t total_ns = amount_table_row(&tree->amounts, stack)[id].total_ns;
            amount_table_row(&tree->amounts, parent)[id].total_ns += total_ns;
            has_total |= total_ns != 0;
        }
        if (has_total)
            tree_attach(tree->links, stack, parent);
    }
    return NULL;
}

void stack_tree_deinit(struct stack_tree *tree) {
    free(tree->amounts.cells);
    free(tree->links);
    *tree = (struct stack_tree){0};
}

bool stack_tree_has_self(const struct stack_tree *tree, uint32_t stack) {
    for (size_t id = 0; id < tree->amounts.width; id++)
        if (amount_table_row(&tree->amounts, stack)[id].self_ns)
            return true;
    return false;
}

void stack_tree_sites(const struct profile *profile, uint32_t stack, u32_vector *sites) {
    const struct result *result = profile->result;
    sites->count = 0;
    for (uint32_t site = profile_leaf_site(profile, result->stacks.items[stack].location); site;
         site = result->sites.items[site].host)
        vector_push(sites, site);
    for (size_t low = 0, high = sites->count; low + 1 < high; low++, high--) {
        uint32_t inner = sites->items[low];
        sites->items[low] = sites->items[high - 1];
        sites->items[high - 1] = inner;
    }
}
