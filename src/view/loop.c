/* Where one loop is: its line, and the addresses of each of its versions. */
#include "analysis/survey.h"
#include "view/functions.h"

#include <inttypes.h>

#define INNER_LOOP "Inner Loop"

/* NULL for a block that is not in the loop. */
static const char *block_role(const struct survey *survey, uint32_t loop, uint32_t block) {
    const struct source_loops *source = &survey->source;
    const u32_vector *versions = &source->block_versions.items[source->loops.items[loop].function];
    const struct loop_version *version = &source->versions.items[versions->items[block]];
    if (version->source_loop == loop)
        return survey_version_name(survey->versions[versions->items[block]].kind);
    uint32_t outer = version->source_loop;
    while (outer > loop)
        outer = source->loops.items[outer].parent;
    return outer == loop ? INNER_LOOP : NULL;
}

static void put_address(struct buffer *json, const char *key, uint64_t address) {
    json_put_key(json, key);
    buffer_format(json, "\"0x%" PRIx64 "\"", address);
}

static void put_blocks(struct buffer *json, const struct survey *survey, uint32_t loop) {
    const struct flow_graph *graph =
        &survey->source.map.functions.items[survey->source.loops.items[loop].function].graph;
    json_open(json, "blocks", '[');
    for (uint32_t block = 0; block < graph->blocks.count && json->size < QUERY_SIZE_BUDGET;
         block++) {
        const char *role = block_role(survey, loop, block);
        if (!role)
            continue;
        json_open(json, NULL, '{');
        put_address(json, "first", flow_block_first(graph, block)->address);
        put_address(json, "last", flow_block_last(graph, block)->address);
        json_put_text(json, "version", role);
        json_close(json, '}');
    }
    json_close(json, ']');
}

struct error *loop_view(struct query *query, struct buffer *json) {
    size_t number = 1;
    TRY(query_count(query, "loop", 1, UINT32_MAX, &number));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, query->result, &query->selection));
    CLEANUP(survey_deinit) struct survey survey = {0};
    TRY(survey_init(&survey, &profile));
    uint32_t loop = 1;
    while (loop < survey.source.loops.count && survey.loops[loop].number != number)
        loop++;
    if (loop == survey.source.loops.count)
        return error_usage("this result has no loop %zu", number);
    const struct result_site *site =
        &query->result->sites.items[profile.leaf_sites[survey.source.loops.items[loop].site]];
    json_open(json, NULL, '{');
    json_put_integer(json, "id", (int64_t)number);
    json_put_text(json, "name", survey.source.loops.items[loop].name);
    functions_put_source_object(json, query->result, site->function);
    json_put_key(json, "place");
    buffer_format(json, "\"%u:%u\"", site->file, site->line);
    put_blocks(json, &survey, loop);
    json_close(json, '}');
    return NULL;
}
