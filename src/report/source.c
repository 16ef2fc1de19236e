#include "base/file.h"
#include "profile/grouping.h"
#include "report/definitions.h"
#include "report/focus.h"
#include "report/listing.h"
#include "report/source_text.h"

#include <string.h>

/* A function's last lines often have no code, so its closing brace is sought this far. */
#define TRAILING_LINES 6

struct line_time {
    uint32_t file, line;
    struct amount_set amounts;
};

struct source_view {
    const struct result *result;
    const struct result_function *function;
    struct table *table;
    VECTOR(struct line_time) lines; /* by file and line, some more than once and without time */
    struct source_cache sources;
    struct listing listing;
    uint64_t wholes_ns[MEASURE_COUNT];
};

static void source_view_deinit(struct source_view *view) {
    vector_deinit(&view->lines);
    source_cache_deinit(&view->sources);
    listing_deinit(&view->listing);
}

static int compare_lines(const void *left, const void *right) {
    const struct line_time *first = left;
    const struct line_time *second = right;
    /* Time without a line comes last. */
    return COMPARE(map_pair(first->file - 1, first->line),
                   map_pair(second->file - 1, second->line));
}

static struct error *gather_lines(struct source_view *view, struct profile *profile,
                                  uint32_t function) {
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    struct key_list keys = {{&key_table[KEY_FUNCTION], &key_table[KEY_SOURCE_LINE]}, 2};
    struct grouping_part part = {GROUPING_SELF_AND_TOTAL, .function = function};
    TRY(grouping_init_measures(&grouping, profile, &keys, part, &view->listing.measures.measures));
    memcpy(view->wholes_ns, grouping.wholes_ns, sizeof view->wholes_ns);
    VECTOR_FOR_EACH (group, &grouping.groups) {
        const struct result_site *site =
            &view->result->sites.items[grouping_subject(&grouping, group).site];
        vector_push(&view->lines, (struct line_time){site->line ? site->file : 0, site->line});
        for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
            vector_last(&view->lines)->amounts.of[id] = grouping_amounts(&grouping, group, id);
    }
    uint32_t home = view->function->file;
    if (home && view->function->line) {
        vector_push(&view->lines, (struct line_time){home, view->function->line});
        VECTOR_FOR_EACH (site, &view->result->sites)
            if (site->function == function && site->file == home &&
                site->line > view->function->line)
                vector_push(&view->lines, (struct line_time){home, site->line});
    }
    vector_sort(&view->lines, compare_lines);
    return NULL;
}

static void add_line(struct source_view *view, const char *section, struct line_time time,
                     const char *text) {
    const char *path = view->result->files.items[time.file].path;
    vector_push(&view->listing.rows,
                (struct listing_row){{cell_nonzero(time.line), cell_text(text),
                                      cell_text(file_base_name(path)), cell_text(path)},

                                     section,
                                     .amounts = time.amounts,
                                     .place = {0, time.file, time.line}});
}

static uint32_t closing_line(const struct source_file *file, uint32_t first, uint32_t last) {
    size_t indent = strspn(source_file_line(file, first), " ");
    for (uint32_t line = last; line <= last + TRAILING_LINES; line++) {
        const char *text = source_file_line(file, line);
        if (*text && strspn(text, " ") <= indent)
            return text[strspn(text, " ")] == '}' ? line : last;
    }
    return last;
}

static void explain_file(struct source_view *view, uint32_t id) {
    const struct result_file *file = &view->result->files.items[id];
    if (*file->note)
        table_warn(view->table, "for %s, %s", file->path, file->note);
    else if (id && !file->source)
        table_warn(view->table, "the text of %s is not in the result, which keeps only hot source",
                   file->path);
}

/* `lines` are those of one file. */
static struct error *add_file(struct source_view *view, const struct line_time *lines,
                              size_t count) {
    uint32_t id = lines->file;
    const struct source_file *file = NULL;
    TRY(source_cache_open(&view->sources, view->result, id, &file));
    explain_file(view, id);
    const char *section = id ? view->result->files.items[id].path : NULL;
    uint32_t next_line = lines->line;
    for (size_t i = 0; i < count;) {
        struct line_time sum = {id, lines[i].line};
        bool has_time = false;
        for (; i < count && lines[i].line == sum.line; i++) {
            for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
                amounts_add(&sum.amounts.of[measure], lines[i].amounts.of[measure]);
                has_time |= sum.amounts.of[measure].total_ns != 0;
            }
        }
        for (; next_line < sum.line && next_line <= file->line_starts.count; next_line++)
            add_line(view, section, (struct line_time){id, next_line},
                     source_file_line(file, next_line));
        if (has_time || sum.line <= file->line_starts.count)
            add_line(view, section, sum,
                     id ? source_file_line(file, sum.line) : "[no source line]");
        next_line = sum.line + 1;
    }
    if (id && id == view->function->file && lines[count - 1].line < file->line_starts.count)
        for (uint32_t end = closing_line(file, lines->line, next_line - 1); next_line <= end;
             next_line++)
            add_line(view, section, (struct line_time){id, next_line},
                     source_file_line(file, next_line));
    return NULL;
}

static struct error *add_files(struct source_view *view) {
    const struct line_time *lines = view->lines.items;
    for (size_t start = 0, end = 0; start < view->lines.count; start = end) {
        while (end < view->lines.count && lines[end].file == lines[start].file)
            end++;
        TRY(add_file(view, lines + start, end - start));
    }
    if (view->lines.count && !lines[0].file && !view->function->marker)
        table_warn(view->table,
                   "there are no line numbers for this function in %s; compile it with -g or "
                   "install its debug package%s",
                   view->result->modules.items[view->function->module].name,
                   view->table->for_people ? ", or see 'sonde report assembly'" : "");
    return NULL;
}

struct error *source_report(struct profile *profile, const struct report_request *request,
                            struct table *table) {
    const struct column columns[] = {
        {table->for_people && !request->sort_column ? "Line" : "Source Line", COLUMN_INTEGER},
        {"Source", COLUMN_CODE},
        {"Source File", COLUMN_TEXT, COLUMN_DETAIL},
        {"Source Path", COLUMN_PATH, COLUMN_DETAIL},
    };
    CLEANUP(source_view_deinit) struct source_view view = {profile->result, .table = table};
    TRY(listing_init(&view.listing, table, request, columns, COUNT_OF(columns), profile));
    struct focus focus;
    TRY(focus_find(&focus, profile, request, table));
    if (focus.function) {
        view.function = &view.result->functions.items[focus.function];
        TRY(gather_lines(&view, profile, focus.function));
        TRY(add_files(&view));
    }
    view.wholes_ns[MEASURE_CPU] = profile->total_ns;
    measure_columns_finish(&view.listing.measures, table, view.wholes_ns, &view.listing.sorting);
    report_begin_measures(table, profile, view.wholes_ns);
    listing_write(&view.listing, table, request, "lines");
    return NULL;
}
