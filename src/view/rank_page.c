#include "view/rank_page.h"

#include <string.h>

const char *const rank_kind_keys[MPI_KIND_COUNT] = {[MPI_IS_POINT_TO_POINT] = "point_to_point",
                                                    [MPI_IS_COLLECTIVE] = "collective",
                                                    [MPI_IS_ONE_SIDED] = "one_sided",
                                                    [MPI_IS_FILE] = "file",
                                                    [MPI_IS_SETUP] = "setup"};

static int compare_ranks(const void *left, const void *right) {
    const struct result_rank *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static void find_tracks(struct rank_page *page) {
    const struct result *result = page->result;
    page->tracks = memory_allocate(result->threads.count, sizeof(uint32_t));
    for (uint32_t thread = 1; thread < result->threads.count; thread++) {
        struct result_rank wanted = {mpi_thread_rank(result, thread)};
        const struct result_rank *rank =
            bsearch(&wanted, page->ranks, page->count, sizeof wanted, compare_ranks);
        page->tracks[thread] = rank ? (uint32_t)(rank - page->ranks) + 1 : 0;
    }
}

struct error *rank_page_init(struct rank_page *page, const struct query *query) {
    const struct result *result = query->result;
    *page = (struct rank_page){result, .to_ns = MAX(result_number(result, FACT_ELAPSED_NS), 1)};
    TRY(query_seconds(query, "from", &page->from_ns));
    TRY(query_seconds(query, "to", &page->to_ns));
    if (page->to_ns <= page->from_ns)
        return error_usage("the range is empty; `to` must be after `from`");
    size_t count = result->ranks.count - 1, limit = RANK_PAGE_LIMIT;
    TRY(query_count(query, "offset", 0, UINT32_MAX, &page->offset));
    TRY(query_count(query, "limit", 1, RANK_PAGE_LIMIT, &limit));
    page->offset = MIN(page->offset, count);
    page->count = MIN(limit, count - page->offset);
    AUTO_FREE struct result_rank *sorted = memory_allocate(count + 1, sizeof *sorted);
    memcpy(sorted, result->ranks.items + 1, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_ranks);
    memcpy(page->ranks, sorted + page->offset, page->count * sizeof *sorted);
    find_tracks(page);
    return NULL;
}

void rank_page_deinit(struct rank_page *page) {
    free(page->tracks);
}

uint64_t rank_page_count_events(const struct rank_page *page, uint64_t from_ns) {
    const struct result *result = page->result;
    const struct result_trace_block *blocks = result->trace_blocks.items;
    uint64_t count = 0;
    for (size_t thread = 1; thread < result->threads.count; thread++) {
        uint32_t id = page->tracks[thread] ? result->threads.items[thread].last_trace_block : 0;
        for (; id && blocks[id].end_ns >= from_ns; id = blocks[id].previous)
            count += blocks[id].begin_ns < page->to_ns ? blocks[id].count : 0;
    }
    return count;
}
