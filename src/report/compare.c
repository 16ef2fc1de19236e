#include "report/compare.h"

#include "base/notice.h"
#include "profile/lookup.h"
#include "report/cell_format.h"
#include "report/compare_summary.h"
#include "report/compare_table.h"

#include <string.h>

#define SUMMARY_HOTSPOTS 10
#define NAMED_ROW_LIMIT 3
/* Stricter than a table's mark, since a check runs on every commit: noise gets this far once in
 * 30,000 times at most. */
#define JUDGE_DEVIATIONS 4

static bool is_summary(const struct report_request *request) {
    return !request->report || strcmp(request->report, "summary") == 0;
}

struct error *compare_check(const struct report_request *request) {
    TRY(report_check(request));
    if (request->gprof_style)
        return error_usage("gprof's layout has no room for two results; leave out --gprof-style");
    VECTOR_FOR_EACH (filter, &request->selection.filters) {
        const char *equals = strchr(*filter, '=');
        if (equals && lookup_id(equals + 1))
            return error_usage("the filter '%s' has an id, which holds in one result only; to "
                               "compare, filter by name",
                               *filter);
    }
    size_t index = 0;
    TRY(report_find(request->report, &index));
    if (report_traits(index) & REPORT_COMPARES)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer others = {0};
    for (size_t i = 0; report_describe(i).name; i++)
        if (report_traits(i) & REPORT_COMPARES)
            buffer_format(&others, "%s%s", others.size ? ", " : "", report_describe(i).name);
    return error_usage("the %s report cannot be compared; give one result, or compare: %s",
                       report_describe(index).name, buffer_text(&others));
}

struct error *compare_fill(const struct result *const results[2],
                           const struct report_request *request, struct table *table) {
    TRY(compare_check(request));
    CLEANUP(comparison_deinit) struct comparison comparison = {0};
    TRY(comparison_init(&comparison, results, request,
                        is_summary(request) ? compare_summary_fill : report_fill));
    TRY(compare_table_fill(&comparison, request, is_summary(request), table));
    for (size_t side = 0; side < 2 && !is_summary(request); side++)
        if (result_number(results[side], FACT_LACKS_STACKS) &&
            !result_number(results[!side], FACT_LACKS_STACKS))
            table_warn(table, "only result %zu has stacks, so the total times are not alike",
                       2 - side);
    return NULL;
}

static void add_title(struct table *table, const struct result *const results[2]) {
    table_title(table, "Comparison");
    for (size_t side = 0; side < 2; side++) {
        const char *command = result_fact(results[side], FACT_COMMAND);
        table_title(table, "Result %zu: %s%s%s%s", side + 1, results[side]->directory,
                    *command ? " (" : "", command, *command ? ")" : "");
    }
}

static struct error *write_table(const struct result *const results[2],
                                 const struct report_request *request, bool has_title, FILE *out) {
    CLEANUP(table_deinit) struct table table = {0};
    TRY(table_init(&table, request, out));
    if (has_title)
        add_title(&table, results);
    return compare_fill(results, request, &table);
}

struct error *compare_run(const struct result *const results[2],
                          const struct report_request *request, FILE *out) {
    TRY(write_table(results, request, true, out));
    if (!is_summary(request) || request->format != REPORT_TEXT)
        return NULL;
    struct report_request hotspots = *request;
    hotspots.report = "hotspots";
    hotspots.limit = request->limit ? request->limit : SUMMARY_HOTSPOTS;
    fputs("\n", out);
    return write_table(results, &hotspots, false, out);
}

static void append_keys(struct buffer *out, const struct comparison *comparison, uint32_t row) {
    const char *separator = "";
    for (size_t i = 0; i < comparison->column_count; i++) {
        const struct column *column = &comparison->columns[i];
        if (!column_is_key(column) || column->flags & (COLUMN_DETAIL | COLUMN_OPTIONAL))
            continue;
        union cell cell = comparison_cell(comparison, row, i)->sides[1];
        if (column_is_number(column) ? cell.number == CELL_BLANK : !*cell.text)
            continue;
        buffer_format(out, "%s%s%s", separator, column_is_number(column) ? column->title : "",
                      column_is_number(column) ? " " : "");
        cell_format(out, column, cell, 0);
        separator = " / ";
    }
}

static void append_grown_rows(struct buffer *out, const struct comparison *comparison) {
    AUTO_FREE uint32_t *ranking = compare_table_rank(comparison);
    for (size_t i = 0, named = 0; i + 1 < comparison->rows.count && named < NAMED_ROW_LIMIT; i++) {
        const struct compared_cell *cell =
            comparison_cell(comparison, ranking[i], comparison->lead);
        if (compared_growth(cell) <= 0 || !compared_differs(cell, COMPARE_NOISE_DEVIATIONS))
            continue;
        buffer_append_text(out, named++ ? ", " : "; most in ");
        append_keys(out, comparison, ranking[i]);
        buffer_append_text(out, " (");
        compare_table_describe_sides(out, &comparison->columns[comparison->lead], cell);
        buffer_append_text(out, ")");
    }
}

struct error *compare_judge(const struct result *const results[2],
                            const struct report_request *request, double percent) {
    /* The trees have the sum of hotspots, whose rows say better where it grew. */
    struct report_request judged = *request;
    if (is_summary(request) || strcmp(request->report, "top-down") == 0 ||
        strcmp(request->report, "callstacks") == 0)
        judged.report = "hotspots";
    CLEANUP(comparison_deinit) struct comparison comparison = {0};
    TRY(comparison_init(&comparison, results, &judged, report_fill));
    const struct column *lead = &comparison.columns[comparison.lead];
    const struct compared_cell *sum = comparison_cell(&comparison, 0, comparison.lead);
    if (selection_is_partial(&request->selection) && !sum->sides[0].number && !sum->sides[1].number)
        return error_failure("the filters keep no %s of either result, so --fail-above has nothing "
                             "to check; correct them",
                             lead->title);
    if (100 * (double)compared_growth(sum) <= percent * (double)sum->sides[0].number)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, "%s grew ", lead->title);
    compare_table_describe_sides(&text, lead, sum);
    if (sum->sides[0].number)
        buffer_format(&text, ", by %.1f%%",
                      100 * (double)compared_growth(sum) / (double)sum->sides[0].number);
    if (!compared_differs(sum, JUDGE_DEVIATIONS)) {
        notice("%s, but sampling noise could explain that, so the check passes; longer runs would "
               "tell",
               buffer_text(&text));
        return NULL;
    }
    buffer_format(&text, ", which is above the %g%% of --fail-above", percent);
    append_grown_rows(&text, &comparison);
    return error_failure("%s", buffer_text(&text));
}
