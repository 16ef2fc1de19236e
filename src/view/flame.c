/* The top-down tree below a path, as far as a screen can show it. */
#include "base/map.h"
#include "profile/loop_frames.h"
#include "view/functions.h"

#include <string.h>

/* Each of these is halved until the answer fits. */
struct detail {
    uint64_t parts; /* a frame has at least one of this many parts of the time */
    uint32_t depth;
    size_t text_limit;
};
#define FULL_DETAIL ((struct detail){3000, 2048, JSON_TEXT_LIMIT})
#define LEAST_TEXT_LIMIT 32

struct flame {
    struct profile profile;
    struct call_tree tree;
    u32_vector path;
    struct detail detail;
    VECTOR(struct call_row) frames; /* their depths count from the end of the path */
    struct map indexes;             /* by function: its place in `functions`, plus 1 */
    u32_vector functions;
};

static void flame_deinit(struct flame *flame) {
    call_tree_deinit(&flame->tree);
    profile_deinit(&flame->profile);
    vector_deinit(&flame->path);
    vector_deinit(&flame->frames);
    map_deinit(&flame->indexes);
    vector_deinit(&flame->functions);
}

/* False if the path has no time. */
static bool find_node(const struct flame *flame, uint32_t *node) {
    const struct call_tree *tree = &flame->tree;
    *node = 0;
    VECTOR_FOR_EACH (function, &flame->path) {
        *node = tree->links.items[*node].first_child;
        while (*node && tree->nodes.items[*node].function != *function)
            *node = tree->links.items[*node].next_sibling;
        if (!*node)
            return false;
    }
    return true;
}

static uint64_t matched_ns(const struct flame *flame, uint32_t top, const bool *matches) {
    const struct call_tree *tree = &flame->tree;
    VECTOR_FOR_EACH (function, &flame->path)
        if (matches[*function])
            return tree->nodes.items[top].total_ns;
    AUTO_FREE bool *open = memory_allocate(tree->nodes.count, sizeof(bool));
    open[top] = true;
    uint64_t sum_ns = 0;
    for (size_t id = top + 1; id < tree->nodes.count; id++) {
        if (!open[tree->links.items[id].parent])
            continue;
        open[id] = !matches[tree->nodes.items[id].function];
        sum_ns += open[id] ? 0 : tree->nodes.items[id].total_ns;
    }
    return sum_ns;
}

static int compare_names(const void *left, const void *right, void *context) {
    const struct profile *profile = &((const struct flame *)context)->profile;
    const struct call_row *first = left, *second = right;
    int order = strcmp(loop_frames_describe(profile, first->function)->name,
                       loop_frames_describe(profile, second->function)->name);
    return order ? order : COMPARE(first->function, second->function);
}

static bool keep_frame(const struct call_row *row, void *context) {
    struct flame *flame = context;
    if (row->depth >= flame->path.count) {
        vector_push(&flame->frames, *row);
        vector_last(&flame->frames)->depth = row->depth + 1 - (uint32_t)flame->path.count;
    }
    return true;
}

static bool enters(const struct call_row *row, void *context) {
    const struct flame *flame = context;
    return row->depth < flame->path.count
               ? row->function == flame->path.items[row->depth]
               : row->depth + 1 - flame->path.count < flame->detail.depth;
}

static int64_t index_of(struct flame *flame, uint32_t function) {
    uint32_t place = map_intern(&flame->indexes, function, (uint32_t)flame->functions.count + 1);
    if (place > flame->functions.count)
        vector_push(&flame->functions, function);
    return place - 1;
}

static void put_frames(struct buffer *json, struct flame *flame) {
    map_deinit(&flame->indexes);
    flame->functions.count = 0;
    json_open(json, "ancestors", '[');
    VECTOR_FOR_EACH (function, &flame->path)
        json_put_integer(json, NULL, index_of(flame, *function));
    json_close(json, ']');
    json_open(json, "function", '[');
    VECTOR_FOR_EACH (frame, &flame->frames)
        json_put_integer(json, NULL,
                         frame->depth || flame->path.count ? index_of(flame, frame->function) : -1);
    json_close(json, ']');
    json_open(json, "depth", '[');
    VECTOR_FOR_EACH (frame, &flame->frames)
        json_put_integer(json, NULL, frame->depth);
    json_close(json, ']');
    for (int total = 0; total < 2; total++) {
        json_open(json, total ? "total_s" : "self_s", '[');
        VECTOR_FOR_EACH (frame, &flame->frames)
            json_put_amount(json, NULL, flame->profile.lead,
                            total ? frame->total_ns : frame->self_ns);
        json_close(json, ']');
    }
    json_open(json, "functions", '[');
    for (size_t i = 0; i < flame->functions.count && json->size < VIEW_SIZE_LIMIT; i++) {
        json_open(json, NULL, '{');
        functions_put_frame(json, &flame->profile, flame->functions.items[i],
                            flame->detail.text_limit);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_what_fits(struct buffer *json, struct flame *flame, struct call_row top) {
    size_t start = json->size;
    struct detail *detail = &flame->detail;
    for (*detail = FULL_DETAIL; detail->depth;
         *detail = (struct detail){detail->parts / 2, detail->depth / 2,
                                   MAX(detail->text_limit / 2, LEAST_TEXT_LIMIT)}) {
        json->size = start;
        flame->frames.count = 0;
        vector_push(&flame->frames, top);
        if (top.total_ns)
            call_tree_walk(&flame->tree,
                           &(struct call_walk){MAX(top.total_ns / detail->parts, 1), compare_names,
                                               keep_frame, flame, enters});
        put_frames(json, flame);
        if (json->size < VIEW_SIZE_LIMIT)
            return;
    }
}

struct error *flame_view(struct query *query, struct buffer *json) {
    CLEANUP(flame_deinit) struct flame flame = {0};

    if (query->selection.loop_mode == LOOP_MODE_AUTO)
        query->selection.loop_mode = LOOP_MODE_FUNCTION_ONLY;
    TRY(profile_init(&flame.profile, query->result, &query->selection));
    TRY(loop_frames_enable(&flame.profile));
    TRY(query_path(query, &flame.profile, &flame.path));
    enum measure_id measure = flame.profile.lead;
    profile_set_measure(&flame.profile, measure);
    TRY(call_tree_init(&flame.tree, &flame.profile, NULL));

    uint32_t node = 0;
    struct call_row top = {flame.path.count ? *vector_last(&flame.path) : 0};
    if (find_node(&flame, &node)) {
        top.self_ns = flame.tree.nodes.items[node].self_ns;
        top.total_ns = flame.tree.nodes.items[node].total_ns;
    }
    AUTO_FREE bool *matches = query_search(query, &flame.profile);
    json_open(json, NULL, '{');
    json_put_unit(json, measure);
    json_put_amount(json, "whole_s", measure, flame.tree.whole_ns);
    json_put_amount(json, "matched_s", measure,
                    matches && top.total_ns ? matched_ns(&flame, node, matches) : 0);
    put_what_fits(json, &flame, top);
    json_close(json, '}');
    return NULL;
}
