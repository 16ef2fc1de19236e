/* The report `mpi-pending`. */
#include "report/mpi_pending.h"

#include "analysis/mpi_waits.h"
#include "analysis/waits.h"
#include "base/clock.h"
#include "report/definitions.h"
#include "report/row_source.h"
#include "store/sample_block.h"

#include <inttypes.h>

#define USUAL_ROWS 40
#define DESCRIBED_CALLS 8

static const char *describe_call(struct arena *arena, const struct result *result,
                                 const struct mpi_pending_item *item) {
    const char *location = waits_location(arena, result, item->site);
    bool has_peer = item->peer != TRACE_ANY, has_tag = item->tag != TRACE_ANY;
    return arena_format(
        arena, "%s had been in %s for %.3f s%s%s%s%s%s%s.",
        item->rank == TRACE_ANY ? "A process" : arena_format(arena, "Rank %" PRIu32, item->rank),
        result->objects.items[item->call].name, (double)item->age_ns / NS_PER_S,
        has_peer ? arena_format(arena, ", waiting for rank %" PRIu32, item->peer) : "",
        has_tag ? arena_format(arena, " with tag %" PRIu32, item->tag) : "",
        item->site ? ", in " : "", waits_function(result, item->site), *location ? " at " : "",
        location);
}

void mpi_pending_describe(struct sheet *sheet, const struct result *result,
                          const struct mpi_pending *pending) {
    if (!pending->call_count)
        return;
    CLEANUP(arena_deinit) struct arena arena = {0};
    sheet_add_alarm(sheet, "Still in MPI at the end");
    size_t shown = MIN(pending->call_count, DESCRIBED_CALLS);
    for (size_t i = 0; i < shown; i++)
        sheet_add_item(sheet, INK_RED, terminal_glyphs(sheet->style)->bad,
                       describe_call(&arena, result, &pending->items.items[i]));
    if (shown < pending->call_count)
        sheet_add_item(sheet, INK_PLAIN, " ",
                       arena_format(&arena, "The report 'mpi-pending' lists %zu more.",
                                    pending->call_count - shown));
    else if (mpi_waits_apply(result))
        sheet_add_item(sheet, INK_PLAIN, " ",
                       "The report 'mpi-pending' also lists the messages that found no partner.");
}

static const struct column columns[] = {
    {"State", COLUMN_TEXT, COLUMN_VITAL},
    {"Rank", COLUMN_INTEGER},
    {"MPI Function", COLUMN_TEXT, COLUMN_VITAL},
    {"Peer", COLUMN_INTEGER},
    {"Tag", COLUMN_INTEGER},
    {"Count", COLUMN_INTEGER, COLUMN_OPTIONAL},
    {"Bytes", COLUMN_INTEGER, COLUMN_OPTIONAL | COLUMN_SPARSE},
    {"Wait Time", COLUMN_TIME, COLUMN_BARE},
    {"Function", COLUMN_FUNCTION},
    {"Source Location", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_SPARSE},
    {"TID", COLUMN_INTEGER, COLUMN_DETAIL},
};

struct pending_row {
    union cell cells[COUNT_OF(columns)];
    struct row_place place;
};

static union cell cell_unless_any(uint32_t number) {
    return cell_number(number == TRACE_ANY ? CELL_BLANK : number);
}

static struct pending_row make_row(struct arena *arena, const struct result *result,
                                   const struct mpi_pending_item *item) {
    return (struct pending_row){{
                                    cell_text(mpi_pending_state_name(item->state)),
                                    cell_unless_any(item->rank),
                                    cell_text(result->objects.items[item->call].name),
                                    cell_unless_any(item->peer),
                                    cell_unless_any(item->tag),
                                    cell_number(item->count),
                                    cell_nonzero(item->bytes),
                                    cell_number(item->age_ns),
                                    cell_text(waits_function(result, item->site)),
                                    cell_text(waits_location(arena, result, item->site)),
                                    cell_nonzero(result->threads.items[item->thread].tid),
                                },
                                report_place_of(&result->sites.items[item->site])};
}

static union cell read_cell(const void *rows, size_t row, size_t column) {
    return ((const struct pending_row *)rows)[row].cells[column];
}

static struct row_place read_place(const void *rows, size_t row) {
    return ((const struct pending_row *)rows)[row].place;
}

static void add_notes(struct table *table, const struct profile *profile, size_t count) {
    const struct result *result = profile->result;
    if (!count && !sample_block_has_series(result, SERIES_MPI_CALLS) && !mpi_waits_apply(result))
        report_warn_of_none(table, result, "MPI calls", "trace");
    else if (!count && selection_is_partial(profile->selection))
        table_warn(table, "nothing that was pending matches the filters");
    else if (!count)
        table_warn(table, "nothing was pending when the job ended");
    else if (!mpi_waits_apply(result))
        table_note(table, "With 'sonde collect trace', unmatched messages are listed too.");
}

struct error *mpi_pending_report(struct profile *profile, const struct report_request *request,
                                 struct table *table) {
    const struct result *result = profile->result;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(table, columns[i]);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Wait Time"));
    CLEANUP(mpi_pending_deinit) struct mpi_pending pending = {0};
    TRY(mpi_pending_init(&pending, profile, true));
    CLEANUP(arena_deinit) struct arena arena = {0};
    size_t count = pending.items.count;
    AUTO_FREE struct pending_row *rows = memory_allocate(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = make_row(&arena, result, &pending.items.items[i]);
    table_begin(table, 0);
    size_t rest =
        row_source_add(&(struct row_source){rows, count, read_cell, read_place}, table,
                       request->sort_column ? &sorting : NULL, report_limit(request, USUAL_ROWS));
    report_note_more_rows(table, rest);
    add_notes(table, profile, count);
    return NULL;
}
