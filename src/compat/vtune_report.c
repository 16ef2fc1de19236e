/* `vtune -report`: turns the options into one of Sonde's requests, and writes it in VTune's layout.
 */
#include "base/spelling.h"
#include "cli/actions.h"
#include "cli/grammar.h"
#include "cli/output.h"
#include "compat/vtune.h"
#include "compat/vtune_layout.h"
#include "compat/vtune_summary.h"
#include "store/result_directory.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *const report_names[] = {"summary",  "hotspots",  "top-down", "callstacks",
                                           "gprof-cc", "hw-events", "timeline"};

/* VTune's keys that have another name in Sonde. */
static const struct {
    const char *name, *own;
} key_names[] = {{"function-only", "function"}, {"source-function", "function"},
                 {"process-id", "process"},     {"thread-id", "thread"},
                 {"task-type", "task"},         {"task type", "task"}};

static struct choice report_at(size_t index) {
    return (struct choice){index < COUNT_OF(report_names) ? report_names[index] : NULL};
}

void vtune_list_reports(void) {
    for (size_t i = 0; i < COUNT_OF(report_names); i++)
        for (size_t own = 0; report_describe(own).name; own++)
            if (strcmp(report_describe(own).name, report_names[i]) == 0)
                printf("  %-12s%s\n", report_names[i], report_describe(own).description);
}

static void list_keys(void) {
    for (size_t i = 0; report_describe_key(i).name; i++)
        printf("%-17s%s\n", report_describe_key(i).name, report_describe_key(i).description);
    for (size_t i = 0; i < COUNT_OF(key_names); i++)
        printf("%-17sThe same as %s\n", key_names[i].name, key_names[i].own);
}

static const char *own_key(struct arena *arena, const char *typed) {
    const char *name = spelling_name(arena, typed);
    for (size_t i = 0; i < COUNT_OF(key_names); i++)
        if (strcmp(name, key_names[i].name) == 0)
            return key_names[i].own;
    return name;
}

static bool has_value(const struct translation *translation, const char *name, const char *value) {
    const char *typed = translation_value(translation, name);
    return typed && strcasecmp(typed, value) == 0;
}

void vtune_add_report_options(struct translation *translation) {
    static const char *const names[] = {"format", "inline-mode"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (translation_value(translation, names[i]))
            translation_add(translation, names[i], translation_value(translation, names[i]));
    const char *path = translation_value(translation, "report-output");
    if (path && strcmp(path, "-") != 0)
        translation_add(translation, "report-output", translation_full_path(translation, path));
}

struct error *vtune_read_delimiter(const struct translation *translation, enum report_format format,
                                   const char **delimiter) {
    const char *typed = translation_value(translation, "csv-delimiter");
    *delimiter = NULL;
    if (format != REPORT_CSV)
        return NULL;
    *delimiter = typed ? typed : "\t";
    static const char *const names[][2] = {
        {"comma", ","}, {"semicolon", ";"}, {"colon", ":"}, {"tab", "\t"}, {"\\t", "\t"}};
    for (size_t i = 0; typed && i < COUNT_OF(names); i++)
        if (strcasecmp(typed, names[i][0]) == 0)
            *delimiter = names[i][1];
    /* Any string will do, but a word is more likely a name that was mistyped. */
    if (isalnum((unsigned char)**delimiter) || strpbrk(*delimiter, "\"\n."))
        return error_usage("'%s' cannot separate CSV cells; give comma, semicolon, colon, tab, or "
                           "punctuation other than a quote or a full stop",
                           typed);
    return NULL;
}

static void add_filters(struct translation *translation) {
    struct arena *arena = &translation->arena;
    VECTOR_FOR_EACH (kept, &translation->kept) {
        if (strcmp(kept->name, "filter") != 0)
            continue;
        size_t length = strcspn(kept->value, "!=");
        const char *key = own_key(arena, arena_copy(arena, kept->value, length));
        /* The usual recipe for a flame graph has this one. */
        if (!kept->value[length] && strstr(key, "function stack"))
            compat_note("--filter has no effect without a value, as in -filter module=NAME");
        else
            translation_add(translation, "filter",
                            arena_format(arena, "%s%s", key, kept->value + length));
    }
}

static struct error *add_loop_mode(struct translation *translation, const char *report) {
    const char *mode = translation_value(translation, "loop-mode");
    if (!mode || strcasecmp(mode, "function-only") == 0)
        return NULL;
    if (strcmp(report, "top-down") == 0) {
        translation_add(translation, "loop-mode", mode);
        return NULL;
    }
    bool is_alone = strcasecmp(mode, "loop-only") == 0;
    if (strcmp(report, "hotspots") != 0 ||
        (!is_alone && strcasecmp(mode, "loop-and-function") != 0))
        return error_usage("the %s report has no loop mode '%s'; hotspots takes function-only, "
                           "loop-only and loop-and-function",
                           report, mode);
    translation_add(translation, "group-by", is_alone ? "loop" : "function,loop");
    return NULL;
}

/* With -source-object, the hotspots are those of one function's lines or instructions. */
static void add_keys(struct translation *translation, const char **report) {
    if (translation_has(translation, "source-object") && strcmp(*report, "hotspots") == 0)
        *report = "source";
    CLEANUP(vector_deinit) string_vector keys = vtune_list(translation, "group-by");
    VECTOR_FOR_EACH (typed, &keys) {
        const char *key = own_key(&translation->arena, *typed);
        bool is_listing = strcmp(*report, "source") == 0 || strcmp(*report, "assembly") == 0;
        if (is_listing && (strcmp(key, "address") == 0 || strcmp(key, "basic-block") == 0))
            *report = "assembly";
        else if (is_listing ? strcmp(key, "source-line") != 0
                            : strcmp(*report, "top-down") != 0 || strcmp(key, "function") != 0)
            translation_add(translation, "group-by", key);
    }
}

static bool is_tree(const char *report) {
    return strcmp(report, "top-down") == 0 || strcmp(report, "callstacks") == 0 ||
           strcmp(report, "gprof-cc") == 0;
}

/* A tree is sorted by its report, which knows the branches; `grid` is then NULL. */
static struct error *apply_sorting(struct translation *translation, struct vtune_grid *grid) {
    for (size_t i = 0; i < translation->kept.count; i++) {
        struct kept_option kept = translation->kept.items[i];
        if (strncmp(kept.name, "sort-", strlen("sort-")) != 0)
            continue;
        CLEANUP(vector_deinit) string_vector titles = {0};
        vtune_split(&translation->arena, kept.value, &titles);
        VECTOR_FOR_EACH (title, &titles)
            if (grid)
                TRY(vtune_grid_sort(grid, *title, strcmp(kept.name, "sort-asc") == 0));
            else
                translation_add(translation, kept.name, vtune_layout_own_title(*title));
    }
    return NULL;
}

static struct error *write_table(struct translation *translation,
                                 const struct result *const results[2],
                                 struct report_request request, const char *delimiter, FILE *out) {
    if (request.group_by && strstr(request.group_by, "process") && results[0]->ranks.count > 1)
        request.group_by = arena_format(&translation->arena, "%s,rank", request.group_by);
    CLEANUP(vtune_grid_deinit) struct vtune_grid grid = {0};
    TRY(vtune_layout_fill(&grid, results, &request));
    if (has_value(translation, "column", "?")) {
        VECTOR_FOR_EACH (column, &grid.columns)
            fprintf(out, "%s\n", column->column.title);
        return NULL;
    }
    TRY(is_tree(request.report) ? NULL : apply_sorting(translation, &grid));
    CLEANUP(vector_deinit) string_vector parts = vtune_list(translation, "column");
    TRY(vtune_grid_choose(&grid, &parts));
    if (request.limit)
        grid.rows.count = MIN(grid.rows.count, request.limit);
    vtune_grid_write(&grid, delimiter, out);
    for (size_t i = 0; i < 2 && results[i]; i++)
        compat_warn(results[i]);
    return NULL;
}

struct opened {
    char *directories[2];
    struct result *results[2];
    struct output output;
};

static void opened_deinit(struct opened *opened) {
    output_deinit(&opened->output);
    for (size_t i = 0; i < 2; i++) {
        result_destroy(opened->results[i]);
        free(opened->directories[i]);
    }
}

static struct error *write_report(struct translation *translation,
                                  const struct invocation *invocation) {
    struct report_request request = invocation->report;
    request.report = invocation->subject;
    const char *delimiter = NULL;
    TRY(vtune_read_delimiter(translation, request.format, &delimiter));
    TRY(report_check(&request));

    CLEANUP(opened_deinit) struct opened opened = {0};
    const char *typed[2] = {invocation->result_directory, invocation->second_directory};
    size_t count = typed[1] ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        TRY(result_directory_find(typed[i], &opened.directories[i]));
    TRY(output_open(&opened.output, invocation->output_path));
    for (size_t i = 0; i < count; i++)
        TRY(finalize_open(opened.directories[i], &invocation->finalize, &opened.results[i]));
    const struct result *results[2] = {opened.results[0], opened.results[1]};
    if (count == 1 && strcmp(request.report, "summary") == 0)
        TRY(vtune_summary_write(results[0], &request, delimiter, opened.output.stream));
    else
        TRY(write_table(translation, results, request, delimiter, opened.output.stream));
    return output_commit(&opened.output);
}

struct error *vtune_report(struct translation *translation, const char *subject, int *exit_status) {
    if (has_value(translation, "group-by", "?") || has_value(translation, "filter", "?")) {
        list_keys();
        return NULL;
    }
    if (strcasecmp(subject, "affinity") == 0)
        return error_usage("Sonde does not support the affinity report; to see where threads ran, "
                           "use -report hotspots -group-by thread,cpuid");
    size_t index = 0;
    TRY(grammar_choose(&(struct choices){"report", "reports", report_at}, subject,
                       &translation->arena, &index));
    const char *report = report_names[index];
    TRY(vtune_add_results(translation));
    vtune_add_report_options(translation);
    add_filters(translation);
    TRY(add_loop_mode(translation, report));
    add_keys(translation, &report);
    /* Only Sonde's own report writes these. */
    bool is_own = strcmp(report, "timeline") == 0 || has_value(translation, "format", "html") ||
                  has_value(translation, "format", "json");
    bool is_table = !is_own && strcmp(report, "summary") != 0;
    if (!is_table && translation_value(translation, "column"))
        return error_usage("--column chooses from a table in text or CSV; leave it out");
    TRY(!is_table || is_tree(report) ? apply_sorting(translation, NULL) : NULL);
    if (is_own && has_value(translation, "format", "csv")) {
        const char *delimiter = translation_value(translation, "csv-delimiter");
        translation_add(translation, "csv-delimiter", delimiter ? delimiter : "tab");
    }

    CLEANUP(invocation_deinit) struct invocation invocation = {0};
    TRY(translation_parse(translation, "report", report, NULL, &invocation));
    return is_own ? action_report(&invocation, exit_status)
                  : write_report(translation, &invocation);
}
