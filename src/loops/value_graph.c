#include "loops/value_graph.h"

#include "base/order.h"

#include <string.h>

#define VALUE_LIMIT 32768

struct member {
    uint32_t places[PLACE_COUNT];
    uint32_t waiting; /* edges to it that the pass has yet to take */
    bool is_reached;
};

struct walk {
    const struct mapped_function *function;
    const uint32_t *blocks;
    uint32_t block_count, header;
    struct member *members; /* as `blocks`. The header's collects the back edges. */
    struct value_pass pass;
};

void value_graph_deinit(struct value_graph *graph) {
    vector_deinit(&graph->values);
    vector_deinit(&graph->accesses);
    vector_deinit(&graph->branches);
}

bool value_has_frame_pointer(const struct mapped_function *function) {
    const struct flow_graph *flow = &function->graph;
    for (size_t i = 1; i < flow->instructions.count && i < 8; i++) {
        const struct instruction *move = &flow->instructions.items[i].decoded;
        if (move->move == MOVE_ADD && move->destination == VALUE_FRAME_POINTER &&
            move->source == VALUE_STACK_POINTER &&
            flow->instructions.items[i - 1].decoded.move == MOVE_PUSH)
            return true;
    }
    return false;
}

/* NULL for a block outside the loop. */
static struct member *member_of(const struct walk *walk, uint32_t block) {
    const uint32_t *found =
        bsearch(&block, walk->blocks, walk->block_count, sizeof block, order_u32);
    return found ? &walk->members[found - walk->blocks] : NULL;
}

static bool prepare(struct walk *walk) {
    const struct flow_graph *flow = &walk->function->graph;
    uint32_t place_count = PLACE_FIRST_SLOT, instruction_count = 0;
    for (uint32_t i = 0; i < walk->block_count; i++) {
        uint32_t block = walk->blocks[i];
        for (const struct flow_instruction *instruction = flow_block_first(flow, block);
             instruction <= flow_block_last(flow, block); instruction++) {
            struct operation operation;
            if (++instruction_count > VALUE_INSTRUCTION_LIMIT ||
                !flow_operation(flow, instruction, &operation) ||
                !value_reserve_slot(&walk->pass, &operation, &place_count))
                return false;
        }
        for (uint32_t j = 0; j < flow->blocks.items[block].successor_count; j++) {
            struct member *next = member_of(walk, flow_successor(flow, block, j));
            if (next)
                next->waiting++;
        }
    }
    return true;
}

static bool is_same_sum(const struct linear_sum *left, const struct linear_sum *right) {
    return left->constant == right->constant && left->count == right->count &&
           memcmp(left->values, right->values, sizeof left->values) == 0 &&
           memcmp(left->factors, right->factors, sizeof left->factors) == 0;
}

static void merge(struct value_graph *graph, struct member *member, const uint32_t *places) {
    for (uint32_t place = 0; place < PLACE_COUNT; place++) {
        uint32_t held = member->places[place], arriving = places[place];
        if (!member->is_reached)
            member->places[place] = arriving;
        else if (!is_same_sum(&graph->values.items[held].sum, &graph->values.items[arriving].sum))
            member->places[place] = value_add(graph, (struct value){.origin = VALUE_MERGED,
                                                                    .input_count = 2,
                                                                    .inputs = {held, arriving}});
    }
    member->is_reached = true;
}

/* Returns the value that chooses among the block's successors. */
static uint32_t execute_block(struct walk *walk, uint32_t block) {
    const struct flow_graph *flow = &walk->function->graph;
    for (const struct flow_instruction *instruction = flow_block_first(flow, block);
         instruction <= flow_block_last(flow, block); instruction++) {
        const struct instruction *decoded = &instruction->decoded;
        struct operation operation;
        if (!decoded->does_nothing && !decoded->target &&
            flow_operation(flow, instruction, &operation))
            value_execute(&walk->pass, decoded, &operation);
    }
    return walk->pass.places[PLACE_FLAGS]; /* a jump through a table leaves its target there */
}

static bool follow(struct walk *walk) {
    const struct flow_graph *flow = &walk->function->graph;
    struct value_graph *graph = walk->pass.graph;
    CLEANUP(vector_deinit) u32_vector ready = {0};
    struct member *header = member_of(walk, walk->header);
    if (!header)
        return false;
    vector_push(&ready, (uint32_t)(header - walk->members));
    for (size_t i = 0; i < ready.count; i++) {
        uint32_t block = walk->blocks[ready.items[i]];
        uint32_t successor_count = flow->blocks.items[block].successor_count;
        if (i)
            walk->pass.places = walk->members[ready.items[i]].places;
        struct value_branch branch = {execute_block(walk, block),
                                      flow_block_last(flow, block)->decoded.flow == FLOW_BRANCH &&
                                          successor_count == 1};
        for (uint32_t j = 0; j < successor_count; j++) {
            uint32_t successor = flow_successor(flow, block, j);
            struct member *next = member_of(walk, successor);
            branch.leaves |= !next;
            if (graph->values.count > VALUE_LIMIT)
                return false;
            if (next)
                merge(graph, next, walk->pass.places);
            if (next && !--next->waiting && successor != walk->header)
                vector_push(&ready, (uint32_t)(next - walk->members));
        }
        if (branch.leaves || successor_count > 1)
            vector_push(&graph->branches, branch);
    }
    memcpy(graph->at_end, header->places, sizeof graph->at_end);
    return ready.count == walk->block_count;
}

static void evolve_sum(const struct value *values, struct value *value) {
    value->evolution = EVOLUTION_INVARIANT;
    value->step = 0;
    for (uint32_t i = 0; i < value->sum.count; i++) {
        const struct value *term = &values[value->sum.values[i]];
        value->evolution = MAX(value->evolution, term->evolution);
        value->step += value->sum.factors[i] * term->step;
        value->is_reloaded |= term->is_reloaded;
    }
    if (value->evolution == EVOLUTION_CONSTANT_STEP && !value->step)
        value->evolution = EVOLUTION_INVARIANT;
}

static void evolve_from_inputs(const struct value *values, struct value *value) {
    uint32_t varying = 0;
    enum evolution most = EVOLUTION_INVARIANT;
    value->is_reloaded = false;
    for (uint32_t i = 0; i < value->input_count; i++) {
        const struct value *input = &values[value->inputs[i]];
        varying += input->evolution != EVOLUTION_INVARIANT;
        most = MAX(most, input->evolution);
        value->is_reloaded |= input->is_reloaded;
    }
    bool is_integer = value->origin == VALUE_COMPUTED && !value->is_floating;
    bool keeps_step =
        value->kind == OPERATION_COMPARE || value->kind == OPERATION_ADD ||
        (value->kind == OPERATION_MULTIPLY && varying == 1 && value->input_count == 2);
    if (value->origin == VALUE_LOADED)
        value->is_reloaded = !varying;
    if (!varying && value->origin != VALUE_MERGED)
        value->evolution = EVOLUTION_INVARIANT;
    else if (is_integer && keeps_step)
        value->evolution = MAX(most, EVOLUTION_UNKNOWN_STEP);
    else
        value->evolution = EVOLUTION_IRREGULAR;
}

/* A place is an induction variable if a pass adds an invariant to it. One that merely takes a
 * value which does not depend on it follows that value. */
static void evolve_place(struct value_graph *graph, uint32_t place) {
    struct value *values = graph->values.items, *top = &values[place];
    const struct value *end = &values[graph->at_end[place]];
    if (!(end->sources & place_bit(place))) {
        top->evolution = end->evolution;
        top->step = end->step;
        top->is_reloaded = end->is_reloaded;
        return;
    }
    bool holds_itself = false;
    for (uint32_t i = 0; i < end->sum.count; i++) {
        if (end->sum.values[i] == place && end->sum.factors[i] == 1)
            holds_itself = true;
        else if (values[end->sum.values[i]].evolution != EVOLUTION_INVARIANT)
            return;
    }
    if (!holds_itself)
        return;
    top->step = end->sum.constant;
    top->evolution = end->sum.count > 1 ? EVOLUTION_UNKNOWN_STEP
                     : top->step        ? EVOLUTION_CONSTANT_STEP
                                        : EVOLUTION_INVARIANT;
}

/* All is irregular until it is shown not to be. The rounds find in turn the invariants, the steps
 * that are made of those, and copies of induction variables. */
static void find_evolutions(struct value_graph *graph) {
    VECTOR_FOR_EACH (value, &graph->values)
        value->evolution = EVOLUTION_IRREGULAR;
    for (int round = 0; round < 4; round++) {
        for (uint32_t place = 0; place < PLACE_COUNT; place++)
            evolve_place(graph, place);
        for (uint32_t id = PLACE_COUNT; id < graph->values.count; id++) {
            struct value *value = &graph->values.items[id];
            if (value->sum.count == 1 && value->sum.values[0] == id)
                evolve_from_inputs(graph->values.items, value);
            else
                evolve_sum(graph->values.items, value);
        }
    }
}

bool value_graph_init(struct value_graph *graph, const struct mapped_function *function,
                      uint32_t loop) {
    *graph = (struct value_graph){0};
    const struct machine_loop *shape = &function->forest.loops.items[loop];
    if (shape->block_count > VALUE_INSTRUCTION_LIMIT)
        return false;
    uint32_t at_top[PLACE_COUNT];
    for (uint32_t place = 0; place < PLACE_COUNT; place++)
        at_top[place] =
            value_add(graph, (struct value){.sources = place_bit(place), .origin = VALUE_AT_TOP});
    AUTO_FREE struct member *members = memory_allocate(shape->block_count, sizeof *members);
    struct walk walk = {function,
                        &function->forest.members.items[shape->first_block],
                        shape->block_count,
                        shape->header,
                        members,
                        {graph, at_top, .has_frame_pointer = value_has_frame_pointer(function)}};
    bool is_followed = prepare(&walk) && follow(&walk);
    map_deinit(&walk.pass.written_slots);
    map_deinit(&walk.pass.read_slots);
    if (is_followed)
        find_evolutions(graph);
    return is_followed;
}
