#include "profile/call_tree.h"

#include "profile/call_shape.h"
#include "profile/loop_frames.h"

#include <string.h>

/* Returns the node of each stack that has time, which the caller frees. */
static uint32_t *grow(struct call_tree *tree, const struct profile *profile,
                      const uint64_t *stack_ns, const uint32_t *aliases) {
    const struct result *result = profile->result;
    uint32_t *node_of = call_shape_build(tree, profile, stack_ns, aliases);
    struct call_node *nodes = tree->nodes.items;
    for (size_t stack = 1; stack < result->stacks.count; stack++)
        if (stack_ns[stack])
            nodes[node_of[stack]].self_ns += stack_ns[stack];
    for (size_t node = tree->nodes.count - 1; node; node--) {
        nodes[node].total_ns += nodes[node].self_ns;
        nodes[tree->links.items[node].parent].total_ns += nodes[node].total_ns;
    }
    return node_of;
}

struct error *call_tree_init(struct call_tree *tree, struct profile *profile,
                             const uint32_t *aliases) {
    *tree = (struct call_tree){.function_count = loop_frames_count(profile)};
    TRY(profile_weigh(profile));
    tree->whole_ns = tree->wholes_ns[MEASURE_CPU] = profile->total_ns;
    free(grow(tree, profile, profile->stack_ns, aliases));
    return NULL;
}

static void sum_measure(struct call_tree *tree, enum measure_id id, const uint64_t *stack_ns,
                        const uint32_t *node_of, size_t stack_count) {
    for (size_t stack = 1; stack < stack_count; stack++)
        amount_table_row(&tree->amounts, node_of[stack])[id].self_ns += stack_ns[stack];
    for (size_t node = tree->nodes.count - 1; node; node--) {
        struct amounts *amounts = &amount_table_row(&tree->amounts, node)[id];
        amounts->total_ns += amounts->self_ns;
        amount_table_row(&tree->amounts, tree->links.items[node].parent)[id].total_ns +=
            amounts->total_ns;
    }
}

struct error *call_tree_init_measures(struct call_tree *tree, struct profile *profile,
                                      const struct measure_list *measures) {
    if (measures->count == 1)
        return call_tree_init(tree, profile, NULL);
    *tree = (struct call_tree){.function_count = loop_frames_count(profile)};
    size_t stack_count = profile->result->stacks.count;
    AUTO_FREE uint64_t *measured_ns =
        memory_allocate(measures->count * stack_count, sizeof(uint64_t));
    /* Backwards, which leaves the profile weighed by CPU time. */
    for (size_t i = measures->count; i--;) {
        profile_set_measure(profile, measures->ids[i]);
        TRY(profile_weigh(profile));
        memcpy(measured_ns + i * stack_count, profile->stack_ns, stack_count * sizeof(uint64_t));
        tree->wholes_ns[measures->ids[i]] = profile->total_ns;
    }
    double factors[MEASURE_COUNT];
    tree->whole_ns = measure_list_scale(measures, profile->lead, tree->wholes_ns, factors);
    AUTO_FREE uint64_t *prominence_ns = memory_allocate(stack_count, sizeof(uint64_t));
    for (size_t i = 0; i < measures->count; i++)
        for (size_t stack = 0; stack < stack_count; stack++)
            prominence_ns[stack] += (uint64_t)(factors[measures->ids[i]] *
                                               (double)measured_ns[i * stack_count + stack]);
    AUTO_FREE uint32_t *node_of = grow(tree, profile, prominence_ns, NULL);
    tree->amounts = amount_table_create(tree->nodes.count, measure_list_width(measures));
    for (size_t i = 0; i < measures->count; i++)
        sum_measure(tree, measures->ids[i], measured_ns + i * stack_count, node_of, stack_count);
    return NULL;
}

void call_tree_deinit(struct call_tree *tree) {
    vector_deinit(&tree->nodes);
    vector_deinit(&tree->links);
    free(tree->amounts.cells);
    tree->amounts = (struct amount_table){0};
}

struct pending_node {
    struct call_row row; /* first, for the walk's comparison */
    uint32_t node;
};
typedef VECTOR(struct pending_node) pending_vector;

static int compare_reversed(const void *left, const void *right, void *context) {
    const struct call_walk *walk = context;
    return -walk->compare(left, right, walk->context);
}

static void push_children(const struct call_tree *tree, const struct call_walk *walk,
                          uint32_t parent, uint32_t depth, pending_vector *pending) {
    size_t first = pending->count;
    for (uint32_t child = tree->links.items[parent].first_child; child;
         child = tree->links.items[child].next_sibling) {
        const struct call_node *node = &tree->nodes.items[child];
        if (node->total_ns < walk->least_ns)
            continue;
        vector_push(pending, (struct pending_node){
                                 {node->function, depth, node->self_ns, node->total_ns}, child});
        vector_last(pending)->row.has_children = tree->links.items[child].first_child;
        amount_table_read(&tree->amounts, child, &vector_last(pending)->row.amounts);
    }
    if (pending->count > first + 1)
        qsort_r(pending->items + first, pending->count - first, sizeof(*pending->items),
                compare_reversed, (void *)walk);
}

void call_tree_walk(const struct call_tree *tree, const struct call_walk *walk) {
    CLEANUP(vector_deinit) pending_vector pending = {0};
    push_children(tree, walk, 0, 0, &pending);
    while (pending.count) {
        struct pending_node next = pending.items[--pending.count];
        if (!walk->visit(&next.row, walk->context))
            return;
        if (!walk->enters || walk->enters(&next.row, walk->context))
            push_children(tree, walk, next.node, next.row.depth + 1, &pending);
    }
}
