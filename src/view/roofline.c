/* What the chart needs beside the report roofline: the roofs, and the first lines of each loop. */
#include "analysis/roofline.h"

#include "report/source_text.h"
#include "view/query.h"

#define EXCERPT_LINES 12
#define EXCERPT_WIDTH 200
#define EXCERPT_LIMIT 200

static void put_roofs(struct buffer *json, const struct result *result) {
    json_open(json, "roofs", '[');
    VECTOR_FOR_EACH (roof, &result->roofs) {
        if (!roofline_roof_name(roof) || json->size > QUERY_SIZE_BUDGET)
            continue;
        json_open(json, NULL, '{');
        json_put_text(json, "name", roofline_roof_name(roof));
        json_put_flag(json, "is_bandwidth", roof_is_bandwidth(roof->kind));
        json_put_integer(json, "threads", roof->threads);
        json_put_key(json, "rate");
        buffer_format(json, "%.0f", roofline_rate(result, roof->kind, roof->threads));
        json_put_text(json, "kernel", roof->kernel);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static struct error *put_excerpt(struct buffer *json, const struct survey *survey, uint32_t loop,
                                 struct source_cache *sources) {
    const struct result *result = survey->source.map.result;
    const struct result_site *site = &result->sites.items[survey->source.loops.items[loop].site];
    const struct source_file *file;
    TRY(source_cache_open(sources, result, site->file, &file));
    if (!site->line || site->line > file->line_starts.count)
        return NULL;
    json_open(json, NULL, '{');
    json_put_integer(json, "loop", survey->loops[loop].number);
    json_put_integer(json, "first_line", site->line);
    json_open(json, "lines", '[');
    for (uint32_t i = 0; i < EXCERPT_LINES && site->line + i <= file->line_starts.count; i++)
        json_put_cut_text(json, NULL, source_file_line(file, site->line + i), EXCERPT_WIDTH);
    json_close(json, ']');
    json_close(json, '}');
    return NULL;
}

static struct error *put_excerpts(struct buffer *json, struct query *query) {
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, query->result, &query->selection));
    CLEANUP(roofline_deinit) struct roofline roofline = {0};
    TRY(roofline_init(&roofline, &profile));
    CLEANUP(source_cache_deinit) struct source_cache sources = {0};
    for (size_t i = 0; i < MIN(roofline.loops.count, EXCERPT_LIMIT); i++)
        if (roofline.loops.items[i].self_ns && json->size < QUERY_SIZE_BUDGET)
            TRY(put_excerpt(json, &roofline.survey, roofline.loops.items[i].id, &sources));
    return NULL;
}

struct error *roofline_view(struct query *query, struct buffer *json) {
    json_open(json, NULL, '{');
    put_roofs(json, query->result);
    json_open(json, "excerpts", '[');
    if (roofline_applies(query->result))
        TRY(put_excerpts(json, query));
    json_close(json, ']');
    json_close(json, '}');
    return NULL;
}
