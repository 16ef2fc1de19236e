#include "loops/loop_region.h"

enum {
    SPREAD_LIMIT = 1024 /* blocks */
};

struct spread {
    const struct mapped_function *function;
    bool is_forward;
    struct map around; /* the machine loops that hold a piece, and are none */
    struct map seen;
    u32_vector *reached;
};

static void reach_neighbours(struct spread *spread, uint32_t block) {
    const struct flow_graph *graph = &spread->function->graph;
    const struct loop_forest *forest = &spread->function->forest;
    const struct flow_block *from = &graph->blocks.items[block];
    uint32_t count = spread->is_forward ? from->successor_count : from->predecessor_count;
    for (uint32_t i = 0; i < count && spread->reached->count < SPREAD_LIMIT; i++) {
        uint32_t next = spread->is_forward ? flow_successor(graph, block, i)
                                           : flow_predecessor(graph, block, i);
        uint32_t loop = forest->innermost.items[next];
        bool is_near = loop == FLOW_NONE ||
                       (map_get(&spread->around, loop) && forest->loops.items[loop].header != next);
        if (is_near && !map_get(&spread->seen, next)) {
            map_set(&spread->seen, next, 1);
            vector_push(spread->reached, next);
        }
    }
}

static void list_blocks(const struct loop_forest *forest, const loop_pieces *pieces,
                        u32_vector *blocks) {
    VECTOR_FOR_EACH (piece, pieces) {
        if (loop_piece_is_straight(piece))
            vector_push(blocks, piece->block);
        else
            for (uint32_t i = 0; i < forest->loops.items[piece->loop].block_count; i++)
                vector_push(blocks, loop_member(forest, piece->loop, i));
    }
}

void loop_region_spread(const struct counted_function *function, const loop_pieces *pieces,
                        bool is_forward, u32_vector *reached) {
    struct spread spread = {function->counts.function, is_forward, .reached = reached};
    const struct loop_forest *forest = &spread.function->forest;
    VECTOR_FOR_EACH (piece, pieces)
        for (uint32_t loop = forest->innermost.items[piece->block]; loop != FLOW_NONE;
             loop = forest->loops.items[loop].parent)
            map_set(&spread.around, loop, 1);
    VECTOR_FOR_EACH (piece, pieces)
        map_remove(&spread.around, piece->loop);
    CLEANUP(vector_deinit) u32_vector blocks = {0};
    list_blocks(forest, pieces, &blocks);
    size_t next = reached->count;
    VECTOR_FOR_EACH (block, &blocks)
        reach_neighbours(&spread, *block);
    for (; next < reached->count; next++)
        reach_neighbours(&spread, reached->items[next]);
    map_deinit(&spread.around);
    map_deinit(&spread.seen);
}

/* The pieces, and the straight code between one and another. */
static void find_region(const struct counted_function *function, const loop_pieces *pieces,
                        u32_vector *blocks, struct map *region) {
    const struct loop_forest *forest = &function->counts.function->forest;
    CLEANUP(vector_deinit) u32_vector after = {0}, before = {0};
    CLEANUP(map_deinit) struct map follows = {0};
    list_blocks(forest, pieces, &before);
    VECTOR_FOR_EACH (block, &before) {
        if (!map_get(region, *block))
            vector_push(blocks, *block);
        map_set(region, *block, 1);
    }
    before.count = 0;
    loop_region_spread(function, pieces, true, &after);
    loop_region_spread(function, pieces, false, &before);
    VECTOR_FOR_EACH (block, &after)
        map_set(&follows, *block, 1);
    VECTOR_FOR_EACH (block, &before) {
        if (!map_get(&follows, *block) || map_get(region, *block))
            continue;
        vector_push(blocks, *block);
        map_set(region, *block, 1);
    }
}

/* How often a handler outside the region led back to this block. */
static uint64_t count_resumptions(const struct counted_function *function, const struct map *region,
                                  uint32_t block) {
    const struct flow_graph *graph = &function->counts.function->graph;
    uint64_t count = 0;
    for (uint32_t i = 0; i < graph->blocks.items[block].predecessor_count; i++) {
        uint32_t from = flow_predecessor(graph, block, i);
        if (!map_get(region, from) && graph->blocks.items[from].ends_handler)
            count += block_counts_edge(&function->counts, from, block);
    }
    return count;
}

uint64_t loop_region_entries(const struct counted_function *function, const loop_pieces *pieces) {
    const struct flow_graph *graph = &function->counts.function->graph;
    CLEANUP(vector_deinit) u32_vector blocks = {0};
    CLEANUP(map_deinit) struct map region = {0};
    find_region(function, pieces, &blocks, &region);
    uint64_t entries = 0, resumptions = 0;
    VECTOR_FOR_EACH (block, &blocks) {
        uint32_t count = graph->blocks.items[*block].predecessor_count;
        uint64_t left = function->counts.blocks[*block].runs;
        bool is_door = !count || !*block;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t from = flow_predecessor(graph, *block, i);
            if (map_get(&region, from))
                left -= MIN(left, block_counts_edge(&function->counts, from, *block));
            else
                is_door = true;
        }
        entries += is_door ? left : 0;
        resumptions += is_door ? MIN(left, count_resumptions(function, &region, *block)) : 0;
    }
    return entries > resumptions ? entries - resumptions : entries;
}
