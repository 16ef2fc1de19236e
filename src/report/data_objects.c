/* The report `data-objects`. */

#include "base/clock.h"
#include "base/file.h"
#include "profile/data_keys.h"
#include "profile/grouping.h"
#include "report/data_table.h"
#include "report/definitions.h"
#include "report/sorting.h"

#include <inttypes.h>

#define USUAL_ROWS 20
#define LINES_PER_OBJECT 3
#define LEAST_LINE_SHARE 0.01

static const struct column columns[] = {
    {"Data Object", COLUMN_TEXT, COLUMN_VITAL, MATCH_PLACE},
    {"Kind", COLUMN_TEXT, COLUMN_DETAIL, MATCH_NAME},
    {"Function", COLUMN_FUNCTION, COLUMN_DETAIL, MATCH_TRAIT},
    {"Size", COLUMN_INTEGER, COLUMN_IN_BYTES | COLUMN_SPARSE, MATCH_TRAIT},
    {TITLE_SELF, COLUMN_TIME, COLUMN_BAR, MATCH_SAMPLED},
};

struct cells {
    union cell of[COUNT_OF(columns)];
};

static struct cells read_cells(const struct result *result, const struct data_object *entry) {
    const struct result_object *object = &result->objects.items[entry->id];
    return (struct cells){{cell_text(data_key_object_name(result, entry->id)),
                           cell_text(object->kind),
                           cell_text(data_objects_allocator(result, entry->id)),
                           cell_nonzero(object->size), cell_number(entry->time_ns)}};
}

void data_table_add_columns(struct table *table) {
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(table, columns[i]);
}

bool data_table_add_row(struct table *table, const struct result *result,
                        const struct data_object *entry) {
    struct cells cells = read_cells(result, entry);
    const struct result_site *site = &result->sites.items[result->objects.items[entry->id].site];
    return table_add(table, &(struct row){.cells = cells.of, .place = report_place_of(site)});
}

/* `lines` is sorted, so only its first hundred groups can be large enough. */
static void add_lines(struct table *table, const struct profile *profile,
                      const struct grouping *lines, uint32_t id) {
    const struct result *result = profile->result;
    size_t shown = 0;
    VECTOR_FOR_EACH (group, &lines->groups) {
        double share = (double)group->self_ns / (double)lines->total_ns;
        if (share < LEAST_LINE_SHARE || shown == LINES_PER_OBJECT)
            return;
        struct subject subject = grouping_subject(lines, group);
        if (data_key_id(profile, &subject) != id)
            continue;
        const struct result_site *site = &result->sites.items[subject.site];
        const struct result_function *function = &result->functions.items[site->function];
        shown++;
        if (site->line)
            table_remark(table, 1, "  %4.1f%% at %s:%" PRIu32 " in %s", 100 * share,
                         file_base_name(result->files.items[site->file].path), site->line,
                         function->name);
        else
            table_remark(table, 1, "  %4.1f%% in %s", 100 * share,
                         function->marker == MARKER_KERNEL ? "page faults" : function->name);
    }
}

static struct error *report_by_keys(struct profile *profile, const struct report_request *request,
                                    struct table *table) {
    struct key_list keys = {0};
    TRY(key_list_parse(request->group_by, &keys));
    AUTO_FREE char *with_objects = memory_format("data-object,%s", request->group_by);
    struct report_request wider = *request;
    if (!key_list_has(&keys, KEY_DATA_OBJECT))
        wider.group_by = with_objects;
    return hotspots_report(profile, &wider, table);
}

void data_table_add_notes(struct table *table, const struct data_objects *data, size_t hidden_rows,
                          uint64_t hidden_ns) {
    if (hidden_rows)
        table_note(table, "%zu more row%s with %.3f s; --limit N shows more.", hidden_rows,
                   report_plural(hidden_rows), (double)hidden_ns / NS_PER_S);
    if (data->total_ns)
        table_note(table, "The data of %.1f%% of the time is unknown.",
                   100 * (double)data->unknown_ns / (double)data->total_ns);
}

struct error *data_objects_report(struct profile *profile, const struct report_request *request,
                                  struct table *table) {
    const struct result *result = profile->result;
    if (request->group_by && data_objects_exist(result))
        return report_by_keys(profile, request, table);
    data_table_add_columns(table);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, TITLE_SELF));
    if (!data_objects_exist(result)) {
        table_begin(table, 0);
        table_warn(table,
                   "this result has no data objects; 'sonde collect memory-access' finds them");
        return NULL;
    }
    CLEANUP(data_objects_deinit) struct data_objects data = {0};
    TRY(data_objects_init(&data, profile));
    CLEANUP(grouping_deinit) struct grouping lines = {0};
    struct key_list keys = {
        {&key_table[KEY_DATA_OBJECT], &key_table[KEY_FUNCTION], &key_table[KEY_SOURCE_LINE]}, 3};
    if (table->for_people)
        TRY(grouping_init(&lines, profile, &keys, GROUPING_SELF));
    vector_sort(&lines.groups, grouping_compare);

    size_t rows = data.objects.count, shown = MIN(rows, report_limit(request, USUAL_ROWS));
    AUTO_FREE union cell *cells = memory_allocate(rows, sizeof *cells);
    for (size_t i = 0; i < rows; i++)
        cells[i] = read_cells(result, &data.objects.items[i]).of[sorting.index];
    AUTO_FREE uint32_t *order = sorting_order(&sorting, cells, rows);
    report_begin(table, profile, data.total_ns);
    uint64_t rest_ns = data.total_ns;
    for (size_t i = 0; i < shown; i++) {
        const struct data_object *entry = &data.objects.items[order[i]];
        if (!data_table_add_row(table, result, entry))
            break;
        if (data_objects_is_memory(result, entry->id))
            add_lines(table, profile, &lines, entry->id);
        rest_ns -= entry->time_ns;
    }
    data_table_add_notes(table, &data, rows - shown, rest_ns);
    return NULL;
}
