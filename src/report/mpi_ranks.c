/* The reports `mpi-ranks` and `messages`. */
#include "analysis/mpi_ranks.h"
#include "analysis/mpi_pairs.h"
#include "base/clock.h"
#include "base/text.h"
#include "report/mpi_table.h"

#include <inttypes.h>

static const struct column rank_columns[] = {
    {"Rank", COLUMN_INTEGER, 0, MATCH_NAME},
    {"Host", COLUMN_TEXT, COLUMN_OPTIONAL},
    {"MPI Time", COLUMN_TIME, COLUMN_BAR, MATCH_AMOUNT},
    {"Outside Time", COLUMN_TIME, 0, MATCH_AMOUNT},
    {"Elapsed Time", COLUMN_TIME, COLUMN_BARE, MATCH_AMOUNT},
    {"Calls", COLUMN_INTEGER, 0, MATCH_AMOUNT},
    MPI_BYTES_COLUMN("Bytes", COLUMN_OPTIONAL, MATCH_AMOUNT),
};

static union cell read_rank(const void *context, size_t row, size_t column) {
    const struct mpi_rank *rank = &((const struct mpi_ranks *)context)->ranks.items[row];
    const union cell cells[COUNT_OF(rank_columns)] = {
        cell_number(rank->number),        cell_text(rank->host),
        cell_number(rank->calls.time_ns), cell_number(rank->outside_ns),
        cell_number(rank->elapsed_ns),    cell_number(rank->calls.count),
        cell_number(rank->calls.bytes),
    };
    return column < COUNT_OF(cells) ? cells[column]
                                    : cell_number(rank->kind_ns[column - COUNT_OF(cells)]);
}

static void note_spread(struct table *table, const char *label, const struct mpi_spread *spread) {
    table_note(table, "%s: minimum %.3f s (rank %u), mean %.3f s, maximum %.3f s (rank %u).", label,
               (double)spread->least_ns / NS_PER_S, spread->least_rank,
               (double)spread->mean_ns / NS_PER_S, (double)spread->most_ns / NS_PER_S,
               spread->most_rank);
}

struct error *mpi_ranks_report(struct profile *profile, const struct report_request *request,
                               struct table *table) {
    for (size_t i = 0; i < COUNT_OF(rank_columns); i++)
        table_add_column(table, rank_columns[i]);
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        table_add_column(table, (struct column){mpi_kind_names[kind], COLUMN_DURATION,
                                                COLUMN_OPTIONAL, MATCH_AMOUNT});
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Outside Time"));
    CLEANUP(mpi_ranks_deinit) struct mpi_ranks ranks = {0};
    TRY(mpi_ranks_init(&ranks, profile));
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        if (!ranks.sum.kind_ns[kind])
            table->columns[COUNT_OF(rank_columns) + kind].flags = COLUMN_DETAIL;
    uint64_t longest_ns = 0;
    VECTOR_FOR_EACH (rank, &ranks.ranks)
        longest_ns = MAX(longest_ns, rank->elapsed_ns);

    table_begin(table, longest_ns);
    size_t count = mpi_totals_exist(profile->result) ? ranks.ranks.count : 0;
    mpi_table_add_rows(table, request, &sorting, &(struct row_source){&ranks, count, read_rank},
                       true);
    if (count) {
        note_spread(table, "In MPI", &ranks.inside);
        note_spread(table, "Outside", &ranks.outside);
        table_note(table, "Percentages are of the longest elapsed time.");
    }
    mpi_table_add_warnings(table, profile, SERIES_MPI_CALLS, "ranks");
    return NULL;
}

static const struct column pair_columns[] = {
    {"Sender", COLUMN_INTEGER, 0, MATCH_NAME},
    {"Receiver", COLUMN_INTEGER, 0, MATCH_NAME},
    {"Count", COLUMN_INTEGER, 0, MATCH_AMOUNT},
    MPI_BYTES_COLUMN("Bytes", 0, MATCH_AMOUNT),
    {"Time", COLUMN_DURATION, 0, MATCH_AMOUNT},
    MPI_BYTES_COLUMN("Mean Size", COLUMN_OPTIONAL, MATCH_NEVER),
};

static union cell read_pair(const void *context, size_t row, size_t column) {
    const struct mpi_pair *pair = &((const struct mpi_pairs *)context)->pairs.items[row];
    const struct mpi_amount *messages = &pair->messages;
    const uint64_t numbers[] = {pair->sender, pair->receiver, messages->count, messages->bytes,
                                messages->time_ns};
    if (column < COUNT_OF(numbers))
        return cell_number(numbers[column]);
    return cell_number(messages->count ? messages->bytes / messages->count : CELL_BLANK);
}

struct error *messages_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    for (size_t i = 0; i < COUNT_OF(pair_columns); i++)
        table_add_column(table, pair_columns[i]);
    struct sorting sorting;
    TRY(sorting_init(&sorting, table, request, "Bytes"));
    CLEANUP(mpi_pairs_deinit) struct mpi_pairs pairs = {0};
    TRY(mpi_pairs_init(&pairs, profile));

    table_begin(table, pairs.sum.time_ns);
    mpi_table_add_rows(table, request, &sorting,
                       &(struct row_source){&pairs, pairs.pairs.count, read_pair}, true);
    if (table->row_count)
        table_note(
            table, "In all, %" PRIu64 " message%s of %s. Time is that of the sender's calls.",
            pairs.sum.count, report_plural(pairs.sum.count), text_of_bytes(pairs.sum.bytes).text);
    mpi_table_add_warnings(table, profile, SERIES_MPI_MESSAGES, "point-to-point messages");
    return NULL;
}
