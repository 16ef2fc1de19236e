/* One level of the top-down or bottom-up tree, and on request the hottest chain below it. */
#include "profile/bottom_up.h"
#include "view/functions.h"

#define LEVEL_LIMIT 100

/* Siblings, of which at most one is expanded into the next level. */
struct level {
    VECTOR(struct call_row) rows;
    bool has_expanded;
    uint32_t expanded;
};

struct tree_answer {
    struct measured_tree calls;
    struct row_order order; /* of the answer */
    struct row_order heat;  /* of the walk */
    u32_vector path;
    bool *matches;
    struct page page;
    size_t level_count;
    struct level levels[LEVEL_LIMIT];
};

static void tree_answer_deinit(struct tree_answer *answer) {
    measured_tree_deinit(&answer->calls);
    vector_deinit(&answer->path);
    free(answer->matches);
    for (size_t i = 0; i < LEVEL_LIMIT; i++)
        vector_deinit(&answer->levels[i].rows);
}

static int compare_heat(const void *left, const void *right, void *context) {
    return row_order_compare(left, right, &((struct tree_answer *)context)->heat);
}

static bool is_listed(const struct tree_answer *answer, const struct call_row *row) {
    return row->depth >= answer->path.count &&
           (row->depth || !answer->matches || answer->matches[row->function]);
}

static bool keep_row(const struct call_row *row, void *context) {
    struct tree_answer *answer = context;
    if (is_listed(answer, row))
        vector_push(&answer->levels[row->depth - answer->path.count].rows, *row);
    return true;
}

static bool enters(const struct call_row *row, void *context) {
    struct tree_answer *answer = context;
    if (row->depth < answer->path.count)
        return row->function == answer->path.items[row->depth];
    size_t index = row->depth - answer->path.count;
    struct level *level = &answer->levels[index];
    if (!is_listed(answer, row) || level->rows.count > 1 || !row->has_children ||
        index + 1 == answer->level_count)
        return false;
    level->has_expanded = true;
    level->expanded = row->function;
    return true;
}

/* Recurs once for each level. The chain gets half of the room, so that the first level has some. */
static void put_level(struct buffer *json, struct tree_answer *answer, size_t index) {
    struct level *level = &answer->levels[index];
    size_t count = level->rows.count, next = index ? 0 : MIN(answer->page.offset, count);
    size_t end = MIN(count, next + answer->page.limit);
    size_t budget = index ? QUERY_SIZE_BUDGET / 2 : QUERY_SIZE_BUDGET;
    if (count)
        qsort_r(level->rows.items, count, sizeof(struct call_row), row_order_compare,
                &answer->order);
    json_open(json, index ? "children" : "nodes", '[');
    for (; next < end && json->size < budget; next++) {
        const struct call_row *row = &level->rows.items[next];
        measured_tree_open_node(json, NULL, &answer->calls, row);
        if (level->has_expanded && row->function == level->expanded &&
            json->size < QUERY_SIZE_BUDGET / 2)
            put_level(json, answer, index + 1);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_put_integer(json, "more", (int64_t)(count - next));
}

static struct error *read_parameters(struct tree_answer *answer, const struct query *query,
                                     bool *bottom_up) {
    static const char *const directions[] = {"top-down", "bottom-up"};
    static const char *const sorts[] = {"total", "self"};
    static const char *const expansions[] = {"none", "hot"};
    size_t direction = 0, expansion = 0;
    TRY(query_choice(query, "direction", directions, COUNT_OF(directions), &direction));
    size_t sort = direction;
    TRY(query_choice(query, "sort", sorts, COUNT_OF(sorts), &sort));
    TRY(query_choice(query, "expand", expansions, COUNT_OF(expansions), &expansion));
    enum measure_id measure = MEASURE_CPU;
    TRY(query_measure(query, &measure));
    *bottom_up = direction == 1;
    answer->order = (struct row_order){&answer->calls, measure, .by_self = sort == 1};
    answer->heat = (struct row_order){&answer->calls, measure, .by_self = *bottom_up};
    answer->level_count = expansion ? LEVEL_LIMIT : 1;
    return query_page(query, &answer->page);
}

struct error *tree_view(struct query *query, struct buffer *json) {
    CLEANUP(tree_answer_deinit) struct tree_answer answer = {0};
    bool bottom_up = false;
    TRY(read_parameters(&answer, query, &bottom_up));
    if (bottom_up)
        query->selection.loop_mode = LOOP_MODE_FUNCTION_ONLY;
    TRY(measured_tree_init(&answer.calls, query));
    TRY(query_path(query, &answer.calls.profile, &answer.path));
    answer.matches = query_search(query, &answer.calls.profile);
    struct call_walk walk = {0,
                             compare_heat,
                             keep_row,
                             &answer,
                             enters,
                             .root = answer.path.count ? answer.path.items[0] : 0,
                             .depth_limit = (uint32_t)(answer.path.count + answer.level_count)};
    (bottom_up ? bottom_up_walk : call_tree_walk)(&answer.calls.tree, &walk);
    json_open(json, NULL, '{');
    measured_tree_put_wholes(json, &answer.calls);
    put_level(json, &answer, 0);
    json_close(json, '}');
    return NULL;
}
