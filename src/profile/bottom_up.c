/* Each node of the call tree sends a climber towards the root. A row is the range of climbers that
 * have met the same functions so far; its children come from moving them one step and splitting the
 * range by function. */
#include "profile/bottom_up.h"

#include "profile/large_array.h"

#include <string.h>

struct climber {
    uint32_t node; /* where it is now */
    uint32_t function;
    uint32_t origin;            /* the node where it began */
    uint64_t self_ns, total_ns; /* of that node */
};

struct branch {
    struct call_row row; /* first, for the walk's comparison */
    uint32_t first, count;
};

struct climb {
    const struct call_tree *tree;
    const struct call_walk *walk;
    VECTOR(struct climber) climbers, spare;
    VECTOR(struct branch) pending;
    struct amount_table amounts; /* like the tree's, with totals as a climber has them */
    uint32_t *slots; /* by function: 1 + its index in `pending` during a split; else 0 */
};

/* By node: its total, less the time within further calls of the same function. `amounts` is a copy
 * of the tree's that is reduced likewise. */
static uint64_t *innermost_totals(const struct call_tree *tree,
                                  const struct amount_table *amounts) {
    uint64_t *totals_ns = large_array_allocate(tree->nodes.count, sizeof(uint64_t));
    AUTO_FREE uint32_t *innermost = memory_allocate(tree->function_count, sizeof(uint32_t));
    CLEANUP(vector_deinit) u32_vector shadowed = {0};
    for (struct tree_step step = {0}; tree_advance(tree->links.items, &step);) {
        const struct call_node *node = &tree->nodes.items[step.node];
        uint32_t *outer = &innermost[node->function];
        if (!step.leaving) {
            totals_ns[step.node] = node->total_ns;
            if (*outer)
                totals_ns[*outer] -= node->total_ns;
            for (size_t id = 0; *outer && id < amounts->width; id++)
                amount_table_row(amounts, *outer)[id].total_ns -=
                    amount_table_row(&tree->amounts, step.node)[id].total_ns;
            vector_push(&shadowed, *outer);
            *outer = step.node;
        } else if (shadowed.count) {
            *outer = shadowed.items[--shadowed.count];
        }
    }
    return totals_ns;
}

static void place_climbers(struct climb *climb) {
    const struct call_tree *tree = climb->tree;
    AUTO_FREE uint64_t *function_ns = memory_allocate(tree->function_count, sizeof(uint64_t));
    VECTOR_FOR_EACH (node, &tree->nodes)
        function_ns[node->function] += node->self_ns;
    AUTO_FREE uint64_t *totals_ns = innermost_totals(tree, &climb->amounts);
    climb->climbers.items = large_array_allocate(tree->nodes.count, sizeof(struct climber));
    climb->climbers.capacity = tree->nodes.count;
    for (uint32_t id = 1; id < tree->nodes.count; id++) {
        const struct call_node *node = &tree->nodes.items[id];
        if (totals_ns[id] && (!climb->walk->root || node->function == climb->walk->root) &&
            function_ns[node->function] >= MAX(climb->walk->least_ns, 1))
            vector_push(&climb->climbers,
                        (struct climber){id, node->function, id, node->self_ns, totals_ns[id]});
    }
}

static int compare_reversed(const void *left, const void *right, void *context) {
    const struct call_walk *walk = context;
    return -walk->compare(left, right, walk->context);
}

/* Orders the climbers by the branches from `base` on, whose counts are known. */
static void gather(struct climb *climb, size_t base, uint32_t first, uint32_t count) {
    uint32_t end = first;
    for (size_t i = base; i < climb->pending.count; i++) {
        end += climb->pending.items[i].count;
        climb->pending.items[i].first = end;
    }
    if (climb->spare.count < count)
        vector_resize(&climb->spare, count);
    memcpy(climb->spare.items, climb->climbers.items + first, count * sizeof(struct climber));
    for (uint32_t i = count; i--;) {
        const struct climber *climber = &climb->spare.items[i];
        struct branch *branch = &climb->pending.items[climb->slots[climber->function] - 1];
        climb->climbers.items[--branch->first] = *climber;
    }
}

static void split(struct climb *climb, uint32_t first, uint32_t count, uint32_t depth) {
    size_t base = climb->pending.count;
    for (uint32_t i = first; i < first + count; i++) {
        const struct climber *climber = &climb->climbers.items[i];
        uint32_t *slot = &climb->slots[climber->function];
        if (!*slot) {
            vector_push(&climb->pending, (struct branch){{climber->function, depth}, first});
            *slot = (uint32_t)climb->pending.count;
        }
        struct branch *branch = &climb->pending.items[*slot - 1];
        branch->row.self_ns += climber->self_ns;
        branch->row.total_ns += climber->total_ns;
        for (size_t id = 0; id < climb->amounts.width; id++)
            amounts_add(&branch->row.amounts.of[id],
                        amount_table_row(&climb->amounts, climber->origin)[id]);
        if (climber->self_ns && !branch->row.has_children)
            branch->row.has_children = climb->tree->links.items[climber->node].parent;
        branch->count++;
    }
    if (climb->pending.count > base + 1 && depth + 1 != climb->walk->depth_limit)
        gather(climb, base, first, count);
    size_t kept = base;
    for (size_t i = base; i < climb->pending.count; i++) {
        const struct branch *branch = &climb->pending.items[i];
        climb->slots[branch->row.function] = 0;
        if (branch->row.self_ns >= MAX(climb->walk->least_ns, 1))
            climb->pending.items[kept++] = *branch;
    }
    climb->pending.count = kept;
    if (kept > base + 1)
        qsort_r(climb->pending.items + base, kept - base, sizeof(struct branch), compare_reversed,
                (void *)climb->walk);
}

static void expand(struct climb *climb, const struct branch *branch) {
    bool cut =
        branch->row.depth >= BOTTOM_UP_DEPTH_LIMIT && branch->count > BOTTOM_UP_SHARING_LIMIT;
    struct climber *climbers = climb->climbers.items + branch->first;
    uint32_t count = 0;
    for (uint32_t i = 0; i < branch->count; i++) {
        struct climber climber = climbers[i];
        uint32_t parent = climb->tree->links.items[climber.node].parent;
        if (!parent)
            continue;
        climber.node = cut ? 0 : parent;
        climber.function = climb->tree->nodes.items[climber.node].function;
        climbers[count++] = climber;
    }
    split(climb, branch->first, count, branch->row.depth + 1);
}

void bottom_up_walk(const struct call_tree *tree, const struct call_walk *walk) {
    struct climb climb = {tree, walk};
    climb.slots = memory_allocate(tree->function_count, sizeof(uint32_t));
    if (tree->amounts.cells) {
        climb.amounts = amount_table_create(tree->nodes.count, tree->amounts.width);
        memcpy(climb.amounts.cells, tree->amounts.cells,
               tree->nodes.count * tree->amounts.width * sizeof(struct amounts));
    }
    place_climbers(&climb);
    split(&climb, 0, (uint32_t)climb.climbers.count, 0);
    while (climb.pending.count) {
        struct branch branch = climb.pending.items[--climb.pending.count];
        if (!walk->visit(&branch.row, walk->context))
            break;
        if (branch.row.depth + 1 != walk->depth_limit &&
            (!walk->enters || walk->enters(&branch.row, walk->context)))
            expand(&climb, &branch);
    }
    free(climb.slots);
    free(climb.amounts.cells);
    vector_deinit(&climb.climbers);
    vector_deinit(&climb.spare);
    vector_deinit(&climb.pending);
}
