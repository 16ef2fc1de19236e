#include "view/view.h"

#include "base/notice.h"
#include "view/query.h"

#include <string.h>

static const struct view {
    const char *name;
    view_function *run;
} views[] = {
    {"catalog", catalog_view},     {"summary", summary_view}, {"report", report_view},
    {"tree", tree_view},           {"calls", calls_view},     {"flame", flame_view},
    {"timeline", timeline_view},   {"ranks", ranks_view},     {"message-lines", message_lines_view},
    {"loop", loop_view},           {"matrix", matrix_view},   {"balance", balance_view},
    {"footprint", footprint_view}, {"compare", compare_view}, {"compare-flame", compare_flame_view},
    {"roofline", roofline_view},
};

const char *view_parameter(const view_parameters *parameters, const char *name) {
    VECTOR_FOR_EACH (parameter, parameters)
        if (strcmp(parameter->name, name) == 0)
            return parameter->value;
    return NULL;
}

static const struct view *find_view(const char *name) {
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (strcmp(views[i].name, name) == 0)
            return &views[i];
    return NULL;
}

bool view_exists(const char *name) {
    return find_view(name);
}

static void query_deinit(struct query *query) {
    vector_deinit(&query->selection.filters);
    buffer_deinit(&query->warnings);
}

struct error *view_run(const struct result *result, const char *name,
                       const view_parameters *parameters, struct buffer *json) {
    return view_run_against(NULL, result, name, parameters, json);
}

struct error *view_run_against(const struct result *baseline, const struct result *result,
                               const char *name, const view_parameters *parameters,
                               struct buffer *json) {
    const struct view *view = find_view(name);
    if (!view)
        return error_usage("there is no view '%s'", name);
    CLEANUP(query_deinit) struct query query = {result, parameters, .baseline = baseline};
    TRY(query_selection(&query, &query.selection));
    CLEANUP(buffer_deinit) struct buffer answer = {0};
    struct buffer *outer = notice_divert(&query.warnings);
    struct error *error = view->run(&query, &answer);
    notice_divert(outer);
    TRY(error);
    if (answer.size > VIEW_SIZE_LIMIT)
        return error_failure("the answer would be larger than %d bytes; ask for less at once",
                             VIEW_SIZE_LIMIT);
    buffer_append(json, answer.bytes, answer.size);
    return NULL;
}
