/* One process's bytes by the place that allocated them: so far, now, and when it had the most.
 *
 * The peak costs no copy. Each new peak starts an epoch, and an account saves what it held at the
 * peak when it first changes in that epoch. */
#pragma once

#include "collect/heap_blocks.h"
#include "store/format.h"

/* Estimates, unless the variance is 0. */
struct heap_amount {
    uint64_t bytes;
    double blocks, variance; /* the latter of the bytes */
    uint64_t sample_count;   /* of blocks that stand for other than their size */
};

struct heap_account {
    struct sample place;          /* thread, stack, task and region */
    struct heap_amount unwritten; /* allocated since the observer last took it */
    struct heap_amount live, saved;
    uint64_t epoch;
    uint64_t since_ns; /* of `unwritten` */
};

/* A zeroed ledger is empty. */
struct heap_ledger {
    VECTOR(struct heap_account) accounts;
    struct map contexts, indexes;
    uint64_t live_bytes, peak_bytes, peak_ns, epoch;
};

void heap_ledger_deinit(struct heap_ledger *ledger);

/* The index of the place's account. */
uint32_t heap_ledger_open(struct heap_ledger *ledger, const struct sample *place);

/* A block is counted once. It may be held and released again, as when realloc fails. */
void heap_ledger_count(struct heap_ledger *ledger, const struct heap_block *block,
                       uint64_t time_ns);
void heap_ledger_hold(struct heap_ledger *ledger, const struct heap_block *block, uint64_t time_ns);
/* The block, or a part of a mapping. */
void heap_ledger_release(struct heap_ledger *ledger, const struct heap_block *block);

struct heap_amount heap_ledger_at_peak(const struct heap_ledger *ledger,
                                       const struct heap_account *account);
