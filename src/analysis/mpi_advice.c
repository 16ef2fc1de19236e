#include "analysis/mpi_advice.h"

#include "analysis/mpi_ranks.h"
#include "base/clock.h"

#include <signal.h>
#include <string.h>

/* Of the ranks' elapsed time: */
#define WAIT_SHARE 0.1
#define IMBALANCE_SHARE 0.1
#define HANG_SHARE 0.25
/* Of that, or without totals, of the CPU time: */
#define MPI_SHARE 0.2
#define SIGNAL_STATUS 128

static bool is_much(uint64_t time_ns, double share, uint64_t whole_ns) {
    return whole_ns >= ADVICE_SHORTEST_JUDGED_NS && (double)time_ns >= share * (double)whole_ns;
}

static const char *trace_command(struct advice *advice, const struct result *result) {
    if (*result_fact(result, FACT_ATTACHED_PID))
        return "Start the job with 'mpirun sonde collect trace' to see which rank waits for which";
    return advice_collect_command(advice, result, "trace");
}

/* The first part whose program ended by a fault of its own, or NULL. */
static const struct result_part *find_crash(const struct result *result) {
    static const uint32_t signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    VECTOR_FOR_EACH (part, &result->parts)
        for (size_t i = 0; i < COUNT_OF(signals); i++)
            if (part->exit_status == SIGNAL_STATUS + signals[i] + 1)
                return part;
    return NULL;
}

void mpi_advise_on_hang(struct advice *advice, const struct overview *overview) {
    const struct mpi_pending_item *oldest = NULL;
    VECTOR_FOR_EACH (item, &overview->mpi.pending.items)
        if (!oldest || item->age_ns > oldest->age_ns)
            oldest = item;
    if (!oldest || !is_much(oldest->age_ns, HANG_SHARE, overview->elapsed_ns))
        return;
    const struct result *result = overview->result;
    const char *evidence = arena_format(
        &advice->arena, "rank %u had been in %s for %.3f s when it ended", oldest->rank,
        result->objects.items[oldest->call].name, clock_to_s(oldest->age_ns));
    const struct result_part *crash = *result_fact(result, FACT_RANK) ? find_crash(result) : NULL;
    if (crash)
        evidence = arena_format(&advice->arena, "rank %u ended by signal %u, and %s", crash->number,
                                crash->exit_status - 1 - SIGNAL_STATUS, evidence);
    advice_add(advice, crash ? "A rank crashed" : "The job may have hung", evidence,
               advice_report_command(advice, overview, "mpi-pending"));
}

void mpi_advise_on_waits(struct advice *advice, const struct overview *overview) {
    const struct mpi_overview *mpi = &overview->mpi;
    const struct result *result = overview->result;
    if (!mpi->waits.groups.count ||
        !is_much(mpi->waits.wait_ns, WAIT_SHARE, mpi->ranks.sum.elapsed_ns))
        return;
    const struct mpi_wait_group *worst = mpi->waits.groups.items;
    const char *cause = result->functions.items[worst->culprit_function].name;
    advice_add(advice, "Ranks wait for each other",
               arena_format(&advice->arena,
                            "%.0f%% of their time is lost so; rank %u waited %.3f s in %s for rank "
                            "%u%s%s",
                            100 * (double)mpi->waits.wait_ns / (double)mpi->ranks.sum.elapsed_ns,
                            worst->rank, clock_to_s(worst->wait_ns),
                            result->objects.items[worst->call].name, worst->culprit_rank,
                            worst->culprit_function ? ", which was in " : "",
                            worst->culprit_function ? advice_spoken_name(cause, "a function") : ""),
               advice_report_command(advice, overview, "mpi-waits"));
}

void mpi_advise_on_imbalance(struct advice *advice, const struct overview *overview) {
    const struct mpi_overview *mpi = &overview->mpi;
    const struct mpi_spread *outside = &mpi->ranks.outside;
    if (mpi->pending.call_count || !is_much(mpi_overview_imbalance_ns(mpi), IMBALANCE_SHARE,
                                            mpi_overview_mean_elapsed_ns(mpi)))
        return;
    advice_add(
        advice, "The ranks' work is out of balance",
        arena_format(&advice->arena, "rank %u spent %.3f s outside MPI, against a mean of %.3f s",
                     outside->most_rank, clock_to_s(outside->most_ns),
                     clock_to_s(outside->mean_ns)),
        arena_format(&advice->arena, "%s --filter rank=%u",
                     advice_report_command(advice, overview, "hotspots"), outside->most_rank));
}

void mpi_advise_on_time(struct advice *advice, const struct overview *overview) {
    const struct mpi_overview *mpi = &overview->mpi;
    const struct mpi_rank *sum = &mpi->ranks.sum;
    uint64_t time_ns = sum->calls.time_ns - sum->kind_ns[MPI_IS_SETUP];
    uint64_t explained_ns = mpi->waits.wait_ns;
    VECTOR_FOR_EACH (item, &mpi->pending.items)
        explained_ns += item->age_ns;
    if (!is_much(time_ns - MIN(explained_ns, time_ns), MPI_SHARE, sum->elapsed_ns))
        return;
    const char *next =
        advice_report_command(advice, overview, "mpi-functions --group-by function,source-line");
    if (!mpi->has_waits)
        next = mpi->has_trace ? advice_report_command(advice, overview, "mpi-waits")
                              : trace_command(advice, overview->result);
    advice_add(advice, "Communication is costly",
               arena_format(&advice->arena, "%.0f%% of the ranks' time is in MPI, setup aside",
                            100 * (double)time_ns / (double)sum->elapsed_ns),
               next);
}

void mpi_advise_on_samples(struct advice *advice, const struct overview *overview) {
    const char *analysis = result_fact(overview->result, FACT_ANALYSIS);
    if (strcmp(analysis, "trace") != 0 &&
        is_much(overview->mpi.sampled_ns, MPI_SHARE, overview->selected_ns))
        advice_add(advice, "Ranks probably spin while they wait for each other",
                   arena_format(&advice->arena, "%.0f%% of the CPU time is within MPI",
                                100 * overview_share(overview, overview->mpi.sampled_ns)),
                   trace_command(advice, overview->result));
}
