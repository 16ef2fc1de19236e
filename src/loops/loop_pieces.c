/* The narrowest scalar piece does one iteration. Another does as many as its addresses step
 * further, or else as many as it has times the stores, loads or arithmetic. */
#include "loops/loop_pieces.h"

#include <string.h>

enum {
    SPREAD_LIMIT = 1024 /* blocks */
};

static bool is_straight(const struct loop_piece *piece) {
    return piece->loop == FLOW_NONE;
}

static void reach_neighbours(const struct mapped_function *function, uint32_t block, uint32_t start,
                             bool is_forward, struct map *seen, u32_vector *reached) {
    const struct flow_graph *graph = &function->graph;
    const struct loop_forest *forest = &function->forest;
    const struct flow_block *from = &graph->blocks.items[block];
    for (uint32_t i = 0; i < (is_forward ? from->successor_count : from->predecessor_count); i++) {
        uint32_t next =
            is_forward ? flow_successor(graph, block, i) : flow_predecessor(graph, block, i);
        uint32_t around = forest->innermost.items[next];
        bool is_near = around == FLOW_NONE || (loop_holds(forest, around, start) &&
                                               forest->loops.items[around].header != next &&
                                               forest->loops.items[around].header != start);
        if (is_near && reached->count < SPREAD_LIMIT && !map_get(seen, next)) {
            map_set(seen, next, 1);
            vector_push(reached, next);
        }
    }
}

void loop_pieces_spread(const struct counted_function *function, const loop_pieces *pieces,
                        bool is_forward, u32_vector *reached) {
    const struct mapped_function *mapped = function->counts.function;
    CLEANUP(map_deinit) struct map seen = {0};
    VECTOR_FOR_EACH (piece, pieces) {
        size_t next = reached->count;
        uint32_t count =
            is_straight(piece) ? 1 : mapped->forest.loops.items[piece->loop].block_count;
        for (uint32_t i = 0; i < count; i++)
            reach_neighbours(mapped,
                             is_straight(piece) ? piece->block
                                                : loop_member(&mapped->forest, piece->loop, i),
                             piece->block, is_forward, &seen, reached);
        for (; next < reached->count; next++)
            reach_neighbours(mapped, reached->items[next], piece->block, is_forward, &seen,
                             reached);
    }
}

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
        if (!is_straight(piece) && !piece->is_vector &&
            (!best || ratio_of(&best->trip, &piece->trip) > 1))
            best = piece;
    return best;
}

/* From the straight copies of one iteration, in the measures in which they agree with the loop. */
static struct loop_trip unit_of_copies(const loop_pieces *pieces, const loop_pieces *others) {
    struct loop_trip unit = {0};
    for (unsigned i = 0; i < MEASURE_COUNT; i++) {
        uint32_t least = 0, body = pieces->items->trip.amounts[i];
        const loop_pieces *lists[] = {pieces, others};
        for (size_t j = 0; j < COUNT_OF(lists) && (!j || !least); j++)
            VECTOR_FOR_EACH (piece, lists[j])
                if (is_straight(piece) && !piece->is_vector && piece->trip.amounts[i])
                    least = least ? MIN(least, piece->trip.amounts[i]) : piece->trip.amounts[i];
        if (least && body > least && body % least == 0 && __builtin_popcount(body / least) == 1)
            unit.amounts[i] = least;
    }
    return unit;
}

/* Whether all its work can be so many copies of the same. */
static bool may_be_unrolled(const struct loop_piece *piece, const struct loop_traits *traits) {
    if (traits->unroll < 2 || piece->trip.has_unit_counter)
        return false;
    const uint32_t *amounts = piece->trip.amounts;
    return amounts[MEASURE_FLOP] % traits->unroll == 0;
}

/* With nothing scalar to compare it with, a vector loop takes an iteration for each element. One
 * that walks through no array was written with vectors, or holds what cannot be told. */
static uint32_t iterations_alone(const struct loop_piece *piece, const struct loop_traits *traits) {
    const uint32_t *steps = piece->trip.steps;
    uint32_t step = steps[0] && steps[1] ? MIN(steps[0], steps[1]) : MAX(steps[0], steps[1]);
    if (step * 8 < traits->vector_bits / 2U || !step)
        return traits->traits & (TRAIT_GATHER | TRAIT_SCATTER) || !piece->trip.amounts[MEASURE_FLOP]
                   ? 0
                   : step || piece->trip.has_unit_counter;
    if (__builtin_popcount(traits->elements) != 1)
        return 0;
    unsigned bytes = traits->elements & ELEMENT_FLOAT64   ? sizeof(double)
                     : traits->elements & ELEMENT_FLOAT32 ? sizeof(float)
                                                          : traits->elements;
    return __builtin_popcount(step) == 1 ? step / bytes : 0;
}

static void weigh_loops(const struct counted_function *function, loop_pieces *pieces,
                        const struct loop_trip *unit, bool has_scalar_loop) {
    const struct loop_version *versions = function->loops->versions.items;
    VECTOR_FOR_EACH (piece, pieces) {
        if (is_straight(piece))
            continue;
        piece->share = ratio_of(&piece->trip, unit);
        if (!piece->is_vector && (!piece->share || piece->trip.has_unit_counter))
            piece->share = piece->share > 1 && !piece->trip.has_unit_counter ? piece->share : 1;
        if (piece->is_vector && !has_scalar_loop && pieces->count == 1 && !piece->share)
            piece->share = iterations_alone(piece, &versions[piece->version].traits);
        piece->whole = piece->share != 0;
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
    loop_pieces_spread(function, pieces, true, &after);
    loop_pieces_spread(function, pieces, false, &before);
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
    struct loop_trip unit = scalar ? scalar->trip : unit_of_copies(pieces, &others);
    const struct loop_traits *traits =
        &function->loops->versions.items[pieces->items->version].traits;
    if (scalar && pieces->count == 1 && may_be_unrolled(scalar, traits)) {
        unit = unit_of_copies(pieces, &others);
        if (!ratio_of(&scalar->trip, &unit))
            return;
    }
    weigh_loops(function, pieces, &unit, scalar != NULL);
    struct loop_piece body = pieces->items[0];
    VECTOR_FOR_EACH (piece, pieces)
        if (is_straight(piece))
            weigh_straight(piece, &body, &unit);
    /* A load alone is as likely one that was moved out of the loop. */
    if (body.share < 2 && !unit.amounts[MEASURE_STORED_BYTES] &&
        !(unit.amounts[MEASURE_LOADED_BYTES] && unit.amounts[MEASURE_FLOP]))
        return;
    VECTOR_FOR_EACH (piece, &others) {
        weigh_straight(piece, &body, &unit);
        if (!repeats_loop(piece, &unit))
            continue;
        function->owners[piece->block] = piece->version = version_for(pieces, piece->is_vector);
        vector_push(pieces, *piece);
    }
}
