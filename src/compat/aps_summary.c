/* The snapshot's page, with a line "Label: value" for each metric. */
#include "analysis/snapshot.h"
#include "base/text.h"
#include "compat/aps_tables.h"
#include "report/table.h"

#define LABEL_WIDTH 28

/* The other metrics keep Sonde's titles. */
static const char *const labels[SNAPSHOT_METRIC_COUNT] = {
    [SNAPSHOT_ELAPSED] = "Elapsed Time",
    [SNAPSHOT_CPU_UTILIZATION] = "CPU Utilization",
    [SNAPSHOT_MPI_TIME] = "MPI Time",
    [SNAPSHOT_MPI_IMBALANCE] = "MPI Imbalance",
    [SNAPSHOT_OPENMP_SERIAL] = "Serial Time",
    [SNAPSHOT_OPENMP_IMBALANCE] = "OpenMP Imbalance",
    [SNAPSHOT_IO_TIME] = "Disk I/O Bound",
    [SNAPSHOT_IPC] = "IPC Rate",
    [SNAPSHOT_MEMORY_STALLS] = "Memory Stalls",
    [SNAPSHOT_PROCESS_FOOTPRINT] = "Memory Footprint per rank",
    [SNAPSHOT_HOST_FOOTPRINT] = "Memory Footprint per node",
};

static const struct {
    const char *symbol;
    double scale;
} units[] = {[SNAPSHOT_IN_SECONDS] = {"s", 1},
             [SNAPSHOT_AS_FRACTION] = {"%", 100},
             [SNAPSHOT_AS_RATIO] = {"", 1},
             [SNAPSHOT_IN_BYTES] = {"MB", 1.0 / (1 << 20)}};

struct line {
    const char *label, *value, *unit, *remark;
};

static void write_printable(FILE *out, const char *before, const char *text) {
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_append_printable(&printable, text);
    fprintf(out, "%s%s\n", before, buffer_text(&printable));
}

static void write_line(const struct aps_request *request, struct table *csv, struct line line) {
    if (request->as_csv) {
        const union cell cells[] = {cell_text(line.label), cell_text(line.value),
                                    cell_text(line.unit), cell_text(line.remark)};
        table_add(csv, &(struct row){.cells = cells});
        return;
    }
    AUTO_FREE char *label = memory_format("%s:", line.label);
    AUTO_FREE char *text = memory_format("%-*s%10s", LABEL_WIDTH, label, line.value);
    AUTO_FREE char *rest = *line.remark ? memory_format(" %-2s  %s", line.unit, line.remark)
                                        : memory_format("%s%s", *line.unit ? " " : "", line.unit);
    write_printable(request->out, text, rest);
}

static void write_metric(const struct aps_request *request, struct table *csv,
                         const struct snapshot_metric *metric, size_t id) {
    const struct snapshot_metric_kind *kind = &snapshot_metric_kinds[id];
    AUTO_FREE char *value = memory_format("%.2f", metric->value * units[kind->unit].scale);
    AUTO_FREE char *remark =
        memory_format("%s%s", metric->is_available && metric->is_estimate ? "estimate: " : "",
                      metric->detail ? metric->detail : "");
    write_line(request, csv,
               (struct line){labels[id] ? labels[id] : kind->title,
                             metric->is_available ? value : "N/A",
                             metric->is_available ? units[kind->unit].symbol : "", remark});
}

static void write_findings(FILE *out, const struct snapshot_page *page) {
    CLEANUP(advice_deinit) struct advice advice = {0};
    snapshot_advise(page, &advice);
    VECTOR_FOR_EACH (item, &advice.items) {
        AUTO_FREE char *text = memory_format("%s: %s.", item->finding, item->evidence);
        write_printable(out, "\n| ", text);
        write_printable(out, "|   ", item->next);
    }
    if (!page->is_judged)
        fputs("\n| The run is too short to judge.\n", out);
    VECTOR_FOR_EACH (note, &page->notes)
        write_printable(out, "\n| ", *note);
}

struct error *aps_write_summary(const struct aps_request *request) {
    const struct result *result = request->profile->result;
    if (!snapshot_applies(result))
        return error_failure("%s is a result of %s, not a snapshot; see `sonde report summary -r "
                             "%s`, or collect with aps",
                             result->directory, result_fact(result, FACT_ANALYSIS),
                             result->directory);
    CLEANUP(overview_deinit) struct overview overview = {0};
    TRY(overview_init(&overview, request->profile));
    CLEANUP(snapshot_deinit) struct snapshot_page page = {0};
    TRY(snapshot_init(&page, &overview, request->profile));

    CLEANUP(table_deinit) struct table csv = {0};
    if (request->as_csv) {
        TRY(table_init(&csv, &(struct report_request){.format = REPORT_CSV}, request->out));
        const char *const titles[] = {"Metric", "Value", "Unit", "Remark"};
        for (size_t i = 0; i < COUNT_OF(titles); i++)
            table_add_column(&csv, (struct column){titles[i], COLUMN_TEXT});
        table_begin(&csv, 0);
    }
    write_line(request, &csv,
               (struct line){"Application", result_fact(result, FACT_COMMAND), "", ""});
    AUTO_FREE char *ranks = memory_format("%zu", MAX(result->ranks.count, 2) - 1);
    write_line(request, &csv, (struct line){"Number of ranks", ranks, "", ""});
    for (size_t id = 0; id < SNAPSHOT_METRIC_COUNT; id++)
        if (page.metrics[id].applies)
            write_metric(request, &csv, &page.metrics[id], id);
    if (!request->as_csv)
        write_findings(request->out, &page);
    return NULL;
}
