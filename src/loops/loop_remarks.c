/* The code has the last word: a remark adds only a reason or a gain to what the code shows. */
#include "loops/loop_remarks.h"

#include "base/interner.h"
#include "loops/remark_words.h"

#include <string.h>

/* How the loops that a record calls vectorized turned out. */
struct tally {
    uint32_t confirmed, refuted;
};

struct matcher {
    const struct source_loops *loops;
    const struct result *result;
    struct map first_rows;  /* by place */
    u32_vector next_rows;   /* by row: an earlier one of the same place */
    struct map loop_places; /* those at which a source loop is written */
    u32_vector chosen;      /* by source loop: a row, or 0 */
    struct interner records;
    VECTOR(struct tally) tallies; /* by record */
};

static void matcher_deinit(struct matcher *matcher) {
    map_deinit(&matcher->first_rows);
    vector_deinit(&matcher->next_rows);
    map_deinit(&matcher->loop_places);
    vector_deinit(&matcher->chosen);
    interner_deinit(&matcher->records);
    vector_deinit(&matcher->tallies);
}

static uint64_t place_of(uint32_t function, uint32_t file, uint32_t line) {
    return map_pair(function, file) * UINT64_C(0x9e3779b97f4a7c15) + line;
}

static uint32_t owner_of(const struct matcher *matcher, const struct source_loop *loop) {
    return matcher->loops->map.functions.items[loop->function].function;
}

static uint64_t place_of_site(const struct matcher *matcher, const struct source_loop *loop,
                              uint32_t site) {
    const struct result_site *row = &matcher->result->sites.items[site];
    return place_of(owner_of(matcher, loop), row->file, row->line);
}

static uint32_t host_line_of(const struct result *result, uint32_t site) {
    uint32_t line = 0;
    while ((site = result->sites.items[site].host))
        line = result->sites.items[site].line;
    return line;
}

static bool agrees(const struct result_remark *row, const struct source_loop *loop) {
    return (row->verdict == REMARK_VECTORIZED) == loop->has_vector_version;
}

/* Clones, inlined copies and versions of a loop each have a remark. Of equals, the latest wins. */
static uint32_t choose_at(const struct matcher *matcher, const struct source_loop *loop,
                          uint32_t site) {
    uint32_t host_line = host_line_of(matcher->result, site);
    uint32_t best = 0;
    unsigned best_score = 0;
    for (uint32_t id = site ? map_get(&matcher->first_rows, place_of_site(matcher, loop, site)) : 0;
         id; id = matcher->next_rows.items[id]) {
        const struct result_remark *row = &matcher->result->remarks.items[id];
        if (row->host_line && row->host_line != host_line)
            continue;
        unsigned score = 1 + 4U * agrees(row, loop) + 2U * (row->gain_percent > 0) + !!*row->text;
        if (score > best_score) {
            best = id;
            best_score = score;
        }
    }
    return best;
}

static bool ends_iteration(const struct mapped_function *function, uint32_t loop, uint32_t block) {
    for (uint32_t i = 0; i < function->graph.blocks.items[block].successor_count; i++) {
        uint32_t next = flow_successor(&function->graph, block, i);
        if (next == function->forest.loops.items[loop].header ||
            !loop_holds(&function->forest, loop, next))
            return true;
    }
    return false;
}

/* gcc places a loop at the test of one of its exits, which need not be on the loop's own line. */
static uint32_t choose_at_exits(const struct matcher *matcher, const struct source_loop *loop,
                                uint32_t machine_loop) {
    const struct code_map *map = &matcher->loops->map;
    const struct mapped_function *function =
        &map->functions.items[map->loops.items[machine_loop].function];
    uint32_t index = map->loops.items[machine_loop].index;
    for (uint32_t i = 0; i < function->forest.loops.items[index].block_count; i++) {
        uint32_t block = loop_member(&function->forest, index, i);
        if (function->forest.innermost.items[block] != index ||
            !ends_iteration(function, index, block))
            continue;
        uint32_t site = function->sites.items[flow_block_last(&function->graph, block) -
                                              function->graph.instructions.items];
        if (map_get(&matcher->loop_places, place_of_site(matcher, loop, site)))
            continue;
        uint32_t row = choose_at(matcher, loop, site);
        if (row && agrees(&matcher->result->remarks.items[row], loop))
            return row;
    }
    return 0;
}

static uint32_t choose(const struct matcher *matcher, const struct source_loop *loop) {
    const struct loop_version *versions = &matcher->loops->versions.items[loop->first_version];
    for (uint32_t i = 0; i < loop->version_count; i++)
        if (versions[i].traits.is_doubtful)
            return 0;
    uint32_t row = choose_at(matcher, loop, loop->written_site);
    for (uint32_t i = 0; !row && i < loop->version_count; i++)
        if (versions[i].machine_loop)
            row = choose_at_exits(matcher, loop, versions[i].machine_loop);
    return row;
}

static bool has_inner_loop(const struct matcher *matcher, const struct source_loop *loop) {
    const struct code_map *map = &matcher->loops->map;
    for (uint32_t i = 0; i < loop->version_count; i++) {
        uint32_t id = matcher->loops->versions.items[loop->first_version + i].machine_loop;
        const struct mapped_loop *mapped = &map->loops.items[id];
        if (id &&
            map->functions.items[mapped->function].forest.loops.items[mapped->index].has_children)
            return true;
    }
    return false;
}

/* gcc calls a loop vectorized even if it takes the lanes one by one, to keep their order or to
 * follow a stride. */
static bool may_take_lanes_singly(const struct matcher *matcher, const struct source_loop *loop) {
    CLEANUP(arena_deinit) struct arena arena = {0};
    uint32_t id = (uint32_t)(loop - matcher->loops->loops.items);
    enum reason_kind kind = loop_reason_infer(matcher->loops, id, &arena).kind;
    return kind == REASON_ORDERED_REDUCTION || kind == REASON_STRIDE;
}

/* The reverse is no contradiction: intrinsics and the vectorizer of straight code also make vector
 * loops. A nest may be written on one line, and then the remark is about another of its loops. */
static bool is_refuted(const struct matcher *matcher, const struct result_remark *row,
                       const struct source_loop *loop) {
    return row->verdict == REMARK_VECTORIZED && !loop->has_vector_version &&
           (row->names_function || !matcher->result->sites.items[loop->written_site].host) &&
           !has_inner_loop(matcher, loop) && !may_take_lanes_singly(matcher, loop);
}

static struct tally *tally_of(struct matcher *matcher, const struct result_remark *row) {
    uint32_t record = interner_add(&matcher->records, row->record);
    vector_resize(&matcher->tallies, matcher->records.strings.count + 1);
    return &matcher->tallies.items[record];
}

static struct loop_remark remark_of(struct matcher *matcher, const struct result_remark *row,
                                    const struct source_loop *loop, struct arena *arena) {
    const struct tally *tally = tally_of(matcher, row);
    if (tally->refuted > tally->confirmed || is_refuted(matcher, row, loop))
        return (struct loop_remark){
            .warning =
                arena_format(arena,
                             "%s calls a loop vectorized whose code is not, so it may be from "
                             "another build; compile the file again, and collect again",
                             row->record)};
    if (!agrees(row, loop) || !*row->text)
        return (struct loop_remark){0};
    struct telling_message message = remark_words_choose(row->text);
    /* gcc tries outer loops too, and blames their strides. */
    if (message.kind == REASON_STRIDE && has_inner_loop(matcher, loop))
        message.kind = REASON_UNKNOWN;
    return (struct loop_remark){.is_known = true,
                                .is_vectorized = loop->has_vector_version,
                                .reason = loop->has_vector_version ? REASON_UNKNOWN : message.kind,
                                .text = loop->has_vector_version
                                            ? arena_copy(arena, row->text, strcspn(row->text, "\n"))
                                            : arena_copy(arena, message.text, message.length),
                                .gain = row->gain_percent / 100.0};
}

static void index_places(struct matcher *matcher) {
    const struct result *result = matcher->result;
    vector_resize(&matcher->next_rows, result->remarks.count);
    for (uint32_t id = 1; id < result->remarks.count; id++) {
        const struct result_remark *row = &result->remarks.items[id];
        if (row->verdict > REMARK_VECTORIZED || (row->verdict == REMARK_SET_ASIDE) != !row->line)
            continue;
        uint64_t place = place_of(row->function, row->file, row->line);
        matcher->next_rows.items[id] = map_get(&matcher->first_rows, place);
        map_set(&matcher->first_rows, place, id);
    }
    for (uint32_t id = 1; id < matcher->loops->loops.count; id++) {
        const struct source_loop *loop = &matcher->loops->loops.items[id];
        map_set(&matcher->loop_places, place_of_site(matcher, loop, loop->written_site), id);
    }
}

void loop_remarks_find(const struct source_loops *loops, struct loop_remark *remarks,
                       struct arena *arena) {
    const struct result *result = loops->map.result;
    memset(remarks, 0, loops->loops.count * sizeof *remarks);
    if (result->remarks.count <= 1)
        return;
    CLEANUP(matcher_deinit) struct matcher matcher = {loops, result};
    index_places(&matcher);
    vector_resize(&matcher.chosen, loops->loops.count);
    for (uint32_t id = 1; id < loops->loops.count; id++) {
        const struct source_loop *loop = &loops->loops.items[id];
        if (result->sites.items[loop->written_site].line)
            matcher.chosen.items[id] = choose(&matcher, loop);
        const struct result_remark *row = &result->remarks.items[matcher.chosen.items[id]];
        if (row->verdict == REMARK_VECTORIZED) {
            struct tally *tally = tally_of(&matcher, row);
            tally->confirmed += agrees(row, loop);
            tally->refuted += is_refuted(&matcher, row, loop);
        }
    }
    for (uint32_t id = 1; id < loops->loops.count; id++) {
        const struct source_loop *loop = &loops->loops.items[id];
        uint32_t chosen = matcher.chosen.items[id];
        uint32_t set_aside = map_get(&matcher.first_rows, place_of(owner_of(&matcher, loop), 0, 0));
        if (chosen)
            remarks[id] = remark_of(&matcher, &result->remarks.items[chosen], loop, arena);
        else if (set_aside)
            remarks[id].warning = arena_copy_string(arena, result->remarks.items[set_aside].text);
    }
}
