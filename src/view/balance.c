/* Each rank's time outside MPI and in each kind of call, in any order. */
#include "analysis/mpi_ranks.h"
#include "view/rank_page.h"

#define USUAL_ROWS 4096

/* The kinds follow these. */
enum {
    BY_RANK,
    BY_COMPUTING,
    BY_MPI,
    BY_KIND
};

struct rank_order {
    size_t key, falling;
};

static uint64_t sort_value(const struct mpi_rank *rank, size_t key) {
    uint64_t values[BY_KIND] = {rank->number, rank->outside_ns, rank->calls.time_ns};
    return key < BY_KIND ? values[key] : rank->kind_ns[key - BY_KIND];
}

static int compare_ranks(const void *left, const void *right, void *context) {
    const struct rank_order *order = context;
    size_t key =
        sort_value(left, order->key) == sort_value(right, order->key) ? BY_RANK : order->key;
    uint64_t a = sort_value(left, key), b = sort_value(right, key);
    return order->falling && key == order->key ? (a < b) - (a > b) : (a > b) - (a < b);
}

static struct error *read_order(const struct query *query, struct rank_order *order) {
    static const char *const directions[] = {"rising", "falling"};
    const char *keys[BY_KIND + MPI_KIND_COUNT] = {"rank", "computing", "mpi"};
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        keys[BY_KIND + kind] = rank_kind_keys[kind];
    TRY(query_choice(query, "sort", keys, COUNT_OF(keys), &order->key));
    return query_choice(query, "order", directions, COUNT_OF(directions), &order->falling);
}

static void put_spread(struct buffer *json, const char *key, const struct mpi_spread *spread) {
    json_open(json, key, '{');
    json_put_seconds(json, "least_s", spread->least_ns);
    json_put_seconds(json, "mean_s", spread->mean_ns);
    json_put_seconds(json, "most_s", spread->most_ns);
    json_put_integer(json, "rank", spread->most_rank);
    json_close(json, '}');
}

static void put_rank(struct buffer *json, const struct mpi_rank *rank) {
    json_open(json, NULL, '{');
    json_put_integer(json, "rank", rank->number);
    json_put_cut_text(json, "host", rank->host, RANK_TEXT_LIMIT);
    json_put_seconds(json, "computing_s", rank->outside_ns);
    json_put_seconds(json, "mpi_s", rank->calls.time_ns);
    json_open(json, "kinds_s", '{');
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        json_put_seconds(json, rank_kind_keys[kind], rank->kind_ns[kind]);
    json_close(json, '}');
    json_close(json, '}');
}

struct error *balance_view(struct query *query, struct buffer *json) {
    struct rank_order order = {0};
    struct page page;
    TRY(read_order(query, &order));
    TRY(query_page(query, &page));
    size_t end = page.offset + (query_text(query, "limit") ? page.limit : USUAL_ROWS);
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, query->result, &query->selection));
    CLEANUP(mpi_ranks_deinit) struct mpi_ranks job = {0};
    TRY(mpi_ranks_init(&job, &profile));
    if (job.ranks.count)
        qsort_r(job.ranks.items, job.ranks.count, sizeof *job.ranks.items, compare_ranks, &order);
    json_open(json, NULL, '{');
    json_put_integer(json, "count", (int64_t)job.ranks.count);
    put_spread(json, "computing", &job.outside);
    put_spread(json, "mpi", &job.inside);
    json_open(json, "rows", '[');
    for (size_t i = page.offset; i < MIN(end, job.ranks.count) && json->size < QUERY_SIZE_BUDGET;
         i++)
        put_rank(json, &job.ranks.items[i]);
    json_close(json, ']');
    json_close(json, '}');
    return NULL;
}
