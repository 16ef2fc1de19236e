/* The allocations in the summary, for people and for programs. */
#include "report/allocations.h"
#include "report/summary.h"
#include "report/summary_values.h"

#define USUAL_FUNCTIONS 5

void summary_write_allocations(const struct summary *summary, struct sheet *sheet, FILE *out) {
    const struct allocations *allocations = &summary->overview.allocations;
    if (!allocations->groups.count)
        return;
    sheet_add_heading(sheet, "Memory");
    CLEANUP(buffer_deinit) struct buffer text = {0};
    allocations_describe_sums(allocations, &text);
    sheet_add_fact(sheet, "Heap", "%s", buffer_text(&text));
    if (allocations->peak_resident) {
        sheet_add_fact(sheet, "Resident", "%s at most%s",
                       text_of_bytes(allocations->peak_resident).text,
                       allocations->process_count > 1 ? ", in the largest process" : "");
    }
    buffer_append_text(&sheet->text, "\n");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    struct key_columns columns = {0};
    allocations_add_columns(&columns, &table, &(struct key_list){{&key_table[KEY_FUNCTION]}, 1});
    table_begin(&table, 0);
    struct allocation_rows rows = {&columns, summary->profile, allocations};
    struct row_source source = allocations_row_source(&rows, &table);
    row_source_add(&source, &table, NULL, MIN(summary->limit, USUAL_FUNCTIONS));
}

static json_t *describe_amounts(const struct allocation_amount *amounts) {
    static const char *const names[ALLOCATION_KIND_COUNT][2] = {
        {"allocated_bytes", "allocated_error_bytes"},
        {"peak_bytes", "peak_error_bytes"},
        {"exit_bytes", "exit_error_bytes"}};
    json_t *object = json_object();
    for (size_t kind = 0; kind < ALLOCATION_KIND_COUNT; kind++) {
        json_object_set_new(object, names[kind][0], count(amounts[kind].bytes));
        json_object_set_new(object, names[kind][1], count(allocation_error(amounts[kind])));
    }
    json_object_set_new(object, "blocks", count(amounts[ALLOCATION_TOTAL].blocks));
    return object;
}

void summary_describe_allocations(json_t *summary, const struct overview *overview, size_t limit) {
    const struct allocations *allocations = &overview->allocations;
    const struct result *result = overview->result;
    if (!allocations->recorded)
        return;
    json_t *functions = json_array();
    for (size_t i = 0; i < MIN(allocations->groups.count, limit); i++) {
        const struct allocation_group *group = &allocations->groups.items[i];
        const char *name =
            result->functions.items[result->sites.items[group->subject.site].function].name;
        json_t *function = describe_amounts(group->of);
        json_object_set_new(function, "function", string(name ? name : ""));
        json_array_append_new(functions, function);
    }
    json_t *object = describe_amounts(allocations->sums);
    json_object_set_new(object, "peak_resident_bytes",
                        allocations->peak_resident ? count(allocations->peak_resident)
                                                   : json_null());
    json_object_set_new(object, "functions", functions);
    json_object_set_new(summary, "allocations", object);
}
