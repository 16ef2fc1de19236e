/* The summary report's own JSON. Where that is too large, its lists and texts are cut. */
#include "report/report.h"
#include "view/query.h"

#include <jansson.h>

#define FIRST_CUT 4096

/* The summary is at most four levels deep. */
static void cut(json_t *value, size_t limit) {
    if (json_is_string(value)) {
        AUTO_FREE char *text = json_cut_text(json_string_value(value), limit);
        json_string_set(value, text);
    }
    while (json_array_size(value) > limit)
        json_array_remove(value, json_array_size(value) - 1);
    for (size_t i = 0; i < json_array_size(value); i++)
        cut(json_array_get(value, i), limit);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        cut(json_object_iter_value(at), limit);
}

static void put_cut(struct buffer *json, const char *whole) {
    json_t *summary = json_loads(whole, 0, NULL);
    size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(15), size = SIZE_MAX;
    for (size_t limit = FIRST_CUT; limit && size > VIEW_SIZE_LIMIT; limit /= 2) {
        cut(summary, limit);
        size = json_dumpb(summary, NULL, 0, flags);
    }
    json->size += json_dumpb(summary, (char *)buffer_reserve(json, size), size, flags);
    json_decref(summary);
}

struct error *summary_view(struct query *query, struct buffer *json) {
    struct report_request request = {.selection = query->selection, .format = REPORT_JSON};
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_failure("there is no memory left for the summary");
    struct error *error = report_run(query->result, &request, out);
    fclose(out);
    TRY(error);
    if (size > VIEW_SIZE_LIMIT)
        put_cut(json, text);
    else
        buffer_append(json, text, size);
    return NULL;
}
