#include "compat/vtune_summary.h"

#include "analysis/quality.h"
#include "base/notice.h"
#include "compat/compat.h"
#include "compat/vtune_grid.h"

#include <string.h>

#define TOP_HOTSPOTS 5
#define LEVEL_INDENT 4

/* Text is written at once, and CSV gathers in the grid. */
struct page {
    FILE *out;
    bool is_csv;
    struct vtune_grid grid;
};

static void page_deinit(struct page *page) {
    vtune_grid_deinit(&page->grid);
}

static void add_metric(struct page *page, unsigned level, const char *name, enum column_type type,
                       union cell value) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    vtune_grid_format(&text, &(struct column){name, type}, value, page->is_csv);
    if (page->is_csv)
        vtune_grid_add_row(
            &page->grid,
            (union cell[]){cell_number(level), cell_text(name), cell_text(buffer_text(&text))}, 0);
    else
        fprintf(page->out, "%*s%s%s%s\n", (int)level * LEVEL_INDENT, "", name,
                text.size ? ": " : "", buffer_text(&text));
}

static void add_time(struct page *page, unsigned level, const char *name, uint64_t time_ns) {
    add_metric(page, level, name, COLUMN_TIME, cell_number(time_ns));
}

static void add_text(struct page *page, unsigned level, const char *name, const char *text) {
    add_metric(page, level, name, COLUMN_TEXT, cell_text(text));
}

static void add_fact(struct page *page, unsigned level, const char *name,
                     const struct result *result, const char *fact) {
    if (*result_fact(result, fact))
        add_text(page, level, name, result_fact(result, fact));
}

static void add_times(struct page *page, const struct overview *overview) {
    const struct threading *threading = &overview->threading;
    uint64_t spin_ns = MIN(threading->waits.sum.spin_ns, overview->selected_ns);
    add_time(page, 0, "Elapsed Time", overview->elapsed_ns);
    add_time(page, 1, "CPU Time", overview->selected_ns);
    add_time(page, 2, "Effective Time", overview->selected_ns - spin_ns);
    add_time(page, 2, "Spin Time", spin_ns);
    add_time(page, 2, "Overhead Time", 0);
    if (threading->has_waits)
        add_time(page, 1, "Wait Time", threading->waits.sum.wait_ns);
    add_metric(page, 1, "Total Thread Count", COLUMN_INTEGER, cell_number(overview->threads));
    add_time(page, 1, "Paused Time", overview->paused_ns);
}

static void add_hotspot(struct vtune_grid *grid, const char *name, const char *module,
                        uint64_t time_ns) {
    union cell cells[] = {cell_text(name), cell_text(*module ? module : "[Unknown]"),
                          cell_number(time_ns), cell_number(time_ns)};
    vtune_grid_add_row(grid, cells, 0);
}

static void write_hotspots(const struct overview *overview, size_t limit, FILE *out) {
    CLEANUP(vtune_grid_deinit) struct vtune_grid grid = {.whole_ns = overview->selected_ns};
    vtune_grid_add_column(&grid, (struct column){"Function"}, false);
    vtune_grid_add_column(&grid, (struct column){"Module"}, false);
    vtune_grid_add_column(&grid, (struct column){"CPU Time", COLUMN_TIME}, false);
    vtune_grid_add_column(&grid, (struct column){"% of CPU Time(%)", COLUMN_TIME}, true);
    uint64_t rest_ns = overview->selected_ns;
    for (size_t i = 0; i < MIN(limit, overview->functions.count); i++) {
        const struct overview_function *entry = &overview->functions.items[i];
        add_hotspot(&grid, entry->function->name,
                    overview->result->modules.items[entry->function->module].name, entry->self_ns);
        rest_ns -= entry->self_ns;
    }
    if (overview->functions.count > limit)
        add_hotspot(&grid, "[Others]", "N/A", rest_ns);
    fputs("\nTop Hotspots\n", out);
    vtune_grid_write(&grid, NULL, out);
}

static void add_platform(struct page *page, const struct result *result) {
    add_text(page, 0, "Collection and Platform Info", "");
    add_fact(page, 1, "Application Command Line", result, FACT_COMMAND);
    add_fact(page, 1, "Operating System", result, FACT_KERNEL);
    add_fact(page, 1, "Computer Name", result, FACT_HOST);
    AUTO_FREE char *collector = memory_format("Sonde %s", result_fact(result, FACT_SAMPLER));
    add_text(page, 1, "Collector Type", collector);
    add_text(page, 1, "CPU", "");
    add_fact(page, 2, "Name", result, FACT_CPU_MODEL);
    add_fact(page, 2, "Logical CPU Count", result, FACT_CPU_COUNT);
}

static void tell_doubts(const struct overview *overview) {
    CLEANUP(quality_deinit) struct quality quality = {0};
    quality_init(&quality, overview);
    VECTOR_FOR_EACH (check, &quality.checks)
        if (!check->passed)
            notice("warning: %s", check->text);
    compat_warn(overview->result);
    if (!overview->threading.has_waits && overview->threads > 1)
        notice("spinning counts as Effective Time here; -collect threading tells them apart");
}

/* The findings of the other analyses have no place in that layout. */
static bool has_more(const struct result *result) {
    const char *analysis = result_fact(result, FACT_ANALYSIS);
    return !strstr(analysis, "hotspots") || *measure_name(result, MEASURE_EVENT);
}

struct error *vtune_summary_write(const struct result *result, const struct report_request *request,
                                  const char *delimiter, FILE *out) {
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, result, &request->selection));
    CLEANUP(overview_deinit) struct overview overview = {0};
    TRY(overview_init(&overview, &profile));
    tell_doubts(&overview);

    CLEANUP(page_deinit) struct page page = {out, delimiter != NULL};
    vtune_grid_add_column(&page.grid, (struct column){"Hierarchy Level", COLUMN_INTEGER}, false);
    vtune_grid_add_column(&page.grid, (struct column){"Metric Name"}, false);
    vtune_grid_add_column(&page.grid, (struct column){"Metric Value"}, false);
    add_times(&page, &overview);
    if (!page.is_csv)
        write_hotspots(&overview, request->limit ? request->limit : TOP_HOTSPOTS, out);
    add_platform(&page, result);
    if (page.is_csv)
        vtune_grid_write(&page.grid, delimiter, out);
    if (page.is_csv || !has_more(result))
        return NULL;
    fputs("\nSonde's own summary\n\n", out);
    return report_run(result,
                      &(struct report_request){.selection = request->selection,
                                               .style = report_style_detect(out)},
                      out);
}
