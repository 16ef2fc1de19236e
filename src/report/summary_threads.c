/* What the summary for people says of threads. */
#include "base/clock.h"
#include "report/blocked.h"
#include "report/definitions.h"
#include "report/summary.h"

#include <inttypes.h>

#define LISTED_REGIONS 5
#define HISTOGRAM_ROW_LIMIT 12
#define NEGLIGIBLE_PART 200 /* of all wait time that is not idle */

static double percent(uint64_t part_ns, uint64_t whole_ns) {
    return 100 * (double)part_ns / (double)MAX(whole_ns, 1);
}

void summary_add_wait_facts(struct sheet *sheet, const struct overview *overview) {
    const struct wait_group *sum = &overview->threading.waits.sum;
    if (!overview->threading.has_waits)
        return;
    CLEANUP(buffer_deinit) struct buffer idle = {0};
    if (sum->tier_ns[WAIT_TIER_IDLE])
        buffer_format(&idle, ", %.3f s by idle workers", clock_to_s(sum->tier_ns[WAIT_TIER_IDLE]));
    sheet_add_fact(sheet, "Wait time", "%.3f s in %" PRIu64 " wait%s (%.3f s for locks%s)",
                   clock_to_s(sum->wait_ns), sum->count, report_plural(sum->count),
                   clock_to_s(sum->tier_ns[WAIT_TIER_CONTENTION]), buffer_text(&idle));
    if (sum->spin_ns >= NS_PER_MS / 2)
        sheet_add_fact(sheet, "Spin time", "%.3f s (%.1f%% of the CPU time)",
                       clock_to_s(sum->spin_ns), percent(sum->spin_ns, overview->selected_ns));
}

static void write_waits(const struct summary *summary, struct sheet *sheet, FILE *out) {
    static const size_t listed[WAIT_TIER_COUNT] = {5, 3, 0};
    const struct waits *waits = &summary->overview.threading.waits;
    const struct result *result = summary->overview.result;
    uint64_t active_ns = waits->sum.wait_ns - waits->sum.tier_ns[WAIT_TIER_IDLE];
    if (!active_ns)
        return;
    sheet_add_heading(sheet, waits->sum.tier_ns[WAIT_TIER_CONTENTION]
                                 ? "Longest waits, with contention first"
                                 : "Longest waits");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    table_add_column(&table, (struct column){"Wait Time", COLUMN_TIME, COLUMN_BAR});
    table_add_column(&table, (struct column){"Sync Object", COLUMN_TEXT});
    table_add_column(&table, (struct column){"Kind", COLUMN_TEXT, COLUMN_OPTIONAL});
    table_add_column(&table, (struct column){"Function", COLUMN_FUNCTION});
    table_add_column(&table, (struct column){"Holder", COLUMN_FUNCTION, COLUMN_SPARSE});
    table_begin(&table, waits->sum.wait_ns);
    size_t rows[WAIT_TIER_COUNT] = {0};
    VECTOR_FOR_EACH (group, &waits->groups) {
        if (rows[group->tier]++ >= listed[group->tier] ||
            (table.row_count && group->wait_ns < active_ns / NEGLIGIBLE_PART))
            continue;
        const struct result_object *object =
            &result->objects.items[group->subject.columns[SAMPLE_OBJECT]];
        union cell cells[] = {cell_number(group->wait_ns), cell_text(object->name),
                              cell_text(object->kind),
                              cell_text(waits_function(result, group->site)),
                              cell_text(waits_function(result, group->holder_site))};
        table_add(&table, &(struct row){.cells = cells});
    }
}

/* Beyond a few cores, a row covers a range of counts; 0 and 1 keep their own. */
static void write_histogram(const struct concurrency *concurrency, const struct report_style *style,
                            FILE *out) {
    CLEANUP(table_deinit) struct table table = summary_table(style, out);
    table_add_column(&table, (struct column){"Elapsed", COLUMN_TIME, COLUMN_BAR});
    table_add_column(&table, (struct column){"Threads at Work", COLUMN_TEXT});
    table_begin(&table, concurrency->elapsed_ns);
    size_t count = concurrency->histogram_ns.count;
    size_t step = (count + HISTOGRAM_ROW_LIMIT - 1) / HISTOGRAM_ROW_LIMIT;
    for (size_t first = 0, end; first < count; first = end) {
        end = first < 2 ? first + 1 : MIN(first + step, count);
        uint64_t time_ns = 0;
        for (size_t working = first; working < end; working++)
            time_ns += concurrency->histogram_ns.items[working];
        AUTO_FREE char *label = end - first > 1 ? memory_format("%zu to %zu", first, end - 1)
                                                : memory_format("%zu", first);
        union cell cells[] = {cell_number(time_ns), cell_text(label)};
        table_add(&table, &(struct row){.cells = cells});
    }
}

static void write_concurrency(const struct concurrency *concurrency, struct sheet *sheet,
                              FILE *out) {
    uint64_t elapsed_ns = concurrency->elapsed_ns;
    if (!elapsed_ns)
        return;
    sheet_add_heading(sheet, concurrency->estimated ? "Concurrency (estimated, without perf)"
                                                    : "Concurrency");
    sheet_add_fact(sheet, "Cores", "%.2f of %u at work on average (%.1f%% utilization)",
                   concurrency->average, concurrency->cpu_count, 100 * concurrency->utilization);
    sheet_add_fact(sheet, "Serial", "%.3f s (%.1f%%) with work for only one thread",
                   clock_to_s(concurrency->serial_ns), percent(concurrency->serial_ns, elapsed_ns));
    if (concurrency->oversubscribed_ns >= NS_PER_MS / 2)
        sheet_add_fact(sheet, "Crowded", "%.3f s (%.1f%%) oversubscribed, with up to %u threads",
                       clock_to_s(concurrency->oversubscribed_ns),
                       percent(concurrency->oversubscribed_ns, elapsed_ns),
                       concurrency->most_threads);
    if (concurrency->state_ns[STATE_PREEMPTED] >= NS_PER_MS / 2)
        sheet_add_fact(sheet, "Preempted", "%.3f s of threads that were ready and had no core",
                       clock_to_s(concurrency->state_ns[STATE_PREEMPTED]));
    buffer_append_text(&sheet->text, "\n");
    sheet_flush(sheet, out);
    write_histogram(concurrency, sheet->style, out);
}

static void write_openmp(const struct openmp *openmp, struct sheet *sheet, FILE *out) {
    if (!openmp->regions.count)
        return;
    sheet_add_heading(sheet, "OpenMP");
    sheet_add_fact(sheet, "Serial", "%.3f s (%.1f%%) outside all regions",
                   clock_to_s(openmp->serial_ns), percent(openmp->serial_ns, openmp->recorded_ns));
    sheet_add_fact(sheet, "Imbalance", "%.3f s of threads at barriers, beside %.3f s for locks",
                   clock_to_s(openmp->total.imbalance_ns), clock_to_s(openmp->total.lock_wait_ns));
    sheet_add_fact(sheet, "Gain", "up to %.3f s (%.1f%%) of the elapsed time, without those waits",
                   clock_to_s(openmp->gain_ns), percent(openmp->gain_ns, openmp->recorded_ns));
    buffer_append_text(&sheet->text, "\n");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    table_add_column(&table, (struct column){"Elapsed Time", COLUMN_TIME, COLUMN_BAR});
    table_add_column(&table, (struct column){"Imbalance", COLUMN_TIME, COLUMN_BARE});
    table_add_column(&table, (struct column){"Potential Gain", COLUMN_TIME, COLUMN_BARE});
    table_add_column(&table, (struct column){"Instances", COLUMN_INTEGER, COLUMN_OPTIONAL});
    table_add_column(&table, (struct column){"Region", COLUMN_PATH});
    table_begin(&table, openmp->recorded_ns * openmp->processes);
    for (size_t i = 0; i < MIN(openmp->regions.count, LISTED_REGIONS); i++) {
        const struct openmp_region *region = &openmp->regions.items[i];
        union cell cells[] = {cell_number(region->costs.elapsed_ns),
                              cell_number(region->costs.imbalance_ns),
                              cell_number(region->costs.gain_ns),
                              cell_number(region->costs.instances), cell_text(region->name)};
        table_add(&table, &(struct row){.cells = cells});
    }
    if (openmp->regions.count > LISTED_REGIONS)
        table_remark(&table, 0, "and %zu more", openmp->regions.count - LISTED_REGIONS);
}

void summary_write_threads(const struct summary *summary, struct sheet *sheet, FILE *out) {
    const struct threading *threading = &summary->overview.threading;
    write_waits(summary, sheet, out);
    blocked_describe(sheet, &threading->deadlocks);
    write_concurrency(&threading->concurrency, sheet, out);
    write_openmp(&threading->openmp, sheet, out);
}
