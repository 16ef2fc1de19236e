#include "loops/block_counts.h"

#include "loops/value_graph.h"

#include <string.h>

void work_count_add(struct work_count *sum, const struct work_count *work, uint64_t times) {
    sum->single_flop += times * work->single_flop;
    sum->double_flop += times * work->double_flop;
    sum->loaded_bytes += times * work->loaded_bytes;
    sum->stored_bytes += times * work->stored_bytes;
    sum->flop_is_bound |= times && work->flop_is_bound;
    sum->bytes_are_bound |= times && work->bytes_are_bound;
}

static unsigned flop_per_lane(const struct operation *operation) {
    if (!operation->is_floating)
        return 0;
    if (operation->kind == OPERATION_FUSED_MULTIPLY_ADD || operation_is_named(operation, "dpp"))
        return 2;
    return (operation->kind >= OPERATION_ADD && operation->kind <= OPERATION_MINIMUM_OR_MAXIMUM) ||
           operation_is_named(operation, "rcp rsqrt");
}

/* A vector of two floats fills half a register. `halves` is the set of those that hold one. */
static unsigned count_lanes(const struct operation *operation, uint64_t *halves) {
    bool loads_half = operation->kind == OPERATION_MOVE && operation->memory.reads &&
                      operation->memory.size == sizeof(uint64_t);
    bool keeps_half = operation->read & *halves && operation->register_bits == 128 &&
                      !operation->has_memory &&
                      (operation->kind == OPERATION_MOVE ||
                       (flop_per_lane(operation) && operation->element_bits == 32));
    *halves &= ~operation->written;
    *halves |= loads_half || keeps_half ? operation->written & OPERAND_VECTOR_SET : 0;
    if (!operation->is_packed || !operation->element_bits)
        return 1;
    return operation->register_bits / operation->element_bits / (keeps_half ? 2 : 1);
}

static struct work_count work_of(const struct operation *operation, uint64_t *halves) {
    struct work_count work = {0};
    uint64_t lanes = count_lanes(operation, halves), flop = lanes * flop_per_lane(operation);
    bool is_single = operation->register_bits && operation->element_bits <= 32;
    *(is_single ? &work.single_flop : &work.double_flop) = flop;
    work.flop_is_bound = flop && operation->is_masked;
    if (!operation->has_memory || operation_is_named(operation, "prefetch"))
        return work;
    bool is_indexed = operation->kind == OPERATION_GATHER || operation->kind == OPERATION_SCATTER;
    uint64_t bytes = operation->memory.size * (is_indexed ? lanes : 1);
    work.loaded_bytes = operation->memory.reads ? bytes : 0;
    work.stored_bytes = operation->memory.writes ? bytes : 0;
    work.bytes_are_bound = operation->is_masked || is_indexed;
    return work;
}

/* The first that ends after the address, or lies in a later module. */
static const struct result_stretch *find_stretch(const struct result *result, uint32_t module,
                                                 uint64_t address) {
    size_t low = 1, high = result->stretches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct result_stretch *stretch = &result->stretches.items[middle];
        if (stretch->module != module ? stretch->module < module
                                      : stretch->address + stretch->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct result_stretch *found =
        low < result->stretches.count ? &result->stretches.items[low] : NULL;
    return found && found->module == module && found->address <= address ? found : NULL;
}

static bool count_block(struct block_counts *counts, uint32_t module, uint32_t block) {
    const struct flow_graph *graph = &counts->function->graph;
    struct block_count *count = &counts->blocks[block];
    uint64_t halves = 0;
    for (const struct flow_instruction *instruction = flow_block_first(graph, block);
         instruction <= flow_block_last(graph, block); instruction++) {
        const struct result_stretch *stretch =
            find_stretch(counts->map->result, module, instruction->address);
        if (!stretch)
            return false;
        count->runs = instruction == flow_block_first(graph, block) ? stretch->runs : count->runs;
        count->last_runs = stretch->runs;
        count->taken = MIN(stretch->taken, stretch->runs);
        struct operation operation;
        if (stretch->runs && flow_operation(graph, instruction, &operation)) {
            struct work_count work = work_of(&operation, &halves);
            work_count_add(&count->work, &work, stretch->runs);
        }
    }
    return true;
}

bool block_counts_init(struct block_counts *counts, const struct code_map *map,
                       const struct mapped_function *function) {
    *counts = (struct block_counts){
        map, function, memory_allocate(function->graph.blocks.count + 1, sizeof *counts->blocks),
        value_has_frame_pointer(function)};
    uint32_t module = map->result->functions.items[function->function].module;
    for (uint32_t block = 0; block < function->graph.blocks.count; block++)
        if (!count_block(counts, module, block))
            return false;
    return true;
}

void block_counts_deinit(struct block_counts *counts) {
    free(counts->blocks);
}

static bool is_table_jump(const struct flow_graph *graph, uint32_t block) {
    return flow_block_last(graph, block)->decoded.flow != FLOW_BRANCH &&
           graph->blocks.items[block].successor_count > 1;
}

static uint64_t plain_edge(const struct block_counts *counts, uint32_t from, uint32_t to) {
    const struct flow_instruction *last = flow_block_last(&counts->function->graph, from);
    const struct block_count *count = &counts->blocks[from];
    uint64_t address = flow_block_first(&counts->function->graph, to)->address;
    if (last->decoded.flow != FLOW_BRANCH)
        return MIN(count->last_runs, counts->blocks[to].runs);
    return (last->decoded.target == address ? count->taken : 0) +
           (last->address + last->decoded.length == address ? count->last_runs - count->taken : 0);
}

/* A jump through a table has no counts of its own: it brought what the other ways did not. */
uint64_t block_counts_edge(const struct block_counts *counts, uint32_t from, uint32_t to) {
    const struct flow_graph *graph = &counts->function->graph;
    if (!is_table_jump(graph, from))
        return plain_edge(counts, from, to);
    uint64_t left = counts->blocks[to].runs;
    for (uint32_t i = 0; i < graph->blocks.items[to].predecessor_count; i++) {
        uint32_t other = flow_predecessor(graph, to, i);
        if (!is_table_jump(graph, other))
            left -= MIN(left, plain_edge(counts, other, to));
    }
    return MIN(left, counts->blocks[from].last_runs);
}

static bool is_in_array(const struct block_counts *counts, const struct memory_operand *memory) {
    bool is_on_stack = memory->base == VALUE_STACK_POINTER ||
                       (memory->base == VALUE_FRAME_POINTER && counts->has_frame_pointer);
    return !memory->is_constant_address && !(is_on_stack && memory->index == OPERAND_NONE);
}

struct block_measures block_counts_measure(const struct block_counts *counts, uint32_t block,
                                           struct loop_place place) {
    const struct flow_graph *graph = &counts->function->graph;
    const struct result *result = counts->map->result;
    struct block_measures measures = {0};
    uint64_t halves = 0;
    for (const struct flow_instruction *instruction = flow_block_first(graph, block);
         instruction <= flow_block_last(graph, block); instruction++) {
        uint32_t site = counts->function->sites.items[instruction - graph->instructions.items];
        struct operation operation;
        if (!flow_operation(graph, instruction, &operation))
            continue;
        struct work_count work = work_of(&operation, &halves);
        if (place.site && result->sites.items[site].line && !loop_place_holds(result, place, site))
            continue;
        if (!is_in_array(counts, &operation.memory))
            work.loaded_bytes = work.stored_bytes = 0;
        uint64_t amounts[] = {work.stored_bytes, work.loaded_bytes, work_count_flop(&work)};
        for (unsigned i = 0; i < MEASURE_COUNT; i++) {
            measures.amounts[i] += (uint32_t)amounts[i];
            measures.masked |= amounts[i] && operation.is_masked ? 1U << i : 0;
        }
        measures.is_packed |= operation.is_packed && (work_count_flop(&work) ||
                                                      work_count_bytes(&work) > sizeof(uint64_t));
        measures.has_call |= instruction->decoded.flow == FLOW_CALL;
    }
    return measures;
}
