/* What a view is given. A new view is a file, and a row in view.c. */
#pragma once

#include "profile/profile.h"
#include "view/json.h"
#include "view/view.h"

/* A view stops adding items here, which leaves room for the last item and for what follows it. */
#define QUERY_SIZE_BUDGET (VIEW_SIZE_LIMIT - 300000)
#define QUERY_PATH_LIMIT 4096

struct query {
    const struct result *result;
    const view_parameters *parameters;
    struct selection selection;
    const struct result *baseline; /* what `result` is compared with, or NULL */
    struct buffer warnings;        /* lines: what the command line would have said on stderr */
};

typedef struct error *view_function(struct query *query, struct buffer *json);
MUST_USE view_function catalog_view, summary_view, report_view, tree_view, calls_view, flame_view,
    timeline_view, ranks_view, message_lines_view, matrix_view, balance_view, footprint_view,
    loop_view, roofline_view, compare_view, compare_flame_view;

/* An empty value counts as absent. Where a parameter is absent, the readers below leave their
 * output as it is. */
const char *query_text(const struct query *query, const char *name);
MUST_USE struct error *query_count(const struct query *query, const char *name, size_t least,
                                   size_t most, size_t *count);
MUST_USE struct error *query_seconds(const struct query *query, const char *name,
                                     uint64_t *time_ns);
MUST_USE struct error *query_choice(const struct query *query, const char *name,
                                    const char *const *choices, size_t count, size_t *index);
MUST_USE struct error *query_measure(const struct query *query, enum measure_id *measure);
/* The frames of the profile's call tree. */
MUST_USE struct error *query_path(const struct query *query, const struct profile *profile,
                                  u32_vector *path);
MUST_USE struct error *query_selection(const struct query *query, struct selection *selection);

/* The baseline and the result. */
MUST_USE struct error *query_pair(const struct query *query, const struct result *results[2]);

/* By enum loop_mode. */
extern const char *const query_loop_modes[];

struct page {
    size_t offset, limit;
};
MUST_USE struct error *query_page(const struct query *query, struct page *page);

/* By frame: whether its name holds the text of `search`, in any case. NULL without a search. The
 * caller frees it. */
bool *query_search(const struct query *query, const struct profile *profile);
