#include "report/summary_job.h"

#include "base/interner.h"
#include "base/map.h"
#include "report/summary_values.h"

#include <inttypes.h>

#define LISTED_HOST_LIMIT 4

/* A script may start one job after another, so that a number comes again. */
static size_t count_ranks(const struct result *result) {
    CLEANUP(map_deinit) struct map seen = {0};
    size_t ranks = 0;
    for (uint32_t id = 1; id < result->ranks.count; id++)
        ranks += map_intern(&seen, result->ranks.items[id].number, id) == id;
    return ranks;
}

static struct interner list_hosts(const struct result *result) {
    struct interner hosts = {0};
    for (size_t id = 1; id < result->parts.count; id++)
        if (*result->parts.items[id].host)
            interner_add(&hosts, result->parts.items[id].host);
    if (!hosts.strings.count)
        interner_add(&hosts, result_fact(result, FACT_HOST));
    return hosts;
}

void summary_add_job_facts(struct sheet *sheet, const struct result *result) {
    size_t ranks = count_ranks(result);
    if (!ranks)
        return;
    CLEANUP(interner_deinit) struct interner hosts = list_hosts(result);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_format(&line, "%zu", ranks);
    if (ranks < result_number(result, FACT_JOB_SIZE))
        buffer_format(&line, " of %" PRIu64, result_number(result, FACT_JOB_SIZE));
    for (size_t i = 0; i < MIN(hosts.strings.count, LISTED_HOST_LIMIT); i++)
        buffer_format(&line, "%s%s", i ? ", " : " on ", hosts.strings.items[i]);
    if (hosts.strings.count > LISTED_HOST_LIMIT)
        buffer_format(&line, " and %zu more", hosts.strings.count - LISTED_HOST_LIMIT);
    sheet_add_fact(sheet, "Ranks", "%s", buffer_text(&line));
}

void summary_describe_job(json_t *object, const struct result *result) {
    size_t ranks = count_ranks(result);
    ranks = MAX(ranks, 1);
    uint64_t size = result_number(result, FACT_JOB_SIZE);
    json_object_set_new(object, "ranks", count(ranks));
    json_object_set_new(object, "job_size", count(MAX(size, ranks)));
    CLEANUP(interner_deinit) struct interner hosts = list_hosts(result);
    json_t *names = json_array();
    VECTOR_FOR_EACH (host, &hosts.strings)
        json_array_append_new(names, string(*host));
    json_object_set_new(object, "hosts", names);
}
