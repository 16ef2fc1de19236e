/* The data objects in the summary, for people and for programs. */
#include "profile/data_keys.h"
#include "report/data_table.h"
#include "report/summary.h"
#include "report/summary_values.h"

#define USUAL_ROWS 5

void summary_write_data_objects(const struct summary *summary, struct sheet *sheet, FILE *out) {
    const struct data_objects *data = &summary->overview.data;
    if (!data->total_ns)
        return;
    sheet_add_heading(sheet, "Data objects");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    data_table_add_columns(&table);
    table_begin(&table, data->total_ns);
    size_t limit = MIN(summary->limit, USUAL_ROWS);
    for (size_t i = 0; i < MIN(data->objects.count, limit); i++)
        data_table_add_row(&table, summary->overview.result, &data->objects.items[i]);
    data_table_add_notes(&table, data, 0, 0);
}

void summary_describe_data_objects(json_t *summary, const struct overview *overview, size_t limit) {
    const struct data_objects *data = &overview->data;
    if (!data->total_ns)
        return;
    json_t *objects = json_array();
    for (size_t i = 0; i < MIN(data->objects.count, limit); i++) {
        uint32_t id = data->objects.items[i].id;
        const struct result_object *row = &overview->result->objects.items[id];
        json_t *object = json_object();
        json_object_set_new(object, "name", string(data_key_object_name(overview->result, id)));
        json_object_set_new(object, "kind", string(row->kind));
        json_object_set_new(object, "bytes", row->size ? count(row->size) : json_null());
        json_object_set_new(object, "cpu_s", seconds(data->objects.items[i].time_ns));
        json_array_append_new(objects, object);
    }
    json_t *access = json_object();
    json_object_set_new(access, "unknown_s", seconds(data->unknown_ns));
    json_object_set_new(access, "no_access_s", seconds(data->no_access_ns));
    json_object_set_new(access, "objects", objects);
    json_object_set_new(summary, "memory_access", access);
}
