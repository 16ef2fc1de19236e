/* The report `mpi-waits`. */
#include "analysis/mpi_waits.h"

#include "analysis/waits.h"
#include "base/clock.h"
#include "report/definitions.h"
#include "report/sorting.h"

#include <string.h>

#define USUAL_ROWS 30

static const struct column columns[] = {
    {"Pattern", COLUMN_TEXT, COLUMN_VITAL, MATCH_NAME},
    {"Rank", COLUMN_INTEGER, 0, MATCH_NAME},
    {"Function", COLUMN_FUNCTION, 0, MATCH_NAME},
    {"Culprit Rank", COLUMN_INTEGER, 0, MATCH_NAME},
    {"Culprit Function", COLUMN_FUNCTION, 0, MATCH_NAME},
    {"Wait Time", COLUMN_TIME, COLUMN_BAR, MATCH_AMOUNT},
    {"Wait Count", COLUMN_INTEGER, COLUMN_OPTIONAL, MATCH_AMOUNT},
    {"MPI Function", COLUMN_TEXT, COLUMN_OPTIONAL, MATCH_NAME},
    {"Source Location", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_SPARSE, MATCH_PLACE},
};

struct wait_table {
    const struct result *result;
    struct mpi_waits waits;
    struct arena arena;
    const char **locations; /* by site; each is made when it is first read */
};

struct wait_row {
    union cell cells[COUNT_OF(columns)];
};

static void wait_table_deinit(struct wait_table *report) {
    mpi_waits_deinit(&report->waits);
    arena_deinit(&report->arena);
    free((void *)report->locations);
}

static struct wait_row make_row(struct wait_table *report, const struct mpi_wait_group *group) {
    const struct result *result = report->result;
    if (!report->locations[group->site])
        report->locations[group->site] = waits_location(&report->arena, result, group->site);
    return (struct wait_row){{
        cell_text(mpi_pattern_name(group->pattern)),
        cell_number(group->rank),
        cell_text(waits_function(result, group->site)),
        cell_number(group->culprit_rank),
        cell_text(result->functions.items[group->culprit_function].name),
        cell_number(group->wait_ns),
        cell_number(group->count),
        cell_text(result->objects.items[group->call].name),
        cell_text(report->locations[group->site]),
    }};
}

static void add_rows(struct wait_table *report, struct table *table, const struct sorting *sorting,
                     size_t limit) {
    const struct mpi_wait_group *groups = report->waits.groups.items;
    size_t count = report->waits.groups.count;
    AUTO_FREE union cell *keys = memory_allocate(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = make_row(report, &groups[i]).cells[sorting->index];
    AUTO_FREE uint32_t *order = sorting_order(sorting, keys, count);
    uint64_t hidden_ns = report->waits.wait_ns;
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct mpi_wait_group *group = &groups[order[i]];
        const struct result_site *site = &report->result->sites.items[group->site];
        struct wait_row row = make_row(report, group);
        hidden_ns -= group->wait_ns;
        if (!table_add(table, &(struct row){.cells = row.cells, .place = report_place_of(site)}))
            return;
    }
    if (count > limit)
        table_note(table, "%zu more row%s with %.3f s; --limit N shows more.", count - limit,
                   report_plural(count - limit), (double)hidden_ns / NS_PER_S);
}

static void add_notes(struct table *table, const struct profile *profile,
                      const struct mpi_waits *waits) {
    CLEANUP(buffer_deinit) struct buffer sums = {0};
    for (enum mpi_pattern pattern = 0; pattern < MPI_PATTERN_COUNT; pattern++)
        if (waits->pattern_ns[pattern])
            buffer_format(&sums, "%s%s %.3f s", sums.size ? ", " : "", mpi_pattern_name(pattern),
                          (double)waits->pattern_ns[pattern] / NS_PER_S);
    if (sums.size)
        table_note(table, "In all: %s.", buffer_text(&sums));
    else if (!mpi_waits_apply(profile->result))
        report_warn_of_none(table, profile->result, "traced MPI calls", "trace");
    else
        table_warn(table, selection_is_partial(profile->selection) ? "no waits match the filters"
                                                                   : "no rank waited for another");
    AUTO_FREE char *caveat = trace_match_caveat(&waits->counts);
    if (caveat) /* a warning gets its own full stop */
        table_warn(table, "some waits may be missing or wrong. %.*s", (int)strlen(caveat) - 1,
                   caveat);
}

struct error *mpi_waits_report(struct profile *profile, const struct report_request *request,
                               struct table *table) {
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(table, columns[i]);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Wait Time"));
    CLEANUP(wait_table_deinit)
    struct wait_table report = {
        profile->result, .locations = (const char **)memory_allocate(profile->result->sites.count,
                                                                     sizeof(const char *))};
    TRY(mpi_waits_init(&report.waits, profile));
    table_begin(table, report.waits.wait_ns);
    add_rows(&report, table, &sorting, report_limit(request, USUAL_ROWS));
    add_notes(table, profile, &report.waits);
    report_warn_if_partial(table, profile);
    return NULL;
}
