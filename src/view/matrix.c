/* A square part of the message matrix. Where it is large, cells sum blocks of ranks. */
#include "analysis/mpi_pairs.h"
#include "view/query.h"

#define SIDE_LIMIT 128

struct square {
    size_t sender, receiver, span, block, side;
    struct mpi_amount *cells; /* by sender, then receiver */
};

static struct error *read_square(const struct query *query, size_t ranks, struct square *square) {
    *square = (struct square){.span = ranks, .block = 1};
    TRY(query_count(query, "sender", 0, UINT32_MAX, &square->sender));
    TRY(query_count(query, "receiver", 0, UINT32_MAX, &square->receiver));
    TRY(query_count(query, "span", 1, UINT32_MAX, &square->span));
    square->span = MIN(square->span, ranks);
    square->sender = MIN(square->sender, ranks - square->span);
    square->receiver = MIN(square->receiver, ranks - square->span);
    while (square->span > square->block * SIDE_LIMIT)
        square->block *= 2;
    square->side = (square->span + square->block - 1) / square->block;
    return NULL;
}

static void add_pairs(const struct square *square, const struct mpi_pairs *pairs) {
    VECTOR_FOR_EACH (pair, &pairs->pairs) {
        size_t row = pair->sender - square->sender, column = pair->receiver - square->receiver;
        if (row < square->span && column < square->span)
            mpi_amount_add(
                &square->cells[row / square->block * square->side + column / square->block],
                pair->messages);
    }
}

static void put_cells(struct buffer *json, const struct square *square) {
    static const char *const keys[] = {"sender", "receiver", "count", "bytes", "time_s"};
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        json_open(json, keys[key], '[');
        for (size_t index = 0; index < square->side * square->side; index++) {
            const struct mpi_amount *cell = &square->cells[index];
            if (!cell->count)
                continue;
            uint64_t numbers[] = {square->sender + index / square->side * square->block,
                                  square->receiver + index % square->side * square->block,
                                  cell->count, cell->bytes};
            if (key < COUNT_OF(numbers))
                json_put_integer(json, NULL, (int64_t)numbers[key]);
            else
                json_put_seconds(json, NULL, cell->time_ns);
        }
        json_close(json, ']');
    }
}

struct error *matrix_view(struct query *query, struct buffer *json) {
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, query->result, &query->selection));
    CLEANUP(mpi_pairs_deinit) struct mpi_pairs pairs = {0};
    TRY(mpi_pairs_init(&pairs, &profile));
    size_t ranks = MAX(pairs.rank_limit, 1);
    struct square square;
    TRY(read_square(query, ranks, &square));
    AUTO_FREE struct mpi_amount *cells = memory_allocate(square.side * square.side, sizeof *cells);
    square.cells = cells;
    add_pairs(&square, &pairs);
    json_open(json, NULL, '{');
    json_put_integer(json, "ranks", (int64_t)ranks);
    json_put_integer(json, "first_sender", (int64_t)square.sender);
    json_put_integer(json, "first_receiver", (int64_t)square.receiver);
    json_put_integer(json, "span", (int64_t)square.span);
    json_put_integer(json, "block", (int64_t)square.block);
    put_cells(json, &square);
    json_close(json, '}');
    return NULL;
}
