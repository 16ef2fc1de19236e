#include "profile/call_tree.h"

#include "base/map.h"

/* Most nodes have a few children, which are searched in turn. Later ones go into a map. */
#define LISTED_CHILDREN 4

struct builder {
    struct call_tree *tree;
    const struct profile *profile;
    const uint32_t *aliases;
    struct map children;
    u32_vector functions;
};

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t function) {
    struct call_tree *tree = builder->tree;
    uint32_t fresh = (uint32_t)tree->nodes.count;
    uint32_t last_listed = 0;
    size_t listed = 0;
    for (uint32_t child = tree->links.items[parent].first_child; child && listed < LISTED_CHILDREN;
         child = tree->links.items[child].next_sibling, listed++) {
        if (tree->nodes.items[child].function == function)
            return child;
        last_listed = child;
    }
    if (listed == LISTED_CHILDREN) {
        uint32_t child = map_intern(&builder->children, map_pair(parent, function), fresh);
        if (child != fresh)
            return child;
    }
    uint32_t *place = last_listed ? &tree->links.items[last_listed].next_sibling
                                  : &tree->links.items[parent].first_child;
    struct tree_links links = {.parent = parent, .next_sibling = *place};
    *place = fresh;
    vector_push(&tree->links, links);
    vector_push(&tree->nodes, (struct call_node){.function = function});
    return fresh;
}

static uint32_t descend(struct builder *builder, uint32_t node, uint32_t location) {
    const struct result_site *sites = builder->profile->result->sites.items;
    u32_vector *functions = &builder->functions;
    for (uint32_t site = profile_leaf_site(builder->profile, location); site;
         site = sites[site].host)
        vector_push(functions, sites[site].function);
    while (functions->count) {
        uint32_t function = functions->items[--functions->count];
        node = child_of(builder, node, builder->aliases ? builder->aliases[function] : function);
    }
    return node;
}

struct error *call_tree_init(struct call_tree *tree, struct profile *profile,
                             const uint32_t *aliases) {
    const struct result *result = profile->result;
    const struct result_stack *stacks = result->stacks.items;
    *tree = (struct call_tree){.function_count = result->functions.count};
    TRY(profile_weigh(profile));
    vector_resize(&tree->nodes, 1);
    vector_resize(&tree->links, 1);

    AUTO_FREE bool *used = memory_allocate(result->stacks.count, sizeof(bool));
    for (size_t stack = result->stacks.count - 1; stack; stack--) {
        used[stack] |= profile->stack_ns[stack] != 0;
        used[stacks[stack].parent] |= used[stack];
    }
    struct builder builder = {tree, profile, aliases};
    AUTO_FREE uint32_t *node_of = memory_allocate(result->stacks.count, sizeof(uint32_t));
    for (size_t stack = 1; stack < result->stacks.count; stack++) {
        if (!used[stack])
            continue;
        node_of[stack] = descend(&builder, node_of[stacks[stack].parent], stacks[stack].location);
        tree->nodes.items[node_of[stack]].self_ns += profile->stack_ns[stack];
    }
    map_deinit(&builder.children);
    vector_deinit(&builder.functions);

    struct call_node *nodes = tree->nodes.items;
    for (size_t node = tree->nodes.count - 1; node; node--) {
        nodes[node].total_ns += nodes[node].self_ns;
        nodes[tree->links.items[node].parent].total_ns += nodes[node].total_ns;
    }
    return NULL;
}

void call_tree_deinit(struct call_tree *tree) {
    vector_deinit(&tree->nodes);
    vector_deinit(&tree->links);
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
        struct call_row row = {node->function, depth, node->self_ns, node->total_ns};
        if (node->total_ns >= walk->least_ns)
            vector_push(pending, (struct pending_node){row, child});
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
        push_children(tree, walk, next.node, next.row.depth + 1, &pending);
    }
}
