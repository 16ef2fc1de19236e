/* APS's tables of MPI. Each sums calls or messages under a few keys. */
#include "compat/aps_tables.h"

#include "analysis/mpi_functions.h"
#include "analysis/mpi_pairs.h"
#include "analysis/mpi_ranks.h"
#include "analysis/mpi_waits.h"
#include "base/clock.h"
#include "base/interner.h"
#include "base/notice.h"
#include "report/table.h"

#include <inttypes.h>
#include <string.h>

#define KEY_LIMIT 3
#define BYTES_PER_MB 1048576.0

struct sum {
    const char *keys[KEY_LIMIT];
    struct mpi_amount amount;
    uint64_t wait_ns, elapsed_ns;
};

struct sheet {
    const struct aps_request *request;
    struct arena arena;
    struct interner names; /* of the rows: their keys, joined */
    VECTOR(struct sum) rows;
    struct sum all;
    bool has_waits;
};

static void sheet_deinit(struct sheet *sheet) {
    arena_deinit(&sheet->arena);
    interner_deinit(&sheet->names);
    vector_deinit(&sheet->rows);
}

static const char *number(struct sheet *sheet, uint64_t value) {
    return arena_format(&sheet->arena, "%" PRIu64, value);
}

static void accumulate(struct sum *sum, const struct sum *more) {
    mpi_amount_add(&sum->amount, more->amount);
    sum->wait_ns += more->wait_ns;
}

static void add(struct sheet *sheet, struct sum more) {
    CLEANUP(buffer_deinit) struct buffer name = {0};
    for (size_t i = 0; i < KEY_LIMIT && more.keys[i]; i++)
        buffer_format(&name, "%s\n", more.keys[i]);
    size_t index = interner_add(&sheet->names, buffer_text(&name)) - 1;
    if (index == sheet->rows.count)
        vector_push(&sheet->rows, more);
    else
        accumulate(&sheet->rows.items[index], &more);
    accumulate(&sheet->all, &more);
}

enum part {
    ALL_CALLS,
    COLLECTIVES,
    TRANSFERS,
    SIZES,
};

static bool is_in(enum part part, enum mpi_kind kind, uint64_t bytes) {
    if (part == SIZES)
        return kind != MPI_IS_SETUP;
    return part == COLLECTIVES ? kind == MPI_IS_COLLECTIVE : part != TRANSFERS || bytes;
}

static const char *size_range(struct sheet *sheet, unsigned size_class) {
    uint64_t below = UINT64_C(1) << size_class;
    return below <= 2 ? number(sheet, below - 1)
                      : arena_format(&sheet->arena, "%" PRIu64 "-%" PRIu64, below / 2, below - 1);
}

static struct error *add_calls(struct sheet *sheet, enum part part) {
    struct profile *profile = sheet->request->profile;
    bool by_rank = sheet->request->by_rank;
    struct key_list keys = {{&key_table[KEY_RANK]}, by_rank};
    TRY(key_list_prepare(&keys, profile));
    CLEANUP(mpi_functions_deinit) struct mpi_functions totals = {0};
    TRY((part == SIZES ? mpi_functions_init_sizes : mpi_functions_init)(&totals, profile, &keys));
    VECTOR_FOR_EACH (function, &totals.functions) {
        struct sum sum = {{function->name}, function->calls};
        size_t count = 1;
        if (part == SIZES)
            sum.keys[count++] = size_range(sheet, function->size_class);
        if (by_rank)
            sum.keys[count] = number(
                sheet, mpi_thread_rank(profile->result, function->subject.columns[SAMPLE_THREAD]));
        if (is_in(part, function->kind, function->calls.bytes))
            add(sheet, sum);
    }
    return NULL;
}

/* The rows are those of ranks, or else of functions. */
static struct error *add_waits(struct sheet *sheet, bool of_ranks, enum part part) {
    const struct profile *profile = sheet->request->profile;
    sheet->has_waits = mpi_waits_apply(profile->result);
    CLEANUP(mpi_waits_deinit) struct mpi_waits waits = {0};
    TRY(mpi_waits_init(&waits, profile));
    VECTOR_FOR_EACH (group, &waits.groups) {
        const struct result_object *call = &profile->result->objects.items[group->call];
        const char *rank = number(sheet, group->rank);
        struct sum sum = {{of_ranks ? rank : call->name}, .wait_ns = group->wait_ns};
        sum.keys[1] = !of_ranks && sheet->request->by_rank ? rank : NULL;
        if (is_in(part, mpi_kind_of(call), 0))
            add(sheet, sum);
    }
    AUTO_FREE char *caveat = trace_match_caveat(&waits.counts);
    if (caveat)
        notice("warning: the imbalance may be too small. %s", caveat);
    return NULL;
}

static struct error *gather_functions(struct sheet *sheet) {
    TRY(add_calls(sheet, ALL_CALLS));
    return add_waits(sheet, false, ALL_CALLS);
}

static struct error *gather_collectives(struct sheet *sheet) {
    TRY(add_calls(sheet, COLLECTIVES));
    return add_waits(sheet, false, COLLECTIVES);
}

static struct error *gather_sizes(struct sheet *sheet) {
    return add_calls(sheet, SIZES);
}

static struct error *gather_transfers(struct sheet *sheet) {
    return add_calls(sheet, TRANSFERS);
}

static struct error *gather_ranks(struct sheet *sheet) {
    CLEANUP(mpi_ranks_deinit) struct mpi_ranks ranks = {0};
    TRY(mpi_ranks_init(&ranks, sheet->request->profile));
    VECTOR_FOR_EACH (rank, &ranks.ranks)
        add(sheet, (struct sum){{number(sheet, rank->number)}, rank->calls, 0, rank->elapsed_ns});
    return NULL;
}

static struct error *gather_times(struct sheet *sheet) {
    TRY(gather_ranks(sheet));
    return add_waits(sheet, true, ALL_CALLS);
}

static struct error *add_pairs(struct sheet *sheet, bool of_hosts) {
    const struct result *result = sheet->request->profile->result;
    CLEANUP(map_deinit) struct map parts = {0};
    for (size_t i = 1; i < result->ranks.count; i++)
        map_set(&parts, result->ranks.items[i].number, result->ranks.items[i].part + 1);
    CLEANUP(mpi_pairs_deinit) struct mpi_pairs pairs = {0};
    TRY(mpi_pairs_init(&pairs, sheet->request->profile));
    VECTOR_FOR_EACH (pair, &pairs.pairs) {
        const uint32_t ends[] = {pair->sender, pair->receiver};
        struct sum sum = {.amount = pair->messages};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            uint32_t part = map_get(&parts, ends[i]);
            const char *host = part ? result->parts.items[part - 1].host : "[unknown]";
            sum.keys[i] = of_hosts ? host : number(sheet, ends[i]);
        }
        add(sheet, sum);
    }
    return NULL;
}

static struct error *gather_pairs(struct sheet *sheet) {
    return add_pairs(sheet, false);
}

static struct error *gather_hosts(struct sheet *sheet) {
    return add_pairs(sheet, true);
}

enum figure {
    NO_FIGURE,
    ELAPSED,
    TIME,
    TIME_SHARE,
    MPI_TIME,
    MPI_SHARE,
    WAIT,
    WAIT_SHARE,
    VOLUME,
    VOLUME_SHARE,
    CALLS,
    MESSAGES,
};

static const char *const titles[] = {
    [ELAPSED] = "Elapsed Time(sec)", [TIME] = "Time(sec)",
    [TIME_SHARE] = "Time(%)",        [MPI_TIME] = "MPI Time(sec)",
    [MPI_SHARE] = "MPI Time(%)",     [WAIT] = "Imbalance(sec)",
    [WAIT_SHARE] = "Imbalance(%)",   [VOLUME] = "Volume(MB)",
    [VOLUME_SHARE] = "Volume(%)",    [CALLS] = "Calls",
    [MESSAGES] = "Transfers",
};

enum order {
    BY_RANK, /* all rows are shown */
    BY_TIME,
    BY_VOLUME,
};

#define CALL_FIGURES                                                                               \
    { TIME, TIME_SHARE, WAIT, WAIT_SHARE, VOLUME, VOLUME_SHARE, CALLS }
#define TRAFFIC_FIGURES(count)                                                                     \
    { TIME, TIME_SHARE, VOLUME, VOLUME_SHARE, count }

static const struct diagram {
    const char *option, *title;
    struct error *(*gather)(struct sheet *sheet);
    const char *keys[KEY_LIMIT]; /* the last is Rank in those that --details splits */
    enum figure figures[8];
    enum order order;
} diagrams[] = {
    {"functions", "MPI functions", gather_functions, {"Function", "Rank"}, CALL_FIGURES, BY_TIME},
    {"mpi-time-per-rank",
     "MPI time per rank",
     gather_times,
     {"Rank"},
     {ELAPSED, MPI_TIME, MPI_SHARE, WAIT, WAIT_SHARE},
     BY_RANK},
    {"collectives",
     "Collective operations",
     gather_collectives,
     {"Function", "Rank"},
     CALL_FIGURES,
     BY_TIME},
    {"message-sizes",
     "Message sizes",
     gather_sizes,
     {"Function", "Size(B)", "Rank"},
     TRAFFIC_FIGURES(CALLS),
     BY_TIME},
    {"transfers-per-communication",
     "Messages between ranks",
     gather_pairs,
     {"Sender", "Receiver"},
     TRAFFIC_FIGURES(MESSAGES),
     BY_TIME},
    {"transfers-per-rank",
     "Data transfers per rank",
     gather_ranks,
     {"Rank"},
     {VOLUME, VOLUME_SHARE, CALLS},
     BY_RANK},
    {"transfers-per-function",
     "Data transfers per function",
     gather_transfers,
     {"Function", "Rank"},
     TRAFFIC_FIGURES(CALLS),
     BY_VOLUME},
    {"node-to-node",
     "Messages between nodes",
     gather_hosts,
     {"Sender", "Receiver"},
     TRAFFIC_FIGURES(MESSAGES),
     BY_VOLUME},
};

const char *aps_table_option(size_t index) {
    return index < COUNT_OF(diagrams) ? diagrams[index].option : NULL;
}

static double percent(uint64_t part, uint64_t whole) {
    return 100 * (double)part / (double)MAX(whole, 1);
}

/* A rank's shares are of its elapsed time, and other rows' of the table's time in MPI. */
static const char *format_figure(struct sheet *sheet, const struct sum *row, enum figure figure) {
    const struct mpi_amount *amount = &row->amount, *all = &sheet->all.amount;
    if (figure == CALLS || figure == MESSAGES)
        return number(sheet, amount->count);
    if ((figure == WAIT || figure == WAIT_SHARE) && !sheet->has_waits)
        return "N/A";
    uint64_t whole_ns = row->elapsed_ns ? row->elapsed_ns : all->time_ns;
    const double values[] = {
        [ELAPSED] = (double)row->elapsed_ns / NS_PER_S,
        [TIME] = (double)amount->time_ns / NS_PER_S,
        [TIME_SHARE] = percent(amount->time_ns, whole_ns),
        [MPI_TIME] = (double)amount->time_ns / NS_PER_S,
        [MPI_SHARE] = percent(amount->time_ns, whole_ns),
        [WAIT] = (double)row->wait_ns / NS_PER_S,
        [WAIT_SHARE] = percent(row->wait_ns, whole_ns),
        [VOLUME] = (double)amount->bytes / BYTES_PER_MB,
        [VOLUME_SHARE] = percent(amount->bytes, all->bytes),
    };
    int decimals = strchr(titles[figure], '%') ? 2 : sheet->request->as_csv ? 6 : 3;
    return arena_format(&sheet->arena, "%.*f", decimals, values[figure]);
}

static int compare_keys(const struct sum *left, const struct sum *right) {
    int order = 0;
    for (size_t i = 0; !order && i < KEY_LIMIT && left->keys[i]; i++)
        order = strverscmp(left->keys[i], right->keys[i]);
    return order;
}

static int compare_times(const void *left_row, const void *right_row) {
    const struct sum *left = left_row, *right = right_row;
    int order = COMPARE(right->amount.time_ns, left->amount.time_ns);
    return order ? order : compare_keys(left, right);
}

static int compare_volumes(const void *left_row, const void *right_row) {
    const struct sum *left = left_row, *right = right_row;
    int order = COMPARE(right->amount.bytes, left->amount.bytes);
    return order ? order : compare_keys(left, right);
}

static bool is_slight(const struct sheet *sheet, const struct sum *row) {
    return percent(row->amount.time_ns, sheet->all.amount.time_ns) < sheet->request->least_time &&
           percent(row->amount.bytes, sheet->all.amount.bytes) < sheet->request->least_volume;
}

static size_t count_keys(const struct diagram *diagram, bool by_rank) {
    size_t count = 1;
    while (count < KEY_LIMIT && diagram->keys[count] &&
           (by_rank || strcmp(diagram->keys[count], "Rank") != 0))
        count++;
    return count;
}

/* Gives the number of those left out. Figures are text, so that their decimals line up. */
static size_t add_rows(struct sheet *sheet, const struct diagram *diagram, struct table *table) {
    size_t key_count = count_keys(diagram, sheet->request->by_rank), hidden = 0;
    VECTOR_FOR_EACH (row, &sheet->rows) {
        if (diagram->order != BY_RANK && is_slight(sheet, row)) {
            hidden++;
            continue;
        }
        union cell cells[KEY_LIMIT + COUNT_OF(diagram->figures)];
        for (size_t i = 0; i < table->column_count; i++) {
            int width = table->for_people ? (int)strlen(table->columns[i].title) : 0;
            cells[i].text =
                i < key_count
                    ? row->keys[i]
                    : arena_format(&sheet->arena, "%*s", width,
                                   format_figure(sheet, row, diagram->figures[i - key_count]));
        }
        if (!table_add(table, &(struct row){.cells = cells}))
            break;
    }
    return hidden;
}

struct error *aps_write_table(const struct aps_request *request, size_t index) {
    const struct diagram *diagram = &diagrams[index];
    const struct result *result = request->profile->result;
    if (!mpi_totals_exist(result))
        return error_failure("%s has no MPI calls; collect with `mpirun -np N aps PROGRAM`",
                             result->directory);
    CLEANUP(sheet_deinit) struct sheet sheet = {request};
    TRY(diagram->gather(&sheet));
    if (diagram->order != BY_RANK)
        vector_sort(&sheet.rows, diagram->order == BY_VOLUME || request->by_volume ? compare_volumes
                                                                                   : compare_times);
    CLEANUP(table_deinit) struct table table = {0};
    TRY(table_init(&table,
                   &(struct report_request){.format = request->as_csv ? REPORT_CSV : REPORT_TEXT},
                   request->out));
    for (size_t i = 0; i < count_keys(diagram, request->by_rank); i++)
        table_add_column(&table, (struct column){diagram->keys[i], COLUMN_TEXT});
    for (const enum figure *figure = diagram->figures; *figure; figure++)
        table_add_column(&table, (struct column){titles[*figure], COLUMN_TEXT});
    table_title(&table, "%s", diagram->title);
    table_begin(&table, 0);
    size_t hidden = add_rows(&sheet, diagram, &table);
    if (!sheet.rows.count)
        table_warn(&table, "there is nothing to show for --%s", diagram->option);
    if (hidden)
        table_warn(&table, "left out: %zu with little time and volume; -T 0 shows all rows",
                   hidden);
    if (!sheet.has_waits && table_find_column(&table, titles[WAIT]) < table.column_count)
        table_warn(&table, "the imbalance of a row is known only after `aps -I 1`; the summary has "
                           "that of the job");
    return NULL;
}
