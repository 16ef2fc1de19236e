/* The top-down trees of two results as one flame graph, whose widths are the second's. */
#include "report/compare.h"
#include "report/compare_rows.h"
#include "report/definitions.h"
#include "view/query.h"

#include <string.h>

/* These are halved until the answer fits. */
#define FULL_PARTS 3000
#define FULL_DEPTH 2048
#define TEXT_LIMIT 256

struct flame {
    struct comparison comparison;
    size_t name, module, self; /* columns */
    u32_vector frames;         /* rows, depth first */
};

static void flame_deinit(struct flame *flame) {
    comparison_deinit(&flame->comparison);
    vector_deinit(&flame->frames);
}

static const char *text_of(const struct flame *flame, uint32_t row, size_t column) {
    return comparison_cell(&flame->comparison, row, column)->sides[1].text;
}

static const struct compared_cell *total_of(const struct flame *flame, uint32_t row) {
    return comparison_cell(&flame->comparison, row, flame->comparison.lead);
}

static int compare_names(const void *left, const void *right, void *context) {
    const struct flame *flame = context;
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    int order = strcmp(text_of(flame, first, flame->name), text_of(flame, second, flame->name));
    return order ? order : COMPARE(first, second);
}

static void choose_frames(struct flame *flame, uint64_t parts, uint32_t depth) {
    const struct comparison *comparison = &flame->comparison;
    uint64_t least_ns = MAX(total_of(flame, 0)->sides[1].number / parts, 1);
    CLEANUP(vector_deinit) u32_vector wide = {0};
    for (uint32_t row = 1; row < comparison->rows.count; row++)
        if (total_of(flame, row)->sides[1].number >= least_ns &&
            comparison->rows.items[row].depth < depth)
            vector_push(&wide, row);
    if (wide.count)
        qsort_r(wide.items, wide.count, sizeof *wide.items, compare_names, flame);
    AUTO_FREE struct tree_links *links = memory_allocate(comparison->rows.count, sizeof *links);
    for (size_t i = wide.count; i--;)
        tree_attach(links, wide.items[i], comparison->rows.items[wide.items[i]].parent);
    flame->frames.count = 0;
    vector_push(&flame->frames, 0);
    for (struct tree_step step = {0}; tree_advance(links, &step);)
        if (!step.leaving)
            vector_push(&flame->frames, step.node);
}

static void put_functions(struct buffer *json, const struct flame *flame) {
    const struct compared_row *rows = flame->comparison.rows.items;
    CLEANUP(map_deinit) struct map places = {0};
    CLEANUP(vector_deinit) u32_vector firsts = {0};
    json_open(json, "function", '[');
    VECTOR_FOR_EACH (row, &flame->frames) {
        uint32_t place = *row ? map_intern(&places, rows[*row].key, (uint32_t)firsts.count + 1) : 0;
        if (place > firsts.count)
            vector_push(&firsts, *row);
        json_put_integer(json, NULL, (int64_t)place - 1);
    }
    json_close(json, ']');
    json_open(json, "functions", '[');
    VECTOR_FOR_EACH (row, &firsts) {
        json_open(json, NULL, '{');
        json_put_integer(json, "id", rows[*row].key);
        json_put_cut_text(json, "name", text_of(flame, *row, flame->name), TEXT_LIMIT);
        json_put_cut_text(json, "module", text_of(flame, *row, flame->module), TEXT_LIMIT);
        json_put_null(json, "source_object");
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_times(struct buffer *json, const struct flame *flame, const char *key,
                      size_t column, size_t side) {
    json_open(json, key, '[');
    VECTOR_FOR_EACH (row, &flame->frames) {
        uint64_t time_ns = comparison_cell(&flame->comparison, *row, column)->sides[side].number;
        json_put_seconds(json, NULL, *row || column != flame->self ? time_ns : 0);
    }
    json_close(json, ']');
}

static void put_flame(struct buffer *json, const struct flame *flame) {
    json_open(json, NULL, '{');
    json_put_seconds(json, "whole_s", total_of(flame, 0)->sides[1].number);
    json_put_seconds(json, "matched_s", 0);
    json_open(json, "ancestors", '[');
    json_close(json, ']');
    put_functions(json, flame);
    json_open(json, "depth", '[');
    VECTOR_FOR_EACH (row, &flame->frames)
        json_put_integer(json, NULL, *row ? flame->comparison.rows.items[*row].depth + 1 : 0);
    json_close(json, ']');
    put_times(json, flame, "self_s", flame->self, 1);
    put_times(json, flame, "total_s", flame->comparison.lead, 1);
    put_times(json, flame, "baseline_s", flame->comparison.lead, 0);
    json_open(json, "within_noise", '[');
    VECTOR_FOR_EACH (row, &flame->frames)
        json_put_flag(json, NULL,
                      !compared_differs(total_of(flame, *row), COMPARE_NOISE_DEVIATIONS));
    json_close(json, ']');
    json_close(json, '}');
}

struct error *compare_flame_view(struct query *query, struct buffer *json) {
    const struct result *results[2];
    TRY(query_pair(query, results));
    struct report_request request = {"top-down", query->selection};
    if (request.selection.loop_mode == LOOP_MODE_AUTO)
        request.selection.loop_mode = LOOP_MODE_FUNCTION_ONLY;
    TRY(compare_check(&request));
    CLEANUP(flame_deinit) struct flame flame = {0};
    TRY(comparison_init(&flame.comparison, results, &request, report_fill));
    flame.name = comparison_find_column(&flame.comparison, "Function Stack");
    flame.module = comparison_find_column(&flame.comparison, "Module");
    flame.self = comparison_find_column(&flame.comparison, TITLE_SELF);
    for (unsigned halvings = 0; !halvings || json->size >= VIEW_SIZE_LIMIT; halvings++) {
        json->size = 0;
        choose_frames(&flame, MAX(FULL_PARTS >> halvings, 1), FULL_DEPTH >> halvings);
        put_flame(json, &flame);
    }
    return NULL;
}
