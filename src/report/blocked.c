#include "report/blocked.h"

#include "analysis/waits.h"
#include "report/definitions.h"
#include "report/row_source.h"

#define USUAL_ROWS 30
#define DESCRIBED_DEADLOCKED 24
#define DESCRIBED_OTHERS 5

static void add_heading(struct sheet *sheet, const struct blocked_thread *thread, bool alone) {
    if (!thread->cycle)
        sheet_add_heading(sheet, "Still waiting at the end");
    else
        sheet_add_alarm(sheet, alone ? "Deadlock: this thread waits for itself"
                                     : "Deadlock: each of these threads waits for the next");
}

void blocked_describe(struct sheet *sheet, const struct deadlocks *deadlocks) {
    const struct glyphs *glyphs = terminal_glyphs(sheet->style);
    CLEANUP(arena_deinit) struct arena arena = {0};
    /* Half a cycle would explain nothing. */
    AUTO_FREE bool *wanted_cycles = memory_allocate(deadlocks->cycle_count + 1, sizeof(bool));
    VECTOR_FOR_EACH (thread, &deadlocks->threads)
        wanted_cycles[thread->cycle] |= thread->cycle && thread->selected;
    size_t deadlocked = 0, others = 0, left_out = 0;
    uint32_t cycle = UINT32_MAX;
    VECTOR_FOR_EACH (thread, &deadlocks->threads) {
        if (!wanted_cycles[thread->cycle] &&
            (!thread->selected || deadlocks_is_harmless(deadlocks, thread)))
            continue;
        if (thread->cycle ? ++deadlocked > DESCRIBED_DEADLOCKED : ++others > DESCRIBED_OTHERS) {
            left_out++;
            continue;
        }
        if (thread->cycle != cycle)
            add_heading(sheet, thread,
                        thread == vector_last(&deadlocks->threads) ||
                            thread[1].cycle != thread->cycle);
        cycle = thread->cycle;
        sheet_add_item(sheet, cycle ? INK_RED : INK_PLAIN, cycle ? glyphs->bad : glyphs->bullet,
                       deadlocks_describe(&arena, deadlocks, thread));
    }
    if (left_out)
        sheet_add_item(sheet, INK_PLAIN, " ",
                       arena_format(&arena, "The report 'blocked' lists %zu more.", left_out));
}

void blocked_append(struct table *table, const struct deadlocks *deadlocks) {
    if (!table->for_people) {
        if (deadlocks->cycle_count)
            table_warn(table, "the run ended in a deadlock, which the report 'blocked' shows");
        return;
    }
    CLEANUP(sheet_deinit) struct sheet sheet = {&table->style};
    blocked_describe(&sheet, deadlocks);
    buffer_append_text(&table->appendix, buffer_text(&sheet.text));
}

static const struct column columns[] = {
    {"Wait Time", COLUMN_TIME, COLUMN_BARE},
    {"Deadlock", COLUMN_INTEGER, COLUMN_SPARSE},
    {"Thread", COLUMN_TEXT},
    {"TID", COLUMN_INTEGER},
    {"PID", COLUMN_INTEGER, COLUMN_DETAIL},
    {"Sync Object", COLUMN_TEXT},
    {"Kind", COLUMN_TEXT, COLUMN_OPTIONAL},
    {"Role", COLUMN_TEXT, COLUMN_DETAIL},
    {"Function", COLUMN_FUNCTION},
    {"Source Location", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_SPARSE},
    {"Holder", COLUMN_FUNCTION, COLUMN_DETAIL},
    {"Holder Location", COLUMN_TEXT, COLUMN_DETAIL},
    {"Holder TID", COLUMN_INTEGER, COLUMN_OPTIONAL | COLUMN_SPARSE},
    {"Holds", COLUMN_TEXT, COLUMN_SPARSE},
};

struct blocked_row {
    union cell cells[COUNT_OF(columns)];
};

static struct blocked_row make_row(struct arena *arena, const struct deadlocks *deadlocks,
                                   const struct blocked_thread *blocked) {
    const struct result *result = deadlocks->result;
    const struct result_thread *thread = &result->threads.items[blocked->thread];
    const struct result_object *object = &result->objects.items[blocked->object];
    struct held_object held = {0};
    if (blocked->holder)
        held = deadlocks->held.items[blocked->holder - 1];
    return (struct blocked_row){{
        cell_number(blocked->wait_ns),
        cell_nonzero(blocked->cycle),
        cell_text(thread->name),
        cell_nonzero(thread->tid),
        cell_nonzero(result->processes.items[thread->process].pid),
        cell_text(object->name),
        cell_text(object->kind),
        cell_text(waits_role_name(object)),
        cell_text(waits_function(result, blocked->site)),
        cell_text(waits_location(arena, result, blocked->site)),
        cell_text(waits_function(result, held.site)),
        cell_text(waits_location(arena, result, held.site)),
        cell_nonzero(result->threads.items[held.thread].tid),
        cell_text(deadlocks_list_held(arena, deadlocks, blocked)),
    }};
}

static union cell read_cell(const void *rows, size_t row, size_t column) {
    return ((const struct blocked_row *)rows)[row].cells[column];
}

struct error *blocked_report(struct profile *profile, const struct report_request *request,
                             struct table *table) {
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(table, columns[i]);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, columns[0].title));
    CLEANUP(deadlocks_deinit) struct deadlocks deadlocks = {0};
    TRY(deadlocks_init(&deadlocks, profile));
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_FREE struct blocked_row *rows = memory_allocate(deadlocks.threads.count, sizeof *rows);
    size_t count = 0;
    VECTOR_FOR_EACH (thread, &deadlocks.threads)
        if (thread->selected)
            rows[count++] = make_row(&arena, &deadlocks, thread);
    table_begin(table, 0);
    size_t rest =
        row_source_add(&(struct row_source){rows, count, read_cell}, table,
                       request->sort_column ? &sorting : NULL, report_limit(request, USUAL_ROWS));
    report_note_more_rows(table, rest);
    if (!deadlocks.threads.count)
        report_warn_of_no_waits(table, profile->result, "no thread was waiting when the run ended");
    else if (!count)
        table_warn(table, "no blocked threads match the filters");
    if (deadlocks.cycle_count)
        table_note(table, "Threads with the same number under Deadlock wait for each other.");
    report_warn_if_partial(table, profile);
    return NULL;
}
