#include "loops/loop_order.h"

struct block_state {
    uint32_t next_successor;
    bool is_seen;
    struct loop_window earlier, previous;
};

static struct loop_window unite(struct loop_window left, struct loop_window right) {
    struct loop_window high = left.highest > right.highest ? left : right;
    struct loop_window low = left.highest > right.highest ? right : left;
    uint32_t distance = high.highest - low.highest;
    high.bits |= distance < LOOP_WINDOW ? low.bits << distance : 0;
    return high;
}

static void list_in_postorder(const struct flow_graph *graph, struct block_state *states,
                              u32_vector *blocks) {
    CLEANUP(vector_deinit) u32_vector path = {0};
    /* Entries first; then what only a cycle leads to. */
    for (size_t i = 0; i < 2 * graph->blocks.count; i++) {
        uint32_t start = (uint32_t)(i % graph->blocks.count);
        if (states[start].is_seen || (i == start && graph->blocks.items[start].predecessor_count))
            continue;
        states[start].is_seen = true;
        vector_push(&path, start);
        while (path.count) {
            uint32_t block = *vector_last(&path);
            if (states[block].next_successor == graph->blocks.items[block].successor_count) {
                vector_push(blocks, path.items[--path.count]);
                continue;
            }
            uint32_t to = flow_successor(graph, block, states[block].next_successor++);
            if (!states[to].is_seen)
                vector_push(&path, to);
            states[to].is_seen = true;
        }
    }
}

/* The outermost loop that an edge leaves, or FLOW_NONE. */
static uint32_t loop_left(const struct loop_forest *forest, uint32_t from, uint32_t to) {
    uint32_t left = FLOW_NONE;
    for (uint32_t loop = forest->innermost.items[from];
         loop != FLOW_NONE && !loop_holds(forest, loop, to);
         loop = forest->loops.items[loop].parent)
        left = loop;
    return left;
}

/* Ranks the loops that begin at a block, outermost first. `ranks` count from 1. */
static void enter_loops(loop_order *order, const struct loop_forest *forest, uint32_t *ranks,
                        uint32_t innermost, struct block_state *state) {
    uint32_t entered[LOOP_DEPTH_LIMIT], count = 0;
    for (uint32_t loop = innermost; loop != FLOW_NONE && !ranks[loop];
         loop = forest->loops.items[loop].parent)
        entered[count++] = loop;
    while (count--) {
        struct loop_window self = {(uint32_t)order->count, 1};
        vector_push(order, (struct ordered_loop){entered[count], state->earlier, state->previous});
        ranks[entered[count]] = (uint32_t)order->count;
        state->earlier = unite(state->earlier, self);
        state->previous = self;
    }
}

void loop_order_find(loop_order *order, const struct flow_graph *graph,
                     const struct loop_forest *forest) {
    AUTO_FREE struct block_state *states = memory_allocate(graph->blocks.count + 1, sizeof *states);
    AUTO_FREE uint32_t *ranks = memory_allocate(forest->loops.count + 1, sizeof *ranks);
    CLEANUP(vector_deinit) u32_vector blocks = {0};
    list_in_postorder(graph, states, &blocks);
    while (blocks.count) {
        uint32_t block = blocks.items[--blocks.count];
        struct block_state *state = &states[block];
        enter_loops(order, forest, ranks, forest->innermost.items[block], state);
        for (uint32_t i = 0; i < graph->blocks.items[block].successor_count; i++) {
            uint32_t to = flow_successor(graph, block, i), left = loop_left(forest, block, to);
            states[to].earlier = unite(states[to].earlier, state->earlier);
            states[to].previous = unite(
                states[to].previous,
                left == FLOW_NONE ? state->previous : (struct loop_window){ranks[left] - 1, 1});
        }
    }
}
