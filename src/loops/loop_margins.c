#include "loops/loop_margins.h"

enum {
    MARGIN_BLOCKS = 160, /* a remainder of bytes has up to 63 iterations */
    GUARD_BLOCKS = 48,
};

struct block_set {
    uint32_t blocks[MARGIN_BLOCKS];
    uint32_t count;
};

static bool set_has(const struct block_set *set, uint32_t block) {
    for (uint32_t i = 0; i < set->count; i++)
        if (set->blocks[i] == block)
            return true;
    return false;
}

static void set_add(struct block_set *set, uint32_t block) {
    if (set->count < MARGIN_BLOCKS && !set_has(set, block))
        set->blocks[set->count++] = block;
}

/* Adds the header, and the blocks that lead to it through no other loop. */
static void add_approach(const struct mapped_function *function, uint32_t loop,
                         struct block_set *set) {
    const struct flow_graph *graph = &function->graph;
    const struct loop_forest *forest = &function->forest;
    uint32_t parent = forest->loops.items[loop].parent, first = set->count;
    set_add(set, forest->loops.items[loop].header);
    for (uint32_t i = first; i < set->count && i - first < GUARD_BLOCKS; i++) {
        uint32_t block = set->blocks[i];
        if (parent != FLOW_NONE && block == forest->loops.items[parent].header)
            continue;
        for (uint32_t j = 0; j < MIN(graph->blocks.items[block].predecessor_count, GUARD_BLOCKS);
             j++)
            if (forest->innermost.items[flow_predecessor(graph, block, j)] == parent)
                set_add(set, flow_predecessor(graph, block, j));
    }
}

/* A block that chooses between the two, by something else than a count against a constant. */
static bool tests_more_than_count(const struct flow_graph *graph, uint32_t block) {
    for (const struct flow_instruction *instruction = flow_block_last(graph, block);
         instruction-- > flow_block_first(graph, block);) {
        struct operation operation;
        if (flow_operation(graph, instruction, &operation) && operation.kind == OPERATION_COMPARE)
            return !operation.has_immediate;
    }
    return false;
}

static bool is_straight_vector_code(const struct loop_groups *groups, uint32_t block) {
    return loop_work_of_blocks(groups->map, groups->function, &(u32_vector){&block, 1}, false)
        .has_packed_access;
}

/* An unrolled body is also passed over when there is just one vector to do. */
static bool leads_to_vector_code(const struct loop_groups *groups, uint32_t block) {
    const struct flow_graph *graph = &groups->function->graph;
    bool leads = is_straight_vector_code(groups, block);
    for (uint32_t i = 0; i < MIN(graph->blocks.items[block].successor_count, 2) && !leads; i++)
        leads = is_straight_vector_code(groups, flow_successor(graph, block, i));
    return leads;
}

bool loop_margins_have_fallback(const struct loop_groups *groups, const struct loop_group *group) {
    const struct flow_graph *graph = &groups->function->graph;
    struct block_set to_body = {0}, to_vector = {0}, to_scalar = {0};
    GROUP_FOR_EACH(member, groups, group) {
        if (member->kind == VERSION_VECTOR_BODY)
            add_approach(groups->function, member->order.index, &to_body);
        if (member->traits.is_vectorized || member->kind == VERSION_REMAINDER)
            add_approach(groups->function, member->order.index,
                         member->traits.is_vectorized ? &to_vector : &to_scalar);
    }
    uint32_t choices = 0;
    for (uint32_t i = 0; i < to_body.count; i++) {
        uint32_t block = to_body.blocks[i];
        if (graph->blocks.items[block].successor_count != 2 || !set_has(&to_scalar, block))
            continue;
        for (uint32_t j = 0; j < 2; j++) {
            uint32_t to = flow_successor(graph, block, j);
            if (set_has(&to_scalar, to) && !set_has(&to_vector, to) &&
                !leads_to_vector_code(groups, to))
                choices += 1 + tests_more_than_count(graph, block);
        }
    }
    return choices > 1;
}

static bool is_on_its_lines(const struct loop_groups *groups, const struct group_member *member,
                            uint32_t id) {
    const struct flow_block *block = &groups->function->graph.blocks.items[id];
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        const struct flow_instruction *instruction =
            flow_block_first(&groups->function->graph, id) + i;
        struct operation operation;
        if (loop_place_holds(groups->map->result, member->place,
                             groups->function->sites.items[block->first_instruction + i]) &&
            flow_operation(&groups->function->graph, instruction, &operation) &&
            (operation.memory.reads || operation.memory.writes))
            return true;
    }
    return false;
}

/* Only lines can tell a remainder from other code once the loop around it has been left. */
static void add_exits(const struct mapped_function *function, uint32_t block,
                      const struct group_member *member, struct block_set *set) {
    const struct loop_forest *forest = &function->forest;
    const struct machine_loop *loop = &forest->loops.items[member->order.index];
    for (uint32_t i = 0; i < MIN(function->graph.blocks.items[block].successor_count, 2); i++) {
        uint32_t to = flow_successor(&function->graph, block, i),
                 around = forest->innermost.items[to];
        bool is_near = around == loop->parent || (member->place.site && around < loop->parent &&
                                                  loop_holds(forest, around, loop->header));
        if (is_near && (around == FLOW_NONE || to != forest->loops.items[around].header))
            set_add(set, to);
    }
}

/* Where the remainder loop ends, the source loop does. */
static bool follows_other_loop(const struct mapped_function *function, uint32_t block,
                               uint32_t header) {
    for (uint32_t i = 0;
         i < MIN(function->graph.blocks.items[block].predecessor_count, GUARD_BLOCKS); i++) {
        uint32_t loop =
            function->forest.innermost.items[flow_predecessor(&function->graph, block, i)];
        if (loop != FLOW_NONE && !loop_holds(&function->forest, loop, header))
            return true;
    }
    return false;
}

void loop_margins_find_remainder(const struct loop_groups *groups,
                                 const struct group_member *member, u32_vector *vector_blocks,
                                 u32_vector *scalar_blocks) {
    const struct mapped_function *function = groups->function;
    const struct machine_loop *loop = &function->forest.loops.items[member->order.index];
    struct block_set after = {0};
    for (uint32_t i = 0; i < loop->block_count; i++)
        add_exits(function, loop_member(&function->forest, member->order.index, i), member, &after);
    for (uint32_t i = 0; i < after.count; i++) {
        uint32_t block = after.blocks[i];
        if (i && follows_other_loop(function, block, loop->header))
            continue;
        struct loop_work work =
            loop_work_of_blocks(groups->map, function, &(u32_vector){&block, 1}, false);
        bool repeats_it = member->place.site ? is_on_its_lines(groups, member, block)
                                             : work.kinds == member->work.kinds &&
                                                   !work.store_count == !member->work.store_count;
        if (work.calls_scalar_code || (work.access_count && !repeats_it))
            continue;
        /* The first block adds up the lanes of a sum, and may store that. */
        if (work.access_count > work.store_count || (work.store_count && member->work.store_count))
            vector_push(work.has_packed_access ||
                                work.packed_count > work.scalar_count + work.scalar_sum_count
                            ? vector_blocks
                            : scalar_blocks,
                        block);
        add_exits(function, block, member, &after);
    }
}
