#include "loops/loop_trips.h"

#include "loops/address_steps.h"
#include "loops/value_graph.h"

enum {
    PATH_BLOCK_LIMIT = 512 /* the paths through a larger loop are not compared */
};

/* Over the ways from a block back to the header. */
struct path_range {
    uint32_t least[MEASURE_COUNT], most[MEASURE_COUNT];
    bool is_found;
};

static uint32_t position_of(const u32_vector *blocks, uint32_t block) {
    uint32_t position = 0;
    while (position < blocks->count && blocks->items[position] != block)
        position++;
    return position;
}

/* False while the range of a successor is missing. The header is the first of `blocks`. */
static bool find_range(const struct block_counts *counts, const u32_vector *blocks,
                       struct path_range *ranges, uint32_t position) {
    const struct flow_graph *graph = &counts->function->graph;
    uint32_t block = blocks->items[position];
    struct path_range range = {0};
    for (uint32_t i = 0; i < graph->blocks.items[block].successor_count; i++) {
        uint32_t next = position_of(blocks, flow_successor(graph, block, i));
        if (next == blocks->count)
            continue;
        struct path_range rest = next ? ranges[next] : (struct path_range){.is_found = true};
        if (!rest.is_found)
            return false;
        for (unsigned j = 0; j < MEASURE_COUNT; j++) {
            range.least[j] = range.is_found ? MIN(range.least[j], rest.least[j]) : rest.least[j];
            range.most[j] = MAX(range.most[j], rest.most[j]);
        }
        range.is_found = true;
    }
    struct block_measures own = block_counts_measure(counts, block, (struct loop_place){0});
    for (unsigned j = 0; j < MEASURE_COUNT; j++) {
        range.least[j] += own.masked >> j & 1 ? 0 : own.amounts[j];
        range.most[j] += own.amounts[j];
    }
    ranges[position] = range;
    return range.is_found;
}

static void find_amounts(const struct block_counts *counts, const u32_vector *blocks,
                         struct loop_trip *trip) {
    AUTO_FREE struct path_range *ranges = memory_allocate(blocks->count, sizeof *ranges);
    for (bool grew = true; grew && !ranges->is_found;) {
        grew = false;
        for (uint32_t i = (uint32_t)blocks->count; i-- > 0;)
            grew |= !ranges[i].is_found && find_range(counts, blocks, ranges, i);
    }
    for (unsigned i = 0; i < MEASURE_COUNT && ranges->is_found; i++)
        trip->amounts[i] = ranges->least[i] == ranges->most[i] ? ranges->most[i] : 0;
}

static void find_steps(const struct flow_graph *graph, const u32_vector *blocks,
                       struct loop_trip *trip) {
    CLEANUP(vector_deinit) VECTOR(struct operation) operations = {0};
    VECTOR_FOR_EACH (block, blocks) {
        for (const struct flow_instruction *instruction = flow_block_first(graph, *block);
             instruction <= flow_block_last(graph, *block); instruction++) {
            struct operation operation;
            trip->has_call |= instruction->decoded.flow == FLOW_CALL;
            if (instruction->decoded.flow == FLOW_NEXT &&
                flow_operation(graph, instruction, &operation))
                vector_push(&operations, operation);
        }
    }
    if (!operations.count)
        return;
    AUTO_FREE struct address_step *steps = memory_allocate(operations.count, sizeof *steps);
    trip->counter_step = address_steps_least_counter(operations.items, operations.count);
    trip->has_unit_counter = address_steps_find(operations.items, operations.count, steps);
    for (size_t i = 0; i < operations.count; i++) {
        const struct memory_operand *memory = &operations.items[i].memory;
        if (operations.items[i].kind == OPERATION_COMPARE)
            trip->has_fixed_count = operations.items[i].has_immediate;
        trip->mixes_lanes |= operations.items[i].kind == OPERATION_SHUFFLE;
        if (!(memory->reads || memory->writes) || steps[i].kind != STEP_CONSTANT || !steps[i].bytes)
            continue;
        uint32_t *least =
            &trip->steps[memory->writes ? MEASURE_STORED_BYTES : MEASURE_LOADED_BYTES];
        uint32_t bytes = (uint32_t)llabs(steps[i].bytes);
        *least = *least ? MIN(*least, bytes) : bytes;
    }
}

static uint32_t find_exit(const struct mapped_function *function, uint32_t loop, uint32_t block) {
    for (uint32_t i = 0; i < function->graph.blocks.items[block].successor_count; i++)
        if (!loop_holds(&function->forest, loop, flow_successor(&function->graph, block, i)))
            return flow_successor(&function->graph, block, i);
    return FLOW_NONE;
}

static bool leads_to(const struct flow_graph *graph, uint32_t from, uint32_t to) {
    for (uint32_t i = 0; i < graph->blocks.items[from].successor_count; i++)
        if (flow_successor(graph, from, i) == to)
            return true;
    return false;
}

/* Where each branch ends in a copy of the loop's test, each steps the addresses anew. */
static void judge_exits(const struct mapped_function *function, uint32_t loop,
                        const u32_vector *blocks, struct loop_trip *trip) {
    VECTOR_FOR_EACH (block, blocks) {
        if (find_exit(function, loop, *block) == FLOW_NONE)
            continue;
        trip->exits++;
        trip->leaves_midway |=
            !leads_to(&function->graph, *block, function->forest.loops.items[loop].header);
    }
    if (trip->exits > 1 && !trip->has_unit_counter)
        trip->steps[MEASURE_STORED_BYTES] = trip->steps[MEASURE_LOADED_BYTES] = 0;
}

struct loop_trip loop_trip_of(const struct block_counts *counts, uint32_t loop) {
    const struct loop_forest *forest = &counts->function->forest;
    const struct machine_loop *machine = &forest->loops.items[loop];
    CLEANUP(vector_deinit) u32_vector blocks = {0};
    loop_list_own_blocks(forest, loop, &blocks);
    struct loop_trip trip = {0};
    find_steps(&counts->function->graph, &blocks, &trip);
    judge_exits(counts->function, loop, &blocks, &trip);
    if (!machine->has_children && blocks.count && blocks.count <= PATH_BLOCK_LIMIT)
        find_amounts(counts, &blocks, &trip);
    return trip;
}

uint64_t loop_trips_measure(const struct block_counts *counts, uint32_t loop,
                            enum measure measure) {
    const struct loop_forest *forest = &counts->function->forest;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < forest->loops.items[loop].block_count; i++) {
        uint32_t block = loop_member(forest, loop, i);
        sum += counts->blocks[block].runs *
               block_counts_measure(counts, block, (struct loop_place){0}).amounts[measure];
    }
    return sum;
}

uint64_t loop_trips_repeated(const struct block_counts *counts, uint32_t loop) {
    const struct flow_graph *graph = &counts->function->graph;
    const struct loop_forest *forest = &counts->function->forest;
    uint32_t header = forest->loops.items[loop].header;
    uint64_t trips = 0;
    for (uint32_t i = 0; i < graph->blocks.items[header].predecessor_count; i++)
        if (loop_holds(forest, loop, flow_predecessor(graph, header, i)))
            trips += block_counts_edge(counts, flow_predecessor(graph, header, i), header);
    return trips;
}

static bool changes_anything(const struct block_counts *counts, uint32_t block) {
    struct block_measures own = block_counts_measure(counts, block, (struct loop_place){0});
    return own.amounts[MEASURE_STORED_BYTES] || own.amounts[MEASURE_FLOP];
}

/* Its header only decides whether to leave, and no way back to that does. */
static bool tests_first(const struct block_counts *counts, uint32_t loop) {
    enum {
        MOST_LATCH_INSTRUCTIONS = 3 /* that only carry values round */
    };
    const struct mapped_function *function = counts->function;
    const struct machine_loop *machine = &function->forest.loops.items[loop];
    const struct flow_block *blocks = function->graph.blocks.items;
    if (find_exit(function, loop, machine->header) == FLOW_NONE ||
        changes_anything(counts, machine->header))
        return false;
    for (uint32_t i = 0; i < blocks[machine->header].predecessor_count; i++) {
        uint32_t from = flow_predecessor(&function->graph, machine->header, i);
        if (loop_holds(&function->forest, loop, from) &&
            find_exit(function, loop, from) != FLOW_NONE)
            return false;
    }
    uint32_t others = 0;
    for (uint32_t i = 0; i < machine->block_count; i++) {
        uint32_t block = loop_member(&function->forest, loop, i);
        if (block != machine->header)
            others += blocks[block].instruction_count +
                      (changes_anything(counts, block) ? MOST_LATCH_INSTRUCTIONS : 0);
    }
    return others > MOST_LATCH_INSTRUCTIONS;
}

uint64_t loop_trips_made(const struct block_counts *counts, uint32_t loop) {
    uint32_t header = counts->function->forest.loops.items[loop].header;
    uint64_t runs = counts->blocks[header].runs;
    if (!tests_first(counts, loop))
        return runs;
    return runs -
           MIN(runs, block_counts_edge(counts, header, find_exit(counts->function, loop, header)));
}
