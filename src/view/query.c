#include "view/query.h"

#include "base/clock.h"
#include "profile/lookup.h"
#include "profile/loop_frames.h"

#include <string.h>

#define USUAL_PAGE_ROWS 200
#define PAGE_LIMIT 1000000000

const char *const query_loop_modes[] = {[LOOP_MODE_AUTO] = "auto",
                                        [LOOP_MODE_FUNCTION_ONLY] = "function-only",
                                        [LOOP_MODE_LOOP_AND_FUNCTION] = "loop-and-function"};

const char *query_text(const struct query *query, const char *name) {
    const char *value = view_parameter(query->parameters, name);
    return value && *value ? value : NULL;
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *read_count(const char *text, size_t *count) {
    size_t digits = strspn(text, "0123456789");
    *count = strtoull(text, NULL, 10);
    return digits && digits < 19 ? text + digits : NULL;
}

struct error *query_count(const struct query *query, const char *name, size_t least, size_t most,
                          size_t *count) {
    const char *text = query_text(query, name);
    if (!text)
        return NULL;
    const char *end = read_count(text, count);
    if (!end || *end || *count < least || *count > most)
        return error_usage("%s takes a whole number from %zu to %zu, not '%s'", name, least, most,
                           text);
    return NULL;
}

struct error *query_seconds(const struct query *query, const char *name, uint64_t *time_ns) {
    const char *text = query_text(query, name);
    return text ? selection_parse_time(text, time_ns) : NULL;
}

struct error *query_choice(const struct query *query, const char *name, const char *const *choices,
                           size_t count, size_t *index) {
    const char *text = query_text(query, name);
    return text ? lookup_name(name, text, choices, count, index) : NULL;
}

struct error *query_measure(const struct query *query, enum measure_id *measure) {
    return measure_find(query->result, query->selection.measure, measure);
}

struct error *query_path(const struct query *query, const struct profile *profile,
                         u32_vector *path) {
    for (const char *next = query_text(query, "path"); next; next = *next ? next + 1 : NULL) {
        size_t function = 0;
        next = read_count(next, &function);
        if (!next || (*next && *next != ',') || function >= loop_frames_count(profile) ||
            function == query->result->functions.count)
            return error_usage("path takes the ids of this result's functions, joined by commas");
        if (path->count == QUERY_PATH_LIMIT)
            return error_usage("a path has at most %d functions", QUERY_PATH_LIMIT);
        vector_push(path, (uint32_t)function);
    }
    return NULL;
}

struct error *query_selection(const struct query *query, struct selection *selection) {
    VECTOR_FOR_EACH (parameter, query->parameters)
        if (strcmp(parameter->name, "filter") == 0 && *parameter->value)
            vector_push(&selection->filters, parameter->value);
    static const char *const modes[] = {"on", "off"};
    size_t mode = 0;
    TRY(query_choice(query, "inline-mode", modes, COUNT_OF(modes), &mode));
    selection->fold_inlined = mode == 1;
    size_t loop_mode = 0;
    TRY(query_choice(query, "loop-mode", query_loop_modes, COUNT_OF(query_loop_modes), &loop_mode));
    selection->loop_mode = (enum loop_mode)loop_mode;
    selection->measure = query_text(query, "measure");
    const char *range = query_text(query, "time-filter");
    return range ? selection_parse_time_range(range, selection) : NULL;
}

struct error *query_pair(const struct query *query, const struct result *results[2]) {
    results[0] = query->baseline;
    results[1] = query->result;
    return query->baseline
               ? NULL
               : error_usage("say which result to compare with in the parameter `baseline`");
}

struct error *query_page(const struct query *query, struct page *page) {
    *page = (struct page){.limit = USUAL_PAGE_ROWS};
    TRY(query_count(query, "offset", 0, PAGE_LIMIT, &page->offset));
    return query_count(query, "limit", 1, PAGE_LIMIT, &page->limit);
}

bool *query_search(const struct query *query, const struct profile *profile) {
    const char *text = query_text(query, "search");
    if (!text)
        return NULL;
    bool *matches = memory_allocate(loop_frames_count(profile), sizeof(bool));
    for (size_t id = 1; id < loop_frames_count(profile); id++)
        matches[id] = id != query->result->functions.count &&
                      strcasestr(loop_frames_describe(profile, (uint32_t)id)->name, text);
    return matches;
}
