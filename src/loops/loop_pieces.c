/* The narrowest scalar piece does one iteration. Another does as many as its addresses step
 * further, or else as many as it has times the stores, loads or arithmetic. */
#include "loops/loop_pieces.h"

#include "loops/loop_region.h"
#include "loops/loop_unit.h"

#include <string.h>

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

static bool has_measure(const struct loop_trip *trip) {
    return trip->amounts[MEASURE_STORED_BYTES] || trip->amounts[MEASURE_LOADED_BYTES] ||
           trip->amounts[MEASURE_FLOP];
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

/* A loop that only computes on integers in registers shows its unrolling in its counter, beside a
 * remainder that counts by one. Else 0. */
static uint32_t factor_by_counter(const loop_pieces *pieces, const struct loop_trip *trip) {
    enum {
        MOST_UNROLLING = 16
    };
    if (has_measure(trip) || trip->counter_step > MOST_UNROLLING)
        return 0;
    VECTOR_FOR_EACH (piece, pieces)
        if (!loop_piece_is_straight(piece) && !piece->is_vector && piece->trip.has_unit_counter)
            return (uint32_t)trip->counter_step;
    return 0;
}

/* `factor` is that of the narrowest scalar loop. */
static void weigh_loops(const struct counted_function *function, loop_pieces *pieces,
                        const struct loop_trip *unit, uint32_t factor) {
    const struct loop_version *versions = function->loops->versions.items;
    VECTOR_FOR_EACH (piece, pieces) {
        if (loop_piece_is_straight(piece))
            continue;
        piece->share = ratio_of(&piece->trip, unit);
        if (!piece->is_vector && !piece->share)
            piece->share = factor_by_counter(pieces, &piece->trip);
        if (!piece->is_vector)
            piece->share = piece->trip.has_unit_counter ? 1 : MAX(piece->share, factor);
        else if (pieces->count == 1 && !piece->share)
            piece->share = iterations_alone(&piece->trip, &versions[piece->version].traits);
        piece->whole = piece->share != 0;
    }
}

/* A trip of several iterations that ends midway did only as many as its work shows. Where it can
 * end in several places, not even that tells whether the last had begun. */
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

/* What a straight copy does only under a condition is the loop's work too. */
static void adopt_branches(struct counted_function *function, uint32_t loop,
                           const loop_pieces *others) {
    const struct flow_graph *graph = &function->counts.function->graph;
    const uint32_t *innermost = function->counts.function->forest.innermost.items;
    VECTOR_FOR_EACH (piece, others) {
        if (graph->blocks.items[piece->block].predecessor_count != 1 ||
            !has_measure(&piece->trip) ||
            function->loops->versions.items[function->owners[piece->block]].source_loop == loop)
            continue;
        uint32_t from = flow_predecessor(graph, piece->block, 0), owner = function->owners[from];
        if (innermost[from] == innermost[piece->block] &&
            function->loops->versions.items[owner].source_loop == loop)
            function->owners[piece->block] = owner;
    }
}

void loop_pieces_find(struct counted_function *function, uint32_t loop, loop_pieces *pieces) {
    struct loop_place place = {0};
    add_machine_loops(function, loop, pieces, &place);
    CLEANUP(vector_deinit) loop_pieces others = {0};
    find_straight_code(function, loop, place, pieces, &others);
    others.count = place.site || pieces->count > 1 ? others.count : 0;
    const struct loop_piece *scalar = narrowest_scalar_loop(pieces);
    struct loop_trip unit = loop_unit_of_copies(pieces, &others);
    uint32_t factor = scalar ? loop_unit_of_scalar(function, scalar, pieces, &others, &unit) : 1;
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
    if (factor > 1 && !has_measure(&unit))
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
    adopt_branches(function, loop, &others);
}
