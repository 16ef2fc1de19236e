/* The summary for people: what `collect` prints when the program ends. */
#include "base/clock.h"
#include "base/text.h"
#include "report/definitions.h"
#include "report/sheet.h"
#include "report/shorten.h"
#include "report/summary.h"
#include "report/summary_job.h"

#include <inttypes.h>
#include <string.h>

#define LISTED_MARK_LIMIT 10
#define LOG_WIDTH 120 /* of the tables, where there is no terminal to fit */

static void add_program(struct sheet *sheet, const struct result *result) {
    CLEANUP(buffer_deinit) struct buffer command = {0};
    size_t width = sheet->style->width ? 2 * (sheet->style->width - SHEET_LABEL_WIDTH) : SIZE_MAX;
    shorten_append(&command, sheet_printable(sheet, result_fact(result, FACT_COMMAND)), COLUMN_TEXT,
                   width, terminal_glyphs(sheet->style)->ellipsis);
    uint64_t status = result_number(result, FACT_EXIT_STATUS);
    if (status)
        buffer_format(&command, "  (exit status %" PRIu64 ")", status);
    sheet_add_fact(sheet, "Command", "%s", buffer_text(&command));
}

static void add_samplers(struct sheet *sheet, const struct overview *overview) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_format(&line, "%" PRIu64 ", by %s every %.3g ms of CPU time", overview->samples,
                  overview->has_perf ? "perf" : "the timer",
                  (double)overview->interval_ns / NS_PER_MS);
    if (*result_fact(overview->result, FACT_PACED_BY))
        buffer_format(&line, ", counted in %s", result_fact(overview->result, FACT_PACED_BY));
    if (overview->has_perf && overview->tick_interval_ns)
        buffer_format(&line, ", and by the timer every %.3g ms for %sdeep stacks and short threads",
                      (double)overview->tick_interval_ns / NS_PER_MS,
                      overview->kernel ? "" : "kernel time, ");
    sheet_add_fact(sheet, "Samples", "%s", buffer_text(&line));
}

static void add_marks(struct sheet *sheet, const struct result *result) {
    size_t count = 0;
    for (size_t id = 1; id < result->marks.count; id++) {
        const struct result_mark *mark = &result->marks.items[id];
        if (result_mark_is_own_pause(mark) || ++count > LISTED_MARK_LIMIT)
            continue;
        sheet_add_fact(sheet, count == 1 ? "Marks" : "", "%.3f s %s%s%s",
                       (double)mark->time_ns / NS_PER_S, summary_mark_kind(mark),
                       *mark->label ? ": " : "", mark->label);
    }
    if (count > LISTED_MARK_LIMIT)
        sheet_add_fact(sheet, "", "and %zu more, which --format json lists",
                       count - LISTED_MARK_LIMIT);
}

static void add_runs(struct sheet *sheet, const struct result *result) {
    uint64_t tasks = result_number(result, FACT_TASK_RUNS),
             frames = result_number(result, FACT_FRAME_RUNS);
    if (tasks)
        sheet_add_fact(sheet, "Tasks", "%" PRIu64, tasks);
    if (frames)
        sheet_add_fact(sheet, "Frames", "%" PRIu64, frames);
}

static void add_threads(struct sheet *sheet, const struct overview *overview) {
    if (overview->processes > 1)
        sheet_add_fact(sheet, "Threads", "%zu in %zu processes", overview->threads,
                       overview->processes);
    else
        sheet_add_fact(sheet, "Threads", "%zu", overview->threads);
}

/* Only what the file tells. */
static void add_imported_facts(struct sheet *sheet, const struct overview *overview) {
    const struct result *result = overview->result;
    sheet_add_fact(sheet, "Imported", "%s, as %s", result_fact(result, FACT_IMPORTED_FILES),
                   result_fact(result, FACT_IMPORTED_FORMAT));
    if (*result_fact(result, FACT_COMMAND))
        add_program(sheet, result);
    if (overview->elapsed_ns)
        sheet_add_fact(sheet, "Elapsed", "%.3f s, from the first record to the last",
                       (double)overview->elapsed_ns / NS_PER_S);
    sheet_add_fact(sheet, "CPU time", "%.3f s, the sum of the samples",
                   (double)overview->cpu_ns / NS_PER_S);
    if (!overview->has_timeline)
        return;
    add_threads(sheet, overview);
    sheet_add_fact(sheet, "Samples", "%" PRIu64 " of %s", overview->samples,
                   result_fact(result, FACT_IMPORTED_EVENT));
}

static void add_facts(struct sheet *sheet, const struct overview *overview) {
    sheet_add_fact(sheet, "Result", "%s", overview->result->directory);
    if (overview->is_imported) {
        add_imported_facts(sheet, overview);
        return;
    }
    add_program(sheet, overview->result);
    if (*result_fact(overview->result, FACT_ATTACHED_PID))
        sheet_add_fact(sheet, "Attached", "to process %s",
                       result_fact(overview->result, FACT_ATTACHED_PID));
    sheet_add_fact(sheet, "Elapsed", "%.3f s", (double)overview->elapsed_ns / NS_PER_S);
    if (overview->paused_ns)
        sheet_add_fact(sheet, "Paused", "%.3f s", (double)overview->paused_ns / NS_PER_S);
    sheet_add_fact(sheet, "CPU time", "%.3f s (%.3f s user, %.3f s system)",
                   (double)overview->cpu_ns / NS_PER_S,
                   (double)(overview->cpu_ns - overview->system_ns) / NS_PER_S,
                   (double)overview->system_ns / NS_PER_S);
    summary_add_wait_facts(sheet, overview);
    summary_add_job_facts(sheet, overview->result);
    add_threads(sheet, overview);
    if (overview->interval_ns)
        add_samplers(sheet, overview);
    if (overview->has_calls && !overview->counting_ns)
        sheet_add_fact(sheet, "Calls", "%" PRIu64, overview->calls);
    else if (overview->has_calls)
        sheet_add_fact(sheet, "Calls", "%" PRIu64 "; counting took %.3f s of the time below",
                       overview->calls, (double)overview->counting_ns / NS_PER_S);
    add_runs(sheet, overview->result);
    add_marks(sheet, overview->result);
}

struct table summary_table(const struct report_style *style, FILE *out) {
    struct table table = {&text_renderer, out, *style, .for_people = true};
    if (!table.style.width)
        table.style.width = LOG_WIDTH;
    return table;
}

static void write_hotspots(const struct summary *summary, const struct table *page) {
    const struct overview *overview = &summary->overview;
    CLEANUP(table_deinit)
    struct table table = summary_table(&page->style, page->out);
    table_add_column(&table, (struct column){"Function", COLUMN_FUNCTION});
    table_add_column(&table, (struct column){"Module", COLUMN_TEXT, COLUMN_OPTIONAL});
    table_add_column(&table, (struct column){TITLE_SELF, COLUMN_TIME, COLUMN_BAR});
    table_begin(&table, overview->selected_ns);
    uint64_t rest_ns = overview->selected_ns;
    for (size_t i = 0; i < summary->hotspot_count; i++) {
        const struct overview_function *entry = &overview->functions.items[i];
        union cell cells[] = {
            cell_text(entry->function->name),
            cell_text(overview->result->modules.items[entry->function->module].name),
            cell_number(entry->self_ns),
        };
        table_add(&table, &(struct row){.cells = cells});
        rest_ns -= entry->self_ns;
    }
    size_t rest = overview->functions.count - summary->hotspot_count;
    if (rest)
        table_remark(&table, 0, "and %zu more with %.1f%%", rest,
                     100 * overview_share(overview, rest_ns));
    if (!overview->selected_ns) {
        AUTO_FREE char *reason = profile_explain_emptiness(summary->profile);
        table_warn(&table, "%s", reason);
    } else if (selection_is_partial(summary->profile->selection)) {
        table_note(&table, "The table covers the %.3f s selected; the rest is about the whole run.",
                   (double)overview->selected_ns / NS_PER_S);
    }
}

static void add_findings(struct sheet *sheet, const struct summary *summary) {
    const struct glyphs *glyphs = terminal_glyphs(sheet->style);
    const struct result *result = summary->overview.result;
    sheet_add_heading(sheet, "Data quality");
    VECTOR_FOR_EACH (check, &summary->quality.checks)
        sheet_add_item(sheet, check->passed ? INK_GREEN : INK_YELLOW,
                       check->passed ? glyphs->good : glyphs->bad, check->text);
    for (size_t id = 1; id < result->notes.count; id++)
        sheet_add_item(sheet, INK_YELLOW, glyphs->bad, result->notes.items[id].text);

    if (summary->snapshot)
        return;
    if (summary->advice.items.count)
        sheet_add_heading(sheet, "Advice");
    VECTOR_FOR_EACH (item, &summary->advice.items) {
        bool is_command =
            text_starts_with(item->next, "sonde ") || text_starts_with(item->next, "mpirun ");
        AUTO_FREE char *text =
            memory_format("%s: %s.%s%s%s", item->finding, item->evidence, is_command ? "" : " ",
                          is_command ? "" : item->next, is_command ? "" : ".");
        sheet_add_item(sheet, INK_PLAIN, glyphs->bullet, text);
        if (is_command) {
            sheet_add_command(sheet, item->next);
            buffer_append_text(&sheet->text, "\n");
        }
    }
}

static void add_next_steps(struct sheet *sheet, const struct overview *overview) {
    const struct overview_function *hottest = overview_hottest(overview);
    const struct threading *threading = &overview->threading;
    bool has_code = hottest && !overview_is_generated(overview, hottest);
    bool has_source = hottest && overview->result->files.items[hottest->function->file].source;
    bool has_stacks = !result_number(overview->result, FACT_LACKS_STACKS);
    const struct {
        const char *name, *description;
        bool applies;
    } steps[] = {
        {"allocations", "who allocates, holds and never frees", overview->allocations.recorded},
        {"mpi-waits", "which rank waits for which, and why", overview->mpi.has_trace},
        {"mpi-functions", "the calls of MPI", overview->mpi.has_totals},
        {"mpi-ranks", "each rank's time in MPI and outside", overview->mpi.has_totals},
        {"messages", "who sends how much to whom", overview->mpi.pairs.sum.count},
        {"waits", "who waits, on what, and for whom", threading->waits.groups.count},
        {"timeline", "each thread's state in time", threading->concurrency.recorded},
        {"openmp", "the parallel regions", threading->openmp.regions.count},
        {"tasks", "the program's own tasks",
         hottest && result_number(overview->result, FACT_TASK_RUNS)},
        {"suitability", "the gains from threads, and the pragmas",
         dependences_exist(overview->result)},
        {"dependencies", "each loop's dependences and strides",
         dependences_exist(overview->result)},
        {"roofline", "each loop against this machine's limits", overview->roofline},
        {"tripcounts", "each loop's iterations, FLOP and bytes", overview->suitability},
        {"survey", "all loops, with reasons and remedies", hottest && overview->survey},
        {"hw-events", "the events of each function",
         *measure_name(overview->result, MEASURE_EVENT)},
        {"io", "all files, and who uses them", overview->io.groups.count},
        {"calls", "how often each function was called", overview->has_calls},
        {"data-objects", "all data, and the lines that touch it", overview->data.total_ns},
        {"hotspots", "all functions", hottest},
        {"top-down", "the call tree", hottest && has_stacks},
        {"callstacks", "who calls the hot functions", hottest && has_stacks},
        {"source", "the hottest function, line by line", has_code && has_source},
        {"assembly", "the hottest function's instructions", has_code && !has_source},
    };
    size_t longest = strlen("callstacks");
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        longest = MAX(longest, steps[i].applies ? strlen(steps[i].name) : 0);
    for (size_t i = 0, shown = 0; i < COUNT_OF(steps); i++) {
        if (!steps[i].applies)
            continue;
        if (!shown++)
            sheet_add_heading(sheet, "Next");
        AUTO_FREE char *command =
            memory_format("sonde report %s %s", steps[i].name, overview->result_option);
        AUTO_FREE char *comment = memory_format(
            "%*s# %s", (int)(longest + 2 - strlen(steps[i].name)), "", steps[i].description);
        sheet_add_command(sheet, command);
        if (!sheet->style->width ||
            SHEET_ITEM_INDENT + terminal_width(command) + strlen(comment) <= sheet->style->width)
            terminal_append(&sheet->text, sheet->style, INK_DIM, comment);
        buffer_append_text(&sheet->text, "\n");
    }
}

void summary_write_text(const struct summary *summary, struct table *table) {
    CLEANUP(sheet_deinit) struct sheet sheet = {&table->style};
    add_facts(&sheet, &summary->overview);
    summary_write_snapshot(summary, &sheet);
    buffer_append_text(&sheet.text, "\n");
    sheet_flush(&sheet, table->out);
    write_hotspots(summary, table);
    summary_write_survey(summary, &sheet, table->out);
    summary_write_loops(summary, &sheet, table->out);
    bool is_brief = summary->snapshot && !summary->snapshot->is_detailed;
    if (!is_brief || *result_fact(summary->overview.result, FACT_EVENT "0"))
        summary_write_events(summary, &sheet, table->out);
    summary_write_data_objects(summary, &sheet, table->out);
    if (!is_brief)
        summary_write_io(summary, &sheet, table->out);
    summary_write_allocations(summary, &sheet, table->out);
    summary_write_mpi(summary, &sheet, table->out);
    summary_write_threads(summary, &sheet, table->out);
    add_findings(&sheet, summary);
    if (!is_brief)
        add_next_steps(&sheet, &summary->overview);
    sheet_flush(&sheet, table->out);
}
