#include "loops/loop_place.h"

#include "store/own_code.h"

enum {
    STRAY_SHARE = 8 /* one in so many instructions may have been moved in from around the loop */
};

/* The site, or that of its hosts, which is in the same inlined call as `model`; or 0. */
static uint32_t lift(const struct result *result, uint32_t site, uint32_t model) {
    const struct result_site *sites = result->sites.items;
    while (site &&
           (sites[site].host != sites[model].host || sites[site].function != sites[model].function))
        site = sites[site].host;
    return site;
}

bool loop_place_holds(const struct result *result, struct loop_place place, uint32_t site) {
    const struct result_site *sites = result->sites.items;
    const struct result_site *lifted = &sites[lift(result, site, place.site)];
    return lifted->line && lifted->file == sites[place.site].file &&
           llabs((long long)lifted->line - sites[place.site].line) < 64 &&
           place.lines >> lifted->line % 64 & 1;
}

uint32_t loop_place_own_site(const struct result *result, uint32_t site) {
    const struct result_site *sites = result->sites.items;
    while (sites[site].host && !own_function(result, sites[site].function))
        site = sites[site].host;
    return site;
}

enum test_rank {
    TEST_NONE,
    TEST_REPEATS,
    TEST_LEAVES,
};

static enum test_rank rank_of(const struct mapped_function *function, uint32_t loop,
                              uint32_t block) {
    enum test_rank rank = TEST_NONE;
    for (uint32_t i = 0; i < function->graph.blocks.items[block].successor_count; i++) {
        uint32_t to = flow_successor(&function->graph, block, i);
        if (!loop_holds(&function->forest, loop, to))
            return TEST_LEAVES;
        rank = to == function->forest.loops.items[loop].header ? TEST_REPEATS : rank;
    }
    return rank;
}

struct loop_sites {
    u32_vector all;                    /* one for each instruction that has a line */
    u32_vector tests[TEST_LEAVES + 1]; /* of the last such in each block */
};

static void list_sites(const struct result *result, const struct mapped_function *function,
                       uint32_t loop, struct loop_sites *sites) {
    for (uint32_t i = 0; i < function->forest.loops.items[loop].block_count; i++) {
        uint32_t id = loop_member(&function->forest, loop, i);
        if (function->forest.innermost.items[id] != loop)
            continue;
        const struct flow_block *block = &function->graph.blocks.items[id];
        size_t before = sites->all.count;
        for (uint32_t j = 0; j < block->instruction_count; j++) {
            uint32_t site = function->sites.items[block->first_instruction + j];
            if (result->sites.items[site].line)
                vector_push(&sites->all, site);
        }
        if (sites->all.count > before)
            vector_push(&sites->tests[rank_of(function, loop, id)], *vector_last(&sites->all));
    }
}

static bool holds_most(const struct result *result, const u32_vector *sites, uint32_t model) {
    size_t strays = 0;
    VECTOR_FOR_EACH (site, sites)
        strays += !lift(result, *site, model);
    return strays <= sites->count / STRAY_SHARE;
}

/* Of several tests, such as a `break`, the loop's own is written first. */
static struct loop_place choose(const struct result *result, const struct loop_sites *sites) {
    const struct result_site *rows = result->sites.items;
    const u32_vector *tests = &sites->tests[TEST_LEAVES];
    while (!tests->count)
        tests--;
    struct loop_place place = {*vector_last(tests)};
    while (rows[place.site].host && !holds_most(result, &sites->all, place.site))
        place.site = rows[place.site].host;
    VECTOR_FOR_EACH (test, tests) {
        uint32_t site = lift(result, *test, place.site);
        if (rows[site].line && rows[site].file == rows[place.site].file &&
            rows[site].line < rows[place.site].line)
            place.site = site;
    }
    VECTOR_FOR_EACH (site, &sites->all) {
        uint32_t line = rows[lift(result, *site, place.site)].line;
        place.lines |= line ? UINT64_C(1) << line % 64 : 0;
    }
    return place;
}

struct loop_place loop_place_of(const struct code_map *map, uint32_t loop) {
    const struct mapped_loop *mapped = &map->loops.items[loop];
    struct loop_sites sites = {0};
    list_sites(map->result, &map->functions.items[mapped->function], mapped->index, &sites);
    struct loop_place place =
        sites.all.count ? choose(map->result, &sites) : (struct loop_place){0};
    vector_deinit(&sites.all);
    for (size_t i = 0; i < COUNT_OF(sites.tests); i++)
        vector_deinit(&sites.tests[i]);
    return place;
}
