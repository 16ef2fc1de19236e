#include "profile/call_shape.h"

#include "base/map.h"
#include "profile/large_array.h"
#include "profile/loop_frames.h"
#include "store/column_cache.h"

#include <string.h>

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
    if (builder->profile->has_loop_frames)
        loop_frames_insert(builder->profile, location, functions);
    while (functions->count) {
        uint32_t function = functions->items[--functions->count];
        node = child_of(builder, node, builder->aliases ? builder->aliases[function] : function);
    }
    return node;
}

/* Covers the stacks that are marked in `used`, and sets `node_of` for them. */
static void build(struct call_tree *tree, const struct profile *profile, const bool *used,
                  const uint32_t *aliases, uint32_t *node_of) {
    const struct result_stack *stacks = profile->result->stacks.items;
    vector_resize(&tree->nodes, 1);
    vector_resize(&tree->links, 1);
    struct builder builder = {tree, profile, aliases};
    for (size_t stack = 1; stack < profile->result->stacks.count; stack++)
        if (used[stack])
            node_of[stack] =
                descend(&builder, node_of[stacks[stack].parent], stacks[stack].location);
    map_deinit(&builder.children);
    vector_deinit(&builder.functions);
}

/* The tree of all stacks, without times. A result that stays open keeps it, since leaving out the
 * nodes without time is several times quicker than building a tree. */
struct shape {
    size_t count;
    uint32_t *node_of; /* by stack; it lies behind the nodes */
    struct shape_node {
        uint32_t parent, function;
    } nodes[];
};

static void *make_shape(const void *context) {
    const struct profile *profile = context;
    size_t stack_count = profile->result->stacks.count;
    AUTO_FREE bool *used = memset(memory_allocate(stack_count, sizeof(bool)), true, stack_count);
    AUTO_FREE uint32_t *node_of = memory_allocate(stack_count, sizeof(uint32_t));
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    build(&tree, profile, used, NULL, node_of);

    size_t count = tree.nodes.count;
    struct shape *shape = large_array_allocate(1, sizeof *shape + count * sizeof *shape->nodes +
                                                      stack_count * sizeof *node_of);
    shape->node_of = (uint32_t *)(shape->nodes + count);
    shape->count = 1;
    /* In depth-first order, every walk reads memory in turn. */
    AUTO_FREE uint32_t *places = memory_allocate(count, sizeof(uint32_t));
    for (struct tree_step step = {0}; tree_advance(tree.links.items, &step);) {
        if (step.leaving)
            continue;
        places[step.node] = (uint32_t)shape->count;
        shape->nodes[shape->count++] = (struct shape_node){
            places[tree.links.items[step.node].parent], tree.nodes.items[step.node].function};
    }
    for (size_t stack = 1; stack < stack_count; stack++)
        shape->node_of[stack] = places[node_of[stack]];
    return shape;
}

static void build_from_shape(struct call_tree *tree, const struct profile *profile,
                             const uint64_t *stack_ns, uint32_t *node_of) {
    static const enum derived_column columns[2][2] = {
        {DERIVED_CALL_SHAPE, DERIVED_FOLDED_CALL_SHAPE},
        {DERIVED_LOOP_CALL_SHAPE, DERIVED_FOLDED_LOOP_CALL_SHAPE}};
    const struct shape *shape = column_cache_derive(
        profile->result, columns[profile->has_loop_frames][profile->selection->fold_inlined],
        make_shape, free, profile);
    size_t stack_count = profile->result->stacks.count, count = 1;
    /* First 1 for a node that stays, and then its place in the tree. */
    AUTO_FREE uint32_t *places = large_array_allocate(shape->count, sizeof(uint32_t));
    for (size_t stack = 1; stack < stack_count; stack++)
        if (stack_ns[stack])
            places[shape->node_of[stack]] = 1;
    for (size_t id = shape->count - 1; id; id--) {
        places[shape->nodes[id].parent] |= places[id];
        count += places[id];
    }
    places[0] = 0;
    tree->nodes.items = large_array_allocate(count, sizeof(struct call_node));
    tree->links.items = large_array_allocate(count, sizeof(struct tree_links));
    tree->nodes.count = tree->nodes.capacity = tree->links.count = tree->links.capacity = count;
    for (uint32_t id = 1, next = 1; id < shape->count; id++) {
        if (!places[id])
            continue;
        tree->nodes.items[next].function = shape->nodes[id].function;
        tree->links.items[next].parent = places[shape->nodes[id].parent];
        places[id] = next++;
    }
    for (uint32_t node = (uint32_t)count - 1; node; node--)
        tree_attach(tree->links.items, node, tree->links.items[node].parent);
    for (size_t stack = 1; stack < stack_count; stack++)
        node_of[stack] = places[shape->node_of[stack]];
}

uint32_t *call_shape_build(struct call_tree *tree, const struct profile *profile,
                           const uint64_t *stack_ns, const uint32_t *aliases) {
    const struct result *result = profile->result;
    uint32_t *node_of = large_array_allocate(result->stacks.count, sizeof(uint32_t));
    if (result->column_cache && !aliases) {
        build_from_shape(tree, profile, stack_ns, node_of);
    } else {
        AUTO_FREE bool *used = memory_allocate(result->stacks.count, sizeof(bool));
        for (size_t stack = result->stacks.count - 1; stack; stack--) {
            used[stack] |= stack_ns[stack] != 0;
            used[result->stacks.items[stack].parent] |= used[stack];
        }
        build(tree, profile, used, aliases, node_of);
    }
    return node_of;
}
