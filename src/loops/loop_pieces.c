/* The narrowest scalar piece does one iteration. Another does as many as its addresses step
 * further, or else as many as it has times the stores, loads or arithmetic. */
#include "loops/loop_pieces.h"

#include "loops/loop_region.h"
#include "loops/value_graph.h"

#include <string.h>

enum {
 MOST_COPIES = 32 /* of an iteration in a trip of a scalar loop */
};

static void add_machine_loops(const struct counted_function *function, uint32_t id,
                              loop_pieces *pieces, struct loop_place *place) {
    const struct source_loop *source = &function->loops->loops.items[id];
    const struct block_counts *counts = &function->counts;
    const struct loop_forest *forest = &counts->function->forest;
    for (uint32_t i = source->first_version; i < source->first_version + source->version_count;
         i++) {
        const struct loop_version *version = &function->loops->versions.items[i];
        if (!version->machine_loop)
            continue;
        uint32_t loop = version->machine_loop - counts->function->first_loop;
        struct loop_place own = loop_place_of(counts->map, version->machine_loop);
        *place =
            (struct loop_place){place->site ? place->site : own.site, place->lines | own.lines};
        vector_push(pieces,
                    (struct loop_piece){i, loop, forest->loops.items[loop].header,
                                        loop_trip_of(counts, loop), version->traits.is_vectorized,
                                        loop_trips_made(counts, loop)});
    }
    /* A cycle within another version begins no iteration when it is entered. */
    VECTOR_FOR_EACH (inner, pieces)
        VECTOR_FOR_EACH (outer, pieces)
            if (forest->loops.items[inner->loop].parent == outer->loop)
                inner->runs = loop_trips_repeated(counts, inner->loop);
}

static struct loop_piece straight_piece(const struct counted_function *function, uint32_t block,
                                        struct loop_place place) {
    struct block_measures measures = block_counts_measure(&function->counts, block, place);
    struct loop_piece piece = {function->owners[block],
                               FLOW_NONE,
                               block,
                               .trip.has_call = measures.has_call,
                               .is_vector = measures.is_packed,
                               .runs = function->counts.blocks[block].runs};
    memcpy(piece.trip.amounts, measures.amounts, sizeof measures.amounts);
    return piece;
}

/* How many times `unit` goes into `trip`, by the best evidence that both have; or 0. */
static uint32_t ratio_of(const struct loop_trip *trip, const struct loop_trip *unit) {
    for (unsigned i = 0; i < COUNT_OF(trip->steps); i++)
        if (trip->steps[i] && unit->steps[i] && trip->steps[i] % unit->steps[i] == 0)
            return trip->steps[i] / unit->steps[i];
    for (unsigned i = 0; i < MEASURE_COUNT; i++)
        if (trip->amounts[i] && unit->amounts[i] && trip->amounts[i] % unit->amounts[i] == 0)
            return trip->amounts[i] / unit->amounts[i];
    return 0;
}

static const struct loop_piece *narrowest_scalar_loop(const loop_pieces *pieces) {
    const struct loop_piece *best = NULL;
    VECTOR_FOR_EACH (piece, pieces)
        if (!loop_piece_is_straight(piece) && !piece->is_vector &&
            (!best || ratio_of(&best->trip, &piece->trip) > 1))
            best = piece;
    return best;
}

/* From the straight copies of one iteration, in the measures in which they agree with the loop. */
static struct loop_trip unit_of_copies(const loop_pieces *pieces, const loop_pieces *others) {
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
            if (!value_decode(graph, instruction, &operation) ||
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
            bool fits = loop_piece_is_straight(piece) && piece->trip.has_call == trip->has_call &&
                        (!only_loads || (factor == suggested && trip->amounts[MEASURE_LOADED_BYTES]));
            for (unsigned i = 0; i < MEASURE_COUNT; i++)
                fits &= piece->trip.amounts[i] * factor == trip->amounts[i];
            if (fits)
                return factor;
        }
    }
    return 1;
}

/* What one iteration does, given the narrowest scalar loop. Returns how many that loop does in a
 * trip, or 0 if all its work may be copies of the same and nothing confirms it. */
static uint32_t find_unit(const struct counted_function *function, const struct loop_piece *scalar,
                          const loop_pieces *pieces, const loop_pieces *others, struct loop_trip *unit) {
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

/* A vector loop without a remainder. If it walks through no array it was written with vectors, and
 * one vector of two doubles that it swaps is a complex number. Else only a constant count lets the
 * compiler do without a remainder, and then an element is an iteration. */
static uint32_t iterations_alone(const struct loop_trip *trip, const struct loop_traits *traits) {
    const uint32_t *steps = trip->steps;
    uint32_t step = steps[0] && steps[1] ? MIN(steps[0], steps[1]) : MAX(steps[0], steps[1]);
    if (step * 8 < traits->vector_bits / 2U || !step)
        return trip->has_unit_counter || step == sizeof(uint32_t) || step == sizeof(uint64_t);
    if (trip->mixes_lanes)
        return traits->elements == ELEMENT_FLOAT64 && step == 2 * sizeof(double);
    if (!trip->has_fixed_count || __builtin_popcount(traits->elements) != 1)
        return 0;
    unsigned bytes = traits->elements & ELEMENT_FLOAT64   ? sizeof(double)
                     : traits->elements & ELEMENT_FLOAT32 ? sizeof(float)
                                                          : traits->elements;
    return __builtin_popcount(step) == 1 ? step / bytes : 0;
}

/* `factor` is that of the narrowest scalar loop. */
static void weigh_loops(const struct counted_function *function, loop_pieces *pieces,
                        const struct loop_trip *unit, uint32_t factor) {
    const struct loop_version *versions = function->loops->versions.items;
    VECTOR_FOR_EACH (piece, pieces) {
        if (loop_piece_is_straight(piece))
            continue;
        piece->share = ratio_of(&piece->trip, unit);
        if (!piece->is_vector)
            piece->share = piece->trip.has_unit_counter ? 1 : MAX(piece->share, factor);
        else if (pieces->count == 1 && !piece->share)
            piece->share = iterations_alone(&piece->trip, &versions[piece->version].traits);
        piece->whole = piece->share != 0;
    }
}

/* A trip of several iterations that ends midway did only as many as its work shows. Where it can end
 * in several places, not even that tells whether the last had begun. */
static void weigh_partial_trips(const struct counted_function *function, struct loop_piece *piece) {
    if (!piece->trip.leaves_midway || piece->share < 2 || !piece->whole)
        return;
    piece->whole = 0;
    for (unsigned i = 0; i < MEASURE_COUNT && piece->trip.exits == 1 && !piece->whole; i++) {
        uint64_t done = piece->share * loop_trips_measure(&function->counts, piece->loop, i);
        if (!piece->trip.amounts[i] || done % piece->trip.amounts[i])
            continue;
        piece->runs = done / piece->trip.amounts[i];
        piece->share = piece->whole = 1;
    }
}

/* Straight code is held against the loop of its own kind, which loads and computes as it does. */
static void weigh_straight(struct loop_piece *piece, const struct loop_piece *body,
                           const struct loop_trip *unit) {
    const struct loop_trip *model = piece->is_vector && body->is_vector ? &body->trip : unit;
    uint32_t iterations = model == unit ? 1 : body->share;
    for (unsigned i = 0; i < MEASURE_COUNT && iterations; i++) {
        if (!model->amounts[i] || !unit->amounts[i])
            continue;
        piece->share = piece->trip.amounts[i] * iterations;
        piece->whole = model->amounts[i];
        return;
    }
}

/* Code in no version has to do whole iterations in every respect. */
static bool repeats_loop(const struct loop_piece *piece, const struct loop_trip *unit) {
    if (!piece->whole || !piece->share || piece->share % piece->whole ||
        piece->trip.has_call != unit->has_call)
        return false;
    uint32_t iterations = piece->share / piece->whole;
    const uint32_t *amounts = piece->trip.amounts;
    return amounts[MEASURE_FLOP] >= iterations * unit->amounts[MEASURE_FLOP] &&
           (amounts[MEASURE_LOADED_BYTES] || !unit->amounts[MEASURE_LOADED_BYTES]);
}

static void find_straight_code(const struct counted_function *function, uint32_t id,
                               struct loop_place place, loop_pieces *pieces, loop_pieces *others) {
    const struct loop_version *versions = function->loops->versions.items;
    CLEANUP(vector_deinit) u32_vector after = {0}, before = {0};
    CLEANUP(map_deinit) struct map seen = {0};
    loop_region_spread(function, pieces, true, &after);
    loop_region_spread(function, pieces, false, &before);
    VECTOR_FOR_EACH (block, &before)
        vector_push(&after, *block);
    VECTOR_FOR_EACH (block, &after) {
        const struct loop_version *owner = &versions[function->owners[*block]];
        uint32_t around = function->counts.function->forest.innermost.items[*block];
        bool is_free = around == FLOW_NONE
                           ? !owner->source_loop
                           : owner->machine_loop == function->counts.function->first_loop + around;
        if (map_get(&seen, *block) || (owner->source_loop == id ? owner->machine_loop : !is_free))
            continue;
        map_set(&seen, *block, 1);
        loop_pieces *list = owner->source_loop == id ? pieces : others;
        vector_push(list, straight_piece(function, *block, place));
    }
}

static uint32_t version_for(const loop_pieces *pieces, bool is_vector) {
    uint32_t version = pieces->items->version;
    VECTOR_FOR_EACH (piece, pieces)
        version = piece->is_vector == is_vector ? piece->version : version;
    return version;
}

void loop_pieces_find(struct counted_function *function, uint32_t loop, loop_pieces *pieces) {
    struct loop_place place = {0};
    add_machine_loops(function, loop, pieces, &place);
    CLEANUP(vector_deinit) loop_pieces others = {0};
    find_straight_code(function, loop, place, pieces, &others);
    others.count = place.site || pieces->count > 1 ? others.count : 0;
    const struct loop_piece *scalar = narrowest_scalar_loop(pieces);
    struct loop_trip unit = unit_of_copies(pieces, &others);
    uint32_t factor = scalar ? find_unit(function, scalar, pieces, &others, &unit) : 1;
    if (!factor)
        return;
    weigh_loops(function, pieces, &unit, factor);
    struct loop_piece body = pieces->items[0];
    VECTOR_FOR_EACH (piece, pieces)
        if (loop_piece_is_straight(piece))
            weigh_straight(piece, &body, &unit);
        else
            weigh_partial_trips(function, piece);
    /* Without a measure, the copies before an unrolled loop cannot be told from other code. */
    if (factor > 1 && !ratio_of(&unit, &(struct loop_trip){{1, 1, 1}}))
        VECTOR_FOR_EACH (piece, pieces)
            piece->whole = 0;
    /* A load alone is as likely one that was moved out of the loop. */
    if (body.share < 2 && !unit.amounts[MEASURE_STORED_BYTES] &&
        !(unit.amounts[MEASURE_LOADED_BYTES] && unit.amounts[MEASURE_FLOP]))
        return;
    VECTOR_FOR_EACH (piece, &others) {
        weigh_straight(piece, &body, &unit);
        bool is_copy = factor > 1 && unit.amounts[MEASURE_STORED_BYTES] && piece->share;
 if (!is_copy && !repeats_loop(piece, &unit))
            continue;
        function->owners[piece->block] = piece->version = version_for(pieces, piece->is_vector);
        vector_push(pieces, *piece);
    }
}
