#include "loops/source_loops.h"

#include "loops/loop_margins.h"

#include <inttypes.h>
#include <string.h>

struct builder {
    struct source_loops *loops;
    struct loop_groups groups;
    uint32_t function;
    uint32_t first_loop;         /* the id of the function's first source loop */
    const uint32_t *plain_sites; /* by function of the result: a site in it, not inlined */
    uint32_t *loop_versions;     /* by loop of the function's forest */
};

void source_loops_deinit(struct source_loops *loops) {
    VECTOR_FOR_EACH (versions, &loops->block_versions)
        vector_deinit(versions);
    vector_deinit(&loops->block_versions);
    vector_deinit(&loops->location_versions);
    vector_deinit(&loops->versions);
    vector_deinit(&loops->loops);
    arena_deinit(&loops->arena);
    code_map_deinit(&loops->map);
}

static void add_straight_version(struct builder *builder, u32_vector *blocks,
                                 enum version_kind kind) {
    struct source_loops *loops = builder->loops;
    uint32_t *versions = loops->block_versions.items[builder->function].items;
    size_t kept = 0;
    VECTOR_FOR_EACH (block, blocks) {
        if (versions[*block])
            continue;
        versions[*block] = (uint32_t)loops->versions.count;
        blocks->items[kept++] = *block;
    }
    blocks->count = kept;
    if (!kept)
        return;
    struct loop_traits traits =
        loop_work_of_blocks(&loops->map, builder->groups.function, blocks, false).traits;
    if (kind == VERSION_REMAINDER)
        traits = (struct loop_traits){.unroll = 1, traits.elements, traits.traits};
    traits.is_vectorized = kind == VERSION_VECTOR_REMAINDER;
    vector_push(&loops->versions,
                (struct loop_version){(uint32_t)loops->loops.count, kind, traits});
}

static void add_versions(struct builder *builder, const struct loop_group *group,
                         bool has_fallback) {
    static const enum version_kind kinds[] = {VERSION_VECTOR_BODY, VERSION_VECTOR_REMAINDER,
                                              VERSION_REMAINDER, VERSION_PEELED, VERSION_SCALAR};
    struct source_loops *loops = builder->loops;
    CLEANUP(vector_deinit) u32_vector vector_blocks = {0};
    CLEANUP(vector_deinit) u32_vector scalar_blocks = {0};
    for (const enum version_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        GROUP_FOR_EACH(member, &builder->groups, group) {
            if (member->kind != *kind)
                continue;
            builder->loop_versions[member->order.index] = (uint32_t)loops->versions.count;
            vector_push(&loops->versions,
                        (struct loop_version){
                            (uint32_t)loops->loops.count, *kind, member->traits,
                            builder->groups.function->first_loop + member->order.index,
                            .is_also_fallback = has_fallback && *kind == VERSION_REMAINDER});
            if (member->traits.is_vectorized)
                loop_margins_find_remainder(&builder->groups, member, &vector_blocks,
                                            &scalar_blocks);
        }
        if (*kind == VERSION_VECTOR_REMAINDER || *kind == VERSION_REMAINDER)
            add_straight_version(
                builder, *kind == VERSION_REMAINDER ? &scalar_blocks : &vector_blocks, *kind);
    }
}

/* A packed copy does not show what it copies, but a scalar version of it does. */
static void share_elements(struct loop_version *versions, size_t count) {
    unsigned elements = 0;
    for (size_t i = 0; i < count && !elements; i++)
        elements = versions[i].traits.elements;
    unsigned bits = elements & (ELEMENT_FLOAT64 | ELEMENT_INT64)   ? 64
                    : elements & (ELEMENT_FLOAT32 | ELEMENT_INT32) ? 32
                                                                   : elements * 8;
    for (size_t i = 0; i < count && elements; i++) {
        struct loop_traits *traits = &versions[i].traits;
        traits->elements = traits->elements ? traits->elements : elements;
        traits->lanes = traits->lanes ? traits->lanes : (uint16_t)(traits->vector_bits / bits);
    }
}

static uint32_t first_site(const struct builder *builder, const struct loop_group *group) {
    const struct result_site *sites = builder->loops->map.result->sites.items;
    uint32_t first = 0;
    GROUP_FOR_EACH(member, &builder->groups, group) {
        uint32_t site = member->place.site;
        bool is_same_call = sites[site].host == sites[first].host;
        if (site && (!first || (is_same_call ? sites[site].line < sites[first].line
                                             : !member->traits.is_vectorized)))
            first = site;
    }
    return first ? first : builder->plain_sites[builder->groups.function->function];
}

static const char *name_of(struct builder *builder, const struct source_loop *loop, bool has_line) {
    const struct result *result = builder->loops->map.result;
    const struct result_site *site = &result->sites.items[loop->site];
    const char *function =
        result->functions.items[has_line ? site->function : builder->groups.function->function]
            .name;
    if (!has_line)
        return arena_format(&builder->loops->arena, "[loop in %s at 0x%" PRIx64 "]", function,
                            loop->address);
    const char *path = result->files.items[site->file].path, *slash = strrchr(path, '/');
    return arena_format(&builder->loops->arena, "[loop in %s at %s:%" PRIu32 "]", function,
                        slash ? slash + 1 : path, site->line);
}

static void add_source_loop(struct builder *builder, const struct loop_group *group) {
    struct source_loops *loops = builder->loops;
    const struct result *result = loops->map.result;
    const struct mapped_function *function = builder->groups.function;
    struct source_loop loop = {
        .function = builder->function,
        .written_site = first_site(builder, group),
        .parent = group->parent == FLOW_NONE ? 0 : builder->first_loop + group->parent,
        .first_version = (uint32_t)loops->versions.count,
        .has_vector_version = group->has_vector_version,
        .is_multiversioned =
            group->has_vector_version && loop_margins_have_fallback(&builder->groups, group)};
    add_versions(builder, group, loop.is_multiversioned);
    loop.version_count = (uint32_t)loops->versions.count - loop.first_version;
    struct loop_version *versions = &loops->versions.items[loop.first_version];
    share_elements(versions, loop.version_count);
    loop.is_multiversioned |=
        group->has_vector_version && versions[loop.version_count - 1].kind == VERSION_SCALAR;
    uint32_t header =
        function->forest.loops.items[versions->machine_loop - function->first_loop].header;
    loop.address = flow_block_first(&function->graph, header)->address;
    loop.site = loop_place_own_site(result, loop.written_site);
    bool has_line = false;
    GROUP_FOR_EACH(member, &builder->groups, group)
    has_line |= member->place.site && result->sites.items[loop.site].line;
    loop.name = name_of(builder, &loop, has_line);
    vector_push(&loops->loops, loop);
}

/* The site of the last call above this line by which a thread learns its share of a loop; or 0. */
static uint32_t find_directive(const struct builder *builder, uint32_t below) {
    const struct code_map *map = &builder->loops->map;
    const struct mapped_function *function = builder->groups.function;
    const struct result_site *sites = map->result->sites.items;
    uint32_t found = 0;
    for (size_t i = 0; i < function->graph.instructions.count; i++) {
        const struct instruction *code = &function->graph.instructions.items[i].decoded;
        const char *name = code->flow == FLOW_CALL ? code_map_callee(map, function, code) : NULL;
        const struct result_site *site = &sites[function->sites.items[i]];
        if (name && (strstr(name, "omp_get_thread_num") || strstr(name, "GOMP_loop_")) &&
            site->file == sites[below].file && site->line < sites[below].line &&
            site->line > sites[found].line)
            found = function->sites.items[i];
    }
    return found;
}

/* gcc gives the code of a loop that OpenMP shares no line, so it seems to be on its inner loop's.
 * Its directive's line then stands in. */
static void rename_shared_loops(struct builder *builder) {
    struct source_loop *all = builder->loops->loops.items;
    const struct result_site *sites = builder->loops->map.result->sites.items;
    for (size_t id = builder->first_loop; id < builder->loops->loops.count; id++) {
        struct source_loop *outer = &all[all[id].parent];
        uint32_t directive = outer->site == all[id].site ? find_directive(builder, outer->site) : 0;
        if (directive && sites[all[outer->parent].site].line < sites[directive].line) {
            outer->site = directive;
            outer->name = name_of(builder, outer, true);
        }
    }
}

static void add_function(struct source_loops *loops, uint32_t id, const uint32_t *plain_sites) {
    const struct mapped_function *function = &loops->map.functions.items[id];
    u32_vector *versions = &loops->block_versions.items[id];
    vector_resize(versions, function->graph.blocks.count);
    if (!function->forest.loops.count)
        return;
    AUTO_FREE uint32_t *loop_versions =
        memory_allocate(function->forest.loops.count, sizeof *loop_versions);
    struct builder builder = {loops, .function = id, (uint32_t)loops->loops.count, plain_sites,
                              loop_versions};
    loop_groups_init(&builder.groups, &loops->map, function);
    VECTOR_FOR_EACH (group, &builder.groups.groups)
        add_source_loop(&builder, group);
    rename_shared_loops(&builder);
    loop_groups_deinit(&builder.groups);
    for (size_t block = 0; block < versions->count; block++)
        if (!versions->items[block] && function->forest.innermost.items[block] != FLOW_NONE)
            versions->items[block] = loop_versions[function->forest.innermost.items[block]];
}

struct error *source_loops_init(struct source_loops *loops, const struct result *result) {
    *loops = (struct source_loops){0};
    vector_resize(&loops->loops, 1);
    vector_resize(&loops->versions, 1);
    TRY(code_map_init(&loops->map, result));
    AUTO_FREE uint32_t *plain_sites = memory_allocate(result->functions.count, sizeof *plain_sites);
    for (uint32_t id = 1; id < result->sites.count; id++) {
        const struct result_site *site = &result->sites.items[id];
        if (!site->host && (!plain_sites[site->function] || !site->line))
            plain_sites[site->function] = id;
    }
    vector_resize(&loops->block_versions, loops->map.functions.count);
    for (uint32_t id = 1; id < loops->map.functions.count; id++)
        add_function(loops, id, plain_sites);
    VECTOR_FOR_EACH (location, &loops->map.locations) {
        const struct flow_graph *graph = &loops->map.functions.items[location->function].graph;
        const uint32_t *versions = loops->block_versions.items[location->function].items;
        vector_push(&loops->location_versions,
                    location->function
                        ? versions[graph->instructions.items[location->instruction].block]
                        : 0);
    }
    return NULL;
}
