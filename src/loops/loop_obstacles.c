#include "loops/loop_obstacles.h"

#include <string.h>

#define BIT(number) (1U << (number))

enum {
    NARROWEST_VECTOR_BYTES = 16,
    OVERLAP_TEST_LIMIT = 10, /* gcc tests this many pairs of arrays at run time, and clang fewer */
};

static const struct value *value_of(const struct value_graph *graph, uint32_t id) {
    return &graph->values.items[id];
}

static bool has_stores(const struct value_graph *graph) {
    VECTOR_FOR_EACH (access, &graph->accesses)
        if (access->is_store)
            return true;
    return false;
}

/* Compilers copy the test of the count into each path, and so several exits may be one. */
static unsigned in_branches(const struct value_graph *graph) {
    unsigned found = 0;
    const struct value *count_test = NULL;
    bool leaves_on_data = false;
    VECTOR_FOR_EACH (branch, &graph->branches) {
        const struct value *condition = value_of(graph, branch->condition);
        if (condition->evolution == EVOLUTION_INVARIANT)
            continue;
        if (!branch->leaves) {
            found |= BIT(OBSTACLE_BRANCH);
        } else if (condition->evolution == EVOLUTION_IRREGULAR) {
            leaves_on_data = true;
        } else {
            if (count_test && count_test->sources != condition->sources)
                found |= BIT(OBSTACLE_EARLY_EXIT);
            if (condition->is_reloaded && has_stores(graph))
                found |= BIT(OBSTACLE_RELOADED_BOUND);
            count_test = condition;
        }
    }
    if (leaves_on_data)
        found |= BIT(count_test ? OBSTACLE_EARLY_EXIT : OBSTACLE_UNCOUNTABLE);
    return found;
}

/* The places whose values are computed from their own in an earlier pass. */
static place_set find_cycles(const struct value_graph *graph) {
    place_set reach[PLACE_COUNT], cycles = 0;
    for (uint32_t place = 0; place < PLACE_COUNT; place++)
        reach[place] = value_of(graph, graph->at_end[place])->sources;
    for (uint32_t via = 0; via < PLACE_COUNT; via++)
        for (uint32_t place = 0; reach[via] != place_bit(via) && place < PLACE_COUNT; place++)
            if (reach[place] & place_bit(via))
                reach[place] |= reach[via];
    for (uint32_t place = 0; place < PLACE_COUNT; place++) {
        place_set inputs = value_of(graph, graph->at_end[place])->computed_sources;
        if (value_of(graph, place)->evolution != EVOLUTION_IRREGULAR)
            continue;
        for (uint32_t input = 0; input < PLACE_COUNT; input++)
            if (inputs & place_bit(input) && reach[input] & place_bit(place))
                cycles |= place_bit(place);
    }
    return cycles;
}

/* All that a pass does with the value that a place carries into it. */
struct uses {
    unsigned kinds; /* a bit for each enum operation_kind, apart from copies and selections */
    bool is_floating;
    bool is_observed; /* something other than its next value needs it */
    bool is_kept_in_memory;
};

static void add_computation(const struct value_graph *graph, const struct value *value,
                            place_set carried, struct uses *uses) {
    if (value->kind == OPERATION_MOVE || value->kind == OPERATION_SELECT ||
        value->kind == OPERATION_SHUFFLE || value->kind == OPERATION_CONVERT ||
        (value->kind == OPERATION_LOGIC && value->is_floating))
        return;
    uint32_t carried_inputs = 0;
    for (uint32_t i = 0; i < value->input_count; i++)
        carried_inputs += (value_of(graph, value->inputs[i])->sources & carried) != 0;
    uses->is_observed |= carried_inputs > 1;
    uses->is_floating |= value->is_floating;
    uses->kinds |= BIT(value->kind == OPERATION_SUBTRACT ? OPERATION_ADD : value->kind);
}

static struct uses find_uses(const struct value_graph *graph, uint32_t place, place_set cycles) {
    struct uses uses = {0};
    place_set carried = place_bit(place);
    VECTOR_FOR_EACH (value, &graph->values)
        if (value->origin == VALUE_COMPUTED && value->sources & carried)
            add_computation(graph, value, carried, &uses);
    VECTOR_FOR_EACH (access, &graph->accesses) {
        const struct value *address = value_of(graph, access->address);
        if (!((address->sources | value_of(graph, access->value)->sources) & carried))
            continue;
        if (address->evolution == EVOLUTION_INVARIANT)
            uses.is_kept_in_memory = true;
        else
            uses.is_observed = true;
    }
    for (uint32_t other = 0; other < PLACE_COUNT; other++)
        if (other != place && cycles & place_bit(other) &&
            graph->at_end[other] != graph->at_end[place] &&
            value_of(graph, graph->at_end[other])->computed_sources & carried)
            uses.is_observed = true;
    return uses;
}

/* A reduction applies one associative operation, and nothing looks at its partial results. Those of
 * integers are no obstacle. */
static unsigned in_cycle(const struct uses *uses) {
    unsigned ordered = 0;
    switch (uses->is_observed ? BIT(OPERATION_OTHER) : uses->kinds) {
    case 0:
    case BIT(OPERATION_LOGIC):
        break;
    case BIT(OPERATION_ADD):
        ordered = BIT(OBSTACLE_FLOATING_SUM);
        break;
    case BIT(OPERATION_MULTIPLY):
        ordered = BIT(OBSTACLE_FLOATING_PRODUCT);
        break;
    case BIT(OPERATION_COMPARE):
    case BIT(OPERATION_MINIMUM_OR_MAXIMUM):
    case BIT(OPERATION_COMPARE) | BIT(OPERATION_MINIMUM_OR_MAXIMUM):
        ordered = BIT(OBSTACLE_FLOATING_EXTREME);
        break;
    default:
        return BIT(OBSTACLE_REGISTER_RECURRENCE);
    }
    return (uses->is_floating ? ordered : 0) |
           (uses->is_kept_in_memory ? BIT(OBSTACLE_TOTAL_IN_MEMORY) : 0);
}

static unsigned in_places(const struct value_graph *graph) {
    unsigned found = 0;
    place_set cycles = find_cycles(graph);
    for (uint32_t place = 0; place < PLACE_COUNT; place++) {
        if (cycles & place_bit(place)) {
            struct uses uses = find_uses(graph, place, cycles);
            found |= in_cycle(&uses);
        }
    }
    return found;
}

/* Addresses that differ by a constant are in one array. */
static bool is_same_array(const struct value *left, const struct value *right) {
    return memcmp(left->sum.values, right->sum.values, sizeof left->sum.values) == 0 &&
           memcmp(left->sum.factors, right->sum.factors, sizeof left->sum.factors) == 0;
}

static uint64_t magnitude(uint64_t number) {
    return MIN(number, -number);
}

/* The load and the store are in one array, and the store's address is `ahead` bytes higher. */
static unsigned between(const struct value *address, const struct value_access *load,
                        const struct value_access *store, uint64_t ahead) {
    bool is_update = !ahead && load < store;
    switch (address->evolution) {
    case EVOLUTION_INVARIANT:
        return is_update ? BIT(OBSTACLE_TOTAL_IN_MEMORY) : 0;
    case EVOLUTION_IRREGULAR:
        return is_update ? BIT(OBSTACLE_INDEXED_UPDATE) : 0;
    case EVOLUTION_CONSTANT_STEP: {
        uint64_t step = magnitude(address->step), passes = magnitude(ahead) / step;
        bool is_read_later = passes && passes * address->step == ahead;
        return is_read_later && passes < (uint64_t)NARROWEST_VECTOR_BYTES / MAX(load->size, 1)
                   ? BIT(OBSTACLE_MEMORY_RECURRENCE)
                   : 0;
    }
    default:
        return 0;
    }
}

/* An array as one access sees it. */
struct array {
    unsigned found;
    uint64_t bytes; /* of all accesses to it */
    bool is_first_access, is_written;
};

static struct array survey_array(const struct value_graph *graph,
                                 const struct value_access *access) {
    const struct value *address = value_of(graph, access->address);
    struct array array = {.is_first_access = true};
    VECTOR_FOR_EACH (other, &graph->accesses) {
        const struct value *other_address = value_of(graph, other->address);
        if (!is_same_array(address, other_address))
            continue;
        array.is_first_access &= other >= access;
        array.is_written |= other->is_store;
        array.bytes += other->is_store == access->is_store ? other->size : 0;
        if (other->is_store && !access->is_store)
            array.found |= between(address, access, other,
                                   other_address->sum.constant - address->sum.constant);
    }
    return array;
}

static unsigned in_memory(const struct value_graph *graph, unsigned unroll) {
    unsigned found = 0, read_arrays = 0, written_arrays = 0;
    bool stores = has_stores(graph);
    VECTOR_FOR_EACH (access, &graph->accesses) {
        const struct value *address = value_of(graph, access->address);
        struct array array = survey_array(graph, access);
        found |= array.found;
        if (address->evolution == EVOLUTION_INVARIANT)
            continue;
        if (address->is_reloaded && stores)
            found |= BIT(OBSTACLE_RELOADED_POINTER);
        if (address->evolution == EVOLUTION_IRREGULAR)
            found |= BIT(access->is_store ? OBSTACLE_SCATTER : OBSTACLE_GATHER);
        else if (address->evolution == EVOLUTION_UNKNOWN_STEP)
            found |= BIT(OBSTACLE_UNKNOWN_STRIDE);
        else if (MAX(array.bytes, (uint64_t)access->size * unroll) < magnitude(address->step))
            found |= BIT(OBSTACLE_GAPS);
        written_arrays += array.is_first_access && array.is_written;
        read_arrays += array.is_first_access && !array.is_written;
    }
    unsigned pairs = written_arrays * read_arrays + written_arrays * (written_arrays - 1) / 2;
    if (pairs > OVERLAP_TEST_LIMIT)
        found |= BIT(OBSTACLE_MANY_ARRAYS);
    if (!read_arrays && !written_arrays) /* there is no array that the total could be part of */
        found &= ~BIT(OBSTACLE_TOTAL_IN_MEMORY);
    return found;
}

unsigned loop_obstacles_find(const struct value_graph *graph, unsigned unroll) {
    if (graph->uses_x87) /* whose registers are not followed */
        return BIT(OBSTACLE_X87);
    return in_branches(graph) | in_places(graph) | in_memory(graph, unroll) |
           (graph->divides_integers ? BIT(OBSTACLE_INTEGER_DIVISION) : 0);
}
