/* What the summary for people says of MPI. */
#include "analysis/mpi_functions.h"
#include "analysis/mpi_ranks.h"
#include "base/clock.h"
#include "base/text.h"
#include "report/definitions.h"
#include "report/mpi_pending.h"
#include "report/summary.h"

#include <inttypes.h>

#define LISTED_ROWS 5

static double percent(uint64_t part, uint64_t whole) {
    return 100 * (double)part / (double)MAX(whole, 1);
}

static void add_facts(struct sheet *sheet, const struct overview *overview) {
    const struct mpi_overview *mpi = &overview->mpi;
    const struct mpi_rank *sum = &mpi->ranks.sum;
    const struct mpi_spread *inside = &mpi->ranks.inside, *outside = &mpi->ranks.outside;
    sheet_add_fact(sheet, "In MPI", "%.3f s (%.1f%% of the ranks' time), of which %.3f s is setup",
                   clock_to_s(sum->calls.time_ns), percent(sum->calls.time_ns, sum->elapsed_ns),
                   clock_to_s(sum->kind_ns[MPI_IS_SETUP]));
    if (mpi->ranks.ranks.count > 1) {
        sheet_add_fact(sheet, "Per rank", "from %.3f s (rank %u) to %.3f s (rank %u), mean %.3f s",
                       clock_to_s(inside->least_ns), inside->least_rank,
                       clock_to_s(inside->most_ns), inside->most_rank, clock_to_s(inside->mean_ns));
        sheet_add_fact(sheet, "Imbalance", "rank %u is %.3f s (%.1f%%) above the mean outside MPI",
                       outside->most_rank, clock_to_s(mpi_overview_imbalance_ns(mpi)),
                       percent(mpi_overview_imbalance_ns(mpi), outside->mean_ns));
    }
    if (mpi->pairs.sum.count)
        sheet_add_fact(sheet, "Messages", "%" PRIu64 " with %s, between %zu pair%s of ranks",
                       mpi->pairs.sum.count, text_of_bytes(mpi->pairs.sum.bytes).text,
                       mpi->pairs.pairs.count, report_plural(mpi->pairs.pairs.count));
    if (mpi->has_waits)
        sheet_add_fact(sheet, "Waiting", "%.3f s (%.1f%% of the time in MPI) for other ranks",
                       clock_to_s(mpi->waits.wait_ns),
                       percent(mpi->waits.wait_ns, sum->calls.time_ns));
    else if (mpi->has_trace)
        sheet_add_fact(sheet, "Waiting",
                       "not sought, as the trace has %" PRIu64 " events; see the report mpi-waits",
                       result_number(overview->result, FACT_TRACE_EVENTS));
}

static void write_functions(const struct mpi_functions *totals, const struct report_style *style,
                            FILE *out) {
    CLEANUP(table_deinit) struct table table = summary_table(style, out);
    table_add_column(&table, (struct column){"MPI Time", COLUMN_TIME, COLUMN_BAR});
    table_add_column(&table, (struct column){"Function", COLUMN_TEXT});
    table_add_column(&table, (struct column){"Calls", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Bytes", COLUMN_INTEGER, COLUMN_IN_BYTES});
    table_begin(&table, totals->sum.time_ns);
    for (size_t i = 0; i < MIN(totals->functions.count, LISTED_ROWS); i++) {
        const struct mpi_function *function = &totals->functions.items[i];
        union cell cells[] = {cell_number(function->calls.time_ns), cell_text(function->name),
                              cell_number(function->calls.count),
                              cell_nonzero(function->calls.bytes)};
        table_add(&table, &(struct row){.cells = cells});
    }
    if (totals->functions.count > LISTED_ROWS)
        table_remark(&table, 0, "and %zu more", totals->functions.count - LISTED_ROWS);
}

static void write_waits(const struct overview *overview, const struct report_style *style,
                        FILE *out) {
    const struct result *result = overview->result;
    const struct mpi_waits *waits = &overview->mpi.waits;
    CLEANUP(table_deinit) struct table table = summary_table(style, out);
    table_add_column(&table, (struct column){"Wait Time", COLUMN_TIME, COLUMN_BAR});
    table_add_column(&table, (struct column){"Pattern", COLUMN_TEXT, COLUMN_VITAL});
    table_add_column(&table, (struct column){"Rank", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Function", COLUMN_FUNCTION});
    table_add_column(&table, (struct column){"Culprit Rank", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Culprit Function", COLUMN_FUNCTION,
                                             COLUMN_SPARSE | COLUMN_OPTIONAL});
    table_begin(&table, waits->wait_ns);
    for (size_t i = 0; i < MIN(waits->groups.count, LISTED_ROWS); i++) {
        const struct mpi_wait_group *group = &waits->groups.items[i];
        union cell cells[] = {cell_number(group->wait_ns),
                              cell_text(mpi_pattern_name(group->pattern)),
                              cell_number(group->rank),
                              cell_text(waits_function(result, group->site)),
                              cell_number(group->culprit_rank),
                              cell_text(result->functions.items[group->culprit_function].name)};
        table_add(&table, &(struct row){.cells = cells});
    }
    if (waits->groups.count > LISTED_ROWS)
        table_remark(&table, 0, "and %zu more", waits->groups.count - LISTED_ROWS);
    AUTO_FREE char *caveat = trace_match_caveat(&waits->counts);
    if (caveat)
        table_note(&table, "%s", caveat);
}

void summary_write_mpi(const struct summary *summary, struct sheet *sheet, FILE *out) {
    const struct overview *overview = &summary->overview;
    if (overview->mpi.functions.functions.count) {
        sheet_add_heading(sheet, "MPI");
        if (!summary->snapshot || summary->snapshot->is_detailed) {
            add_facts(sheet, overview);
            buffer_append_text(&sheet->text, "\n");
        }
        sheet_flush(sheet, out);
        write_functions(&overview->mpi.functions, sheet->style, out);
    }
    if (overview->mpi.waits.groups.count) {
        fputs("\n", out);
        write_waits(overview, sheet->style, out);
    }
    mpi_pending_describe(sheet, overview->result, &overview->mpi.pending);
}
