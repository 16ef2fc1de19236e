/* What the summary for programs says of MPI. */
#include "analysis/mpi_functions.h"
#include "analysis/mpi_ranks.h"
#include "report/summary_values.h"

static json_t *describe_spread(const struct mpi_spread *spread) {
    json_t *object = json_object();
    json_object_set_new(object, "minimum_s", seconds(spread->least_ns));
    json_object_set_new(object, "mean_s", seconds(spread->mean_ns));
    json_object_set_new(object, "maximum_s", seconds(spread->most_ns));
    json_object_set_new(object, "minimum_rank", count(spread->least_rank));
    json_object_set_new(object, "maximum_rank", count(spread->most_rank));
    return object;
}

static json_t *describe_functions(const struct mpi_functions *totals, size_t limit) {
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(totals->functions.count, limit); i++) {
        const struct mpi_function *function = &totals->functions.items[i];
        json_t *object = json_object();
        json_object_set_new(object, "function", string(function->name));
        json_object_set_new(object, "calls", count(function->calls.count));
        json_object_set_new(object, "time_s", seconds(function->calls.time_ns));
        json_object_set_new(object, "bytes", count(function->calls.bytes));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *describe_call(const struct result *result, uint32_t rank, uint32_t call,
                             uint32_t site) {
    json_t *object = json_object();
    json_object_set_new(object, "rank", count(rank));
    json_object_set_new(object, "call", string(result->objects.items[call].name));
    json_object_set_new(object, "function", string(waits_function(result, site)));
    return object;
}

static json_t *describe_waits(const struct result *result, const struct mpi_waits *waits,
                              size_t limit) {
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(waits->groups.count, limit); i++) {
        const struct mpi_wait_group *group = &waits->groups.items[i];
        json_t *object = describe_call(result, group->rank, group->call, group->site);
        json_object_set_new(object, "pattern", string(mpi_pattern_name(group->pattern)));
        json_object_set_new(object, "wait_s", seconds(group->wait_ns));
        json_object_set_new(object, "culprit_rank", count(group->culprit_rank));
        json_object_set_new(object, "culprit_function",
                            string(result->functions.items[group->culprit_function].name));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *describe_standing(const struct result *result, const struct mpi_pending *pending) {
    json_t *list = json_array();
    VECTOR_FOR_EACH (item, &pending->items) {
        json_t *object = describe_call(result, item->rank, item->call, item->site);
        json_object_set_new(object, "peer",
                            item->peer == TRACE_ANY ? json_null() : count(item->peer));
        json_object_set_new(object, "wait_s", seconds(item->age_ns));
        json_array_append_new(list, object);
    }
    return list;
}

void summary_describe_mpi(json_t *summary, const struct overview *overview, size_t limit) {
    const struct mpi_overview *mpi = &overview->mpi;
    const struct mpi_rank *sum = &mpi->ranks.sum;
    if (!mpi->has_totals)
        return;
    json_t *object = json_object();
    json_object_set_new(object, "time_s", seconds(sum->calls.time_ns));
    json_object_set_new(object, "fraction",
                        json_real((double)sum->calls.time_ns / (double)MAX(sum->elapsed_ns, 1)));
    json_object_set_new(object, "setup_s", seconds(sum->kind_ns[MPI_IS_SETUP]));
    json_object_set_new(object, "inside", describe_spread(&mpi->ranks.inside));
    json_object_set_new(object, "outside", describe_spread(&mpi->ranks.outside));
    json_object_set_new(object, "imbalance_s", seconds(mpi_overview_imbalance_ns(mpi)));
    json_object_set_new(object, "calls", count(sum->calls.count));
    json_object_set_new(object, "messages", count(mpi->pairs.sum.count));
    json_object_set_new(object, "message_bytes", count(mpi->pairs.sum.bytes));
    json_object_set_new(object, "functions", describe_functions(&mpi->functions, limit));
    json_object_set_new(object, "trace_events",
                        count(result_number(overview->result, FACT_TRACE_EVENTS)));
    json_object_set_new(object, "wait_s",
                        mpi->has_waits ? seconds(mpi->waits.wait_ns) : json_null());
    json_object_set_new(object, "waits", describe_waits(overview->result, &mpi->waits, limit));
    json_object_set_new(object, "standing", describe_standing(overview->result, &mpi->pending));
    json_object_set_new(summary, "mpi", object);
}
