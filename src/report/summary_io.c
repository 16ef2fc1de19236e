/* Input and output in the summary, for people and for programs. */
#include "report/io_table.h"
#include "report/summary.h"
#include "report/summary_values.h"

#include <inttypes.h>

#define USUAL_ROWS 5

static void add_sums(struct sheet *sheet, const char *label, struct io_sums sums) {
    sheet_add_fact(sheet, label, "%.3f s in %" PRIu64 " calls; %s read, %s written",
                   (double)sums.time_ns / NS_PER_S, sums.calls, text_of_bytes(sums.read_bytes).text,
                   text_of_bytes(sums.written_bytes).text);
}

void summary_write_io(const struct summary *summary, struct sheet *sheet, FILE *out) {
    const struct io_totals *io = &summary->overview.io;
    if (!io_totals_exist(summary->overview.result))
        return;
    sheet_add_heading(sheet, "Input and output");
    add_sums(sheet, "All", io->all);
    add_sums(sheet, "Storage", io->storage);
    AUTO_FREE char *unseen = io_table_describe_unseen(io);
    if (unseen)
        sheet_add_fact(sheet, "Unseen", "%s", unseen);
    if (!io->groups.count)
        return;
    buffer_append_text(&sheet->text, "\n");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    struct key_list keys = io_totals_usual_keys();
    struct key_columns columns = {0};
    io_table_add_columns(&table, &columns, &keys);
    table_begin(&table, io->all.time_ns);
    struct io_rows rows = {&columns, summary->profile, io};
    struct row_source source = io_table_row_source(&rows);
    row_source_add(&source, &table, NULL, MIN(summary->limit, USUAL_ROWS));
}

static json_t *describe_sums(struct io_sums sums) {
    json_t *object = json_object();
    json_object_set_new(object, "bytes_read", count(sums.read_bytes));
    json_object_set_new(object, "bytes_written", count(sums.written_bytes));
    json_object_set_new(object, "calls", count(sums.calls));
    json_object_set_new(object, "time_s", seconds(sums.time_ns));
    return object;
}

static json_t *describe_group(const struct result *result, const struct io_group *group) {
    const struct result_object *file = io_totals_file(result, group);
    json_t *object = describe_sums(group->sums);
    json_object_set_new(object, "file", string(file->name));
    json_object_set_new(object, "kind", string(file->kind));
    json_object_set_new(object, "function", string(waits_function(result, group->subject.site)));
    return object;
}

void summary_describe_io(json_t *summary, const struct overview *overview, size_t limit) {
    const struct io_totals *io = &overview->io;
    if (!io_totals_exist(overview->result))
        return;
    json_t *files = json_array();
    for (size_t i = 0; i < MIN(io->groups.count, limit); i++)
        json_array_append_new(files, describe_group(overview->result, &io->groups.items[i]));
    json_t *object = describe_sums(io->all);
    json_object_set_new(object, "storage", describe_sums(io->storage));
    json_object_set_new(object, "unseen_bytes_read", count(io->unseen.read_bytes));
    json_object_set_new(object, "unseen_bytes_written", count(io->unseen.written_bytes));
    json_object_set_new(object, "files", files);
    json_object_set_new(summary, "io", object);
}
