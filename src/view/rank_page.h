/* What the views of MPI share: a page of ranks in a range of time, and the names of kinds. */
#pragma once

#include "analysis/mpi_totals.h"
#include "view/query.h"

#define RANK_PAGE_LIMIT 64
#define RANK_TEXT_LIMIT 64

extern const char *const rank_kind_keys[MPI_KIND_COUNT];

struct rank_page {
    const struct result *result;
    uint64_t from_ns, to_ns;
    size_t offset, count;
    struct result_rank ranks[RANK_PAGE_LIMIT]; /* by number */
    uint32_t *tracks;                          /* by thread: its rank's index here plus 1, or 0 */
};

/* Reads `from`, `to`, `offset` and `limit`. Release the page even if this fails. */
MUST_USE struct error *rank_page_init(struct rank_page *page, const struct query *query);
void rank_page_deinit(struct rank_page *page);

/* How many of these ranks' events must be decoded to get from `from_ns` to the end of the range. */
uint64_t rank_page_count_events(const struct rank_page *page, uint64_t from_ns);
