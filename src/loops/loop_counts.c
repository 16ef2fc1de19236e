#include "loops/loop_counts.h"

#include "loops/loop_region.h"

#include <string.h>

#define NOT_CHOSEN "it was not chosen for counting"
#define UNCLEAR_CODE "its code has several entries or unknown jumps"
#define UNCLEAR_SHARE "its code does not show how many iterations one trip does"
#define MERGED_NEST "the compiler merged iterations of an outer loop in its nest"

void loop_counts_deinit(struct loop_counts *counts) {
    free(counts->loops);
    free(counts->versions);
}

/* Straight code may do an iteration in several blocks, so only their sum has to be whole. */
static void count_version(const struct counted_function *function, const loop_pieces *pieces,
                          uint32_t version, struct loop_count *count) {
    CLEANUP(vector_deinit) loop_pieces own = {0};
    uint64_t parts = 0, whole = 1;
    bool is_known = true;
    VECTOR_FOR_EACH (piece, pieces) {
        if (piece->version != version)
            continue;
        vector_push(&own, *piece);
        is_known &= piece->whole || !piece->runs;
        if (!piece->whole || !piece->runs)
            continue;
        if (piece->share % piece->whole == 0) {
            count->iterations += piece->runs * (piece->share / piece->whole);
            continue;
        }
        is_known &= !parts || whole == piece->whole;
        whole = piece->whole;
        parts += piece->runs * piece->share;
    }
    count->iterations += parts / whole;
    count->entries = loop_region_entries(function, &own);
    if (!is_known || parts % whole)
        count->reason = UNCLEAR_SHARE;
    if (function->loops->versions.items[version].traits.is_doubtful && count->entries)
        count->reason = UNCLEAR_CODE;
}

/* An outer loop does an iteration in a trip, unless it was vectorized or unrolled. Then there is a
 * second copy of it, or of a loop in it, for the iterations that are left over. */
static bool is_merged(const struct source_loops *loops, uint32_t id, const loop_pieces *pieces,
                      uint32_t end) {
    enum {
        NEAR_LOOPS = 32
    };
    const struct source_loop *all = loops->loops.items, *outer = &all[id];
    if (outer->has_vector_version)
        return outer->version_count > 1;
    bool counts_by_one = true;
    VECTOR_FOR_EACH (piece, pieces)
        counts_by_one &= piece->loop == FLOW_NONE || piece->trip.has_unit_counter;
    end = MIN(end, id + NEAR_LOOPS);
    for (uint32_t inner = id + 1; inner < end && !counts_by_one; inner++) {
        if (all[inner].parent != id || !loops->map.result->sites.items[all[inner].site].line)
            continue;
        for (uint32_t other = inner + 1; other < end; other++)
            if (all[other].written_site == all[inner].written_site &&
                (all[other].parent != id || outer->version_count > 1))
                return true;
    }
    return false;
}

/* The next loop, on the same line, may finish what an unrolled one began. */
static bool may_have_stray_remainder(const struct source_loops *loops, uint32_t id,
                                     const loop_pieces *pieces, uint32_t end) {
    const struct source_loop *loop = &loops->loops.items[id];
    return id + 1 < end && loop->version_count == 1 && !pieces->items->trip.has_unit_counter &&
           !pieces->items->is_vector && loops->map.result->sites.items[loop->site].line &&
           loop[1].written_site == loop->written_site && loop[1].parent == loop->parent;
}

static void count_loop(struct loop_counts *counts, struct counted_function *function, uint32_t id,
                       uint32_t end, bool is_outer) {
    const struct source_loop *source = &function->loops->loops.items[id];
    struct loop_count *count = &counts->loops[id];
    CLEANUP(vector_deinit) loop_pieces pieces = {0};
    loop_pieces_find(function, id, &pieces);
    const char *above = counts->loops[source->parent].reason;
    bool is_in_merged_nest = (above && strcmp(above, MERGED_NEST) == 0) ||
                             (is_outer && is_merged(function->loops, id, &pieces, end));
    if (may_have_stray_remainder(function->loops, id, &pieces, end))
        pieces.items->whole = 0;
    size_t kept = 0;
    VECTOR_FOR_EACH (piece, &pieces) {
        if (is_outer && piece->loop != FLOW_NONE)
            piece->share = piece->whole = 1;
        if (piece->loop != FLOW_NONE || piece->share || !piece->whole)
            pieces.items[kept++] = *piece;
    }
    pieces.count = kept;
    count->is_counted = true;
    count->entries = loop_region_entries(function, &pieces);
    for (uint32_t i = 0; i < source->version_count; i++) {
        struct loop_count *version = &counts->versions[source->first_version + i];
        count_version(function, &pieces, source->first_version + i, version);
        version->reason = is_in_merged_nest ? MERGED_NEST : version->reason;
        version->is_counted = true;
        version->has_iterations = !version->reason;
        version->iterations = version->reason ? 0 : version->iterations;
        count->iterations += version->iterations;
        count->reason = version->reason ? version->reason : count->reason;
    }
    count->has_iterations = !count->reason;
    count->iterations = count->reason ? 0 : count->iterations;
}

/* A block's work is in the total of its version, and of the versions of the loops around it. */
static void add_work(struct loop_counts *counts, const struct counted_function *function,
                     uint32_t first, uint32_t end) {
    const struct source_loops *loops = function->loops;
    const struct mapped_function *mapped = function->counts.function;
    const struct loop_forest *forest = &mapped->forest;
    AUTO_FREE uint32_t *versions = memory_allocate(forest->loops.count, sizeof *versions);
    const struct source_loop *last = &loops->loops.items[end - 1];
    for (uint32_t i = loops->loops.items[first].first_version;
         i < last->first_version + last->version_count; i++)
        if (loops->versions.items[i].machine_loop)
            versions[loops->versions.items[i].machine_loop - mapped->first_loop] = i;
    for (uint32_t block = 0; block < mapped->graph.blocks.count; block++) {
        const struct work_count *work = &function->counts.blocks[block].work;
        uint32_t owner = function->owners[block], id = loops->versions.items[owner].source_loop;
        if (!owner)
            continue;
        work_count_add(&counts->versions[owner].self, work, 1);
        work_count_add(&counts->versions[owner].total, work, 1);
        work_count_add(&counts->loops[id].self, work, 1);
        for (uint32_t around = forest->innermost.items[block]; around != FLOW_NONE;
             around = forest->loops.items[around].parent)
            if (loops->versions.items[versions[around]].source_loop != id)
                work_count_add(&counts->versions[versions[around]].total, work, 1);
        for (; id; id = loops->loops.items[id].parent)
            work_count_add(&counts->loops[id].total, work, 1);
    }
}

static const char *why_uncounted(const struct code_map *map,
                                 const struct mapped_function *function) {
    const struct result *result = map->result;
    uint32_t module = result->functions.items[function->function].module;
    uint64_t address = result->code.items[function->code.items[0]].address;
    for (size_t i = 1; i < result->uncounted.count; i++)
        if (result->uncounted.items[i].module == module &&
            result->uncounted.items[i].address == address)
            return result->uncounted.items[i].reason;
    return NOT_CHOSEN;
}

/* Its source loops are those from `first` to before `end`. */
static void count_function(struct loop_counts *counts, const struct source_loops *loops,
                           uint32_t first, uint32_t end) {
    uint32_t index = loops->loops.items[first].function;
    const struct mapped_function *mapped = &loops->map.functions.items[index];
    const u32_vector *versions = &loops->block_versions.items[index];
    AUTO_FREE uint32_t *owners = memory_allocate(versions->count, sizeof *owners);
    AUTO_FREE bool *is_outer = memory_allocate(end - first, sizeof *is_outer);
    memcpy(owners, versions->items, versions->count * sizeof *owners);
    struct counted_function function = {loops, .owners = owners};
    bool is_counted = block_counts_init(&function.counts, &loops->map, mapped);
    const char *reason = is_counted ? NULL : why_uncounted(&loops->map, mapped);
    for (uint32_t id = first; id < end; id++) {
        const struct source_loop *loop = &loops->loops.items[id];
        if (loop->parent)
            is_outer[loop->parent - first] = true;
        counts->loops[id].reason = reason;
        for (uint32_t i = 0; i < loop->version_count; i++)
            counts->versions[loop->first_version + i].reason = reason;
    }
    for (uint32_t id = first; is_counted && id < end; id++)
        count_loop(counts, &function, id, end, is_outer[id - first]);
    if (is_counted)
        add_work(counts, &function, first, end);
    block_counts_deinit(&function.counts);
}

void loop_counts_init(struct loop_counts *counts, const struct source_loops *loops) {
    const struct result *result = loops->map.result;
    *counts =
        (struct loop_counts){result->stretches.count > 1 || result->uncounted.count > 1,
                             memory_allocate(loops->loops.count, sizeof *counts->loops),
                             memory_allocate(loops->versions.count, sizeof *counts->versions)};
    for (uint32_t first = 1, end = 1; first < loops->loops.count; first = end) {
        while (end < loops->loops.count &&
               loops->loops.items[end].function == loops->loops.items[first].function)
            end++;
        count_function(counts, loops, first, end);
    }
}
