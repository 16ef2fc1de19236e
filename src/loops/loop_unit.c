#include "loops/loop_unit.h"

#include "loops/loop_region.h"
#include "loops/value_graph.h"

enum {
    MOST_COPIES = 32 /* of an iteration in a trip of a scalar loop */
};

struct loop_trip loop_unit_of_copies(const loop_pieces *pieces, const loop_pieces *others) {
    struct loop_trip unit = {.has_call = pieces->items->trip.has_call};
    for (unsigned i = 0; i < MEASURE_COUNT; i++) {
        uint32_t least = 0, body = pieces->items->trip.amounts[i];
        const loop_pieces *lists[] = {pieces, others};
        for (size_t j = 0; j < COUNT_OF(lists) && (!j || !least); j++)
            VECTOR_FOR_EACH (piece, lists[j])
                if (loop_piece_is_straight(piece) && !piece->is_vector && piece->trip.amounts[i])
                    least = least ? MIN(least, piece->trip.amounts[i]) : piece->trip.amounts[i];
        if (least && body > least && body % least == 0 && __builtin_popcount(body / least) == 1)
            unit.amounts[i] = least;
    }
    return unit;
}

/* gcc enters an unrolled loop through straight copies, among which it chooses by comparing the low
 * bits of the count with 1, 2 and so on. Returns the factor, or 1. */
static uint32_t factor_of_choices(const struct counted_function *function,
                                  const struct loop_piece *piece) {
    const struct flow_graph *graph = &function->counts.function->graph;
    CLEANUP(vector_deinit) u32_vector before = {0};
    struct loop_piece only = *piece;
    loop_region_spread(function, &(loop_pieces){&only, 1}, false, &before);
    uint64_t compared = 0, masks = 0;
    VECTOR_FOR_EACH (block, &before) {
        for (const struct flow_instruction *instruction = flow_block_first(graph, *block);
             instruction <= flow_block_last(graph, *block); instruction++) {
            struct operation operation;
            if (!flow_operation(graph, instruction, &operation) ||
                (uint64_t)operation.immediate >= 64)
                continue;
            compared |= (uint64_t)(operation.kind == OPERATION_COMPARE) << operation.immediate;
            masks |= (uint64_t)(operation.kind == OPERATION_LOGIC) << operation.immediate;
        }
    }
    for (uint32_t factor = 16; factor >= 4; factor /= 2) {
        uint64_t wanted = (UINT64_C(1) << (factor - 1)) - 2;
        if (masks >> (factor - 1) & 1 && (compared & wanted) == wanted)
            return factor;
    }
    return 1;
}

/* Likewise from a straight copy that does the same fraction of all that the loop does. Loads alone
 * may have been moved out of the loop, so they only confirm what its addresses suggest. */
static uint32_t factor_of_copy(const struct loop_trip *trip, uint32_t suggested,
                               const loop_pieces *pieces) {
    bool only_loads = !trip->amounts[MEASURE_STORED_BYTES] && !trip->amounts[MEASURE_FLOP];
    for (uint32_t factor = MOST_COPIES; factor > 1; factor /= 2) {
        VECTOR_FOR_EACH (piece, pieces) {
            bool fits =
                loop_piece_is_straight(piece) && piece->trip.has_call == trip->has_call &&
                (!only_loads || (factor == suggested && trip->amounts[MEASURE_LOADED_BYTES]));
            for (unsigned i = 0; i < MEASURE_COUNT; i++)
                fits &= piece->trip.amounts[i] * factor == trip->amounts[i];
            if (fits)
                return factor;
        }
    }
    return 1;
}

uint32_t loop_unit_of_scalar(const struct counted_function *function,
                             const struct loop_piece *scalar, const loop_pieces *pieces,
                             const loop_pieces *others, struct loop_trip *unit) {
    *unit = scalar->trip;
    if (unit->has_unit_counter)
        return 1;
    uint32_t factor = factor_of_choices(function, scalar);
    const struct loop_version *version = &function->loops->versions.items[scalar->version];
    uint32_t own = factor_of_copy(unit, version->traits.unroll, pieces);
    uint32_t other = factor_of_copy(unit, version->traits.unroll, others);
    factor = MAX(factor, own);
    factor = MAX(factor, other);
    for (unsigned i = 0; i < MEASURE_COUNT; i++)
        unit->amounts[i] = unit->amounts[i] % factor ? 0 : unit->amounts[i] / factor;
    for (unsigned i = 0; i < COUNT_OF(unit->steps); i++)
        unit->steps[i] = unit->steps[i] % factor ? 0 : unit->steps[i] / factor;

    bool may_be_unrolled = function->loops->loops.items[version->source_loop].version_count == 1 &&
                           version->traits.unroll > 1 &&
                           unit->amounts[MEASURE_FLOP] % version->traits.unroll == 0;
    return factor == 1 && may_be_unrolled ? 0 : factor;
}
