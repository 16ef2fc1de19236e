/* The snapshot's view of MPI, from the wrappers' totals. */
#include "analysis/mpi_ranks.h"
#include "analysis/snapshot_parts.h"

/* Imbalance is a finding from this share of the time in MPI, if that is so much of the run. A
 * slow start must not hide it, and so is no part of the run for this. */
#define IMBALANCE_SHARE 0.3
#define IMBALANCED_MPI_SHARE 0.15

struct balance {
    double most_ns, mean_ns; /* outside MPI, had no rank waited for a CPU */
    double stretch;          /* of the slowest rank */
    uint32_t slowest_rank;
};

static int compare_to_rank(const void *number, const void *rank) {
    return COMPARE(*(const uint32_t *)number, ((const struct mpi_rank *)rank)->number);
}

static struct balance find_balance(const struct snapshot_page *page) {
    const struct result *result = page->overview->result;
    const struct mpi_ranks *ranks = &page->overview->mpi.ranks;
    struct rank_time {
        double cpu_ns, blocked_ns, stretched_ns;
    };
    AUTO_FREE struct rank_time *outside = memory_allocate(ranks->ranks.count, sizeof *outside);
    for (uint32_t id = 1; id < result->threads.count; id++) {
        const struct snapshot_thread *thread = &page->times.threads[id];
        uint32_t number = mpi_thread_rank(result, id);
        const struct mpi_rank *rank =
            bsearch(&number, ranks->ranks.items, ranks->ranks.count, sizeof *rank, compare_to_rank);
        if (!rank || !thread->is_busy || thread->is_worker ||
            *result_fact(result, FACT_SAMPLED_RANKS))
            continue;
        struct rank_time *time = &outside[rank - ranks->ranks.items];
        for (enum snapshot_use use = 0; use < USE_COUNT; use++) {
            time->cpu_ns += use == USE_MPI ? 0 : (double)thread->cpu_ns[use];
            time->blocked_ns += use == USE_MPI ? 0 : (double)thread->blocked_ns[use];
            time->stretched_ns += use == USE_MPI ? 0 : snapshot_thread_ns(thread, use);
        }
    }
    struct balance balance = {.stretch = 1};
    for (size_t i = 0; i < ranks->ranks.count; i++) {
        double unhindered_ns = outside[i].cpu_ns + outside[i].blocked_ns;
        double stretch = unhindered_ns > 0 ? outside[i].stretched_ns / unhindered_ns : 1;
        double time_ns = (double)ranks->ranks.items[i].outside_ns / stretch;
        balance.mean_ns += time_ns / (double)ranks->ranks.count;
        if (time_ns > balance.most_ns)
            balance =
                (struct balance){time_ns, balance.mean_ns, stretch, ranks->ranks.items[i].number};
    }
    return balance;
}

static const char *costliest_function(const struct mpi_overview *mpi) {
    VECTOR_FOR_EACH (function, &mpi->functions.functions)
        if (function->kind != MPI_IS_SETUP)
            return function->name;
    return "setup";
}

/* Returns the share of the elapsed time that it found. */
static double judge_imbalance(struct snapshot_page *page, double mpi_share, double elapsed_ns,
                              double setup_share) {
    struct balance balance = find_balance(page);
    double share =
        snapshot_ratio((balance.most_ns - balance.mean_ns) * balance.stretch, elapsed_ns);
    share = MIN(share, mpi_share);
    const char *detail =
        SNAPSHOT_TEXT(page, "rank %u works %.3f s outside MPI, against a mean of %.3f s",
                      balance.slowest_rank, balance.most_ns / NS_PER_S, balance.mean_ns / NS_PER_S);
    snapshot_set(page, SNAPSHOT_MPI_IMBALANCE, share, detail)->is_estimate = true;
    if (mpi_share - snapshot_ready_share(page) * (mpi_share - share) <=
            IMBALANCED_MPI_SHARE * (1 - setup_share) ||
        share < IMBALANCE_SHARE * mpi_share)
        return 0;
    snapshot_add_finding(page, SNAPSHOT_MPI_IMBALANCE, share,
                         (struct snapshot_finding){
                             "mpi_imbalance", "The MPI ranks' work is out of balance",
                             SNAPSHOT_TEXT(page, "%s, and the others wait for it, mostly in %s",
                                           detail, costliest_function(&page->overview->mpi)),
                             .analysis = "trace"});
    return share;
}

void snapshot_judge_mpi(struct snapshot_page *page) {
    const struct mpi_overview *mpi = &page->overview->mpi;
    const struct mpi_rank *sum = &mpi->ranks.sum;
    if (!mpi->ranks.ranks.count) {
        if (mpi->sampled_ns)
            snapshot_set_unavailable(page, SNAPSHOT_MPI_TIME,
                                     "no call was counted; start the job under Sonde");
        return;
    }
    double count = (double)mpi->ranks.ranks.count, setup_ns = (double)sum->kind_ns[MPI_IS_SETUP];
    double inside_ns = (double)sum->calls.time_ns - setup_ns;
    double share = MIN(snapshot_ratio(inside_ns, (double)sum->elapsed_ns), 1);
    snapshot_set(page, SNAPSHOT_MPI_TIME, share,
                 SNAPSHOT_TEXT(page, "%.3f s per rank, and %.3f s more to start and end",
                               inside_ns / count / NS_PER_S, setup_ns / count / NS_PER_S));
    if (count < 2)
        return;
    double rest = share - judge_imbalance(page, share, (double)sum->elapsed_ns / count,
                                          snapshot_ratio(setup_ns, (double)sum->elapsed_ns));
    /* While one rank has no CPU, another may be waiting for it. */
    rest -= snapshot_ready_share(page);
    if (snapshot_is_past(SNAPSHOT_MPI_TIME, rest))
        snapshot_add_finding(
            page, SNAPSHOT_MPI_TIME, rest,
            (struct snapshot_finding){
                "mpi_time", "Communication is costly",
                SNAPSHOT_TEXT(page, "%.0f%% of the ranks' time is in MPI, most of all in %s",
                              100 * share, costliest_function(mpi)),
                .analysis = "trace"});
    page->metrics[SNAPSHOT_MPI_TIME].is_alarm |= page->metrics[SNAPSHOT_MPI_IMBALANCE].is_alarm;
}
