#include "finalize/job.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void job_deinit(struct job *job) {
    VECTOR_FOR_EACH (ledger, &job->ledgers)
        ledger_deinit(ledger);
    vector_deinit(&job->ledgers);
    job_cpus_deinit(&job->cpus);
    map_deinit(&job->launched_ranks);
}

void job_begin_part(struct job *job, struct result *result, uint32_t number, uint64_t begin_ns) {
    vector_push(&result->parts, (struct result_part){number, .begin_ns = begin_ns});
    vector_push(&job->ledgers, (struct ledger){.totals.time_ns = begin_ns});
    job->first_process = result->processes.count;
    job->first_thread = result->threads.count;
    job->first_rank = result->ranks.count;
    job->launcher_rank = 0;
}

static uint32_t current_part(const struct result *result) {
    return (uint32_t)result->parts.count - 1;
}

/* The processes of one rank share a row: that of MPI's wrappers, if they have given it one. */
static void add_launched_ranks(struct job *job, struct result *result) {
    CLEANUP(map_deinit) struct map rows = {0};
    for (size_t id = job->first_rank; id < result->ranks.count; id++)
        map_set(&rows, (uint64_t)result->ranks.items[id].number + 1, (uint32_t)id);
    for (size_t id = job->first_process; id < result->processes.count; id++) {
        struct result_process *process = &result->processes.items[id];
        uint32_t rank = map_get(&job->launched_ranks, process->pid);
        if (!rank || process->rank)
            continue;
        process->rank = map_intern(&rows, rank, (uint32_t)result->ranks.count);
        if (process->rank == result->ranks.count)
            vector_push(&result->ranks, (struct result_rank){rank - 1, current_part(result)});
    }
    map_deinit(&job->launched_ranks);
}

/* Where a part has one rank, all its processes belong to that: a wrapper script, say. */
void job_end_part(struct job *job, struct result *result, bool is_whole) {
    const struct journal_totals *totals = &job_ledger(job)->totals;
    struct result_part *part = vector_last(&result->parts);
    part->end_ns = totals->time_ns;
    part->cpu_ns = totals->cpu_ns;
    part->ended_cleanly = totals->final && is_whole;
    add_launched_ranks(job, result);
    if (job->launcher_rank)
        result_set_fact(result, FACT_CPU_COUNT, "%" PRIu64, job_cpus_count(&job->cpus));
    if (job->launcher_rank && result->ranks.count == job->first_rank)
        vector_push(&result->ranks,
                    (struct result_rank){job->launcher_rank - 1, current_part(result)});
    for (size_t id = job->first_process; id < result->processes.count; id++) {
        result->processes.items[id].part = current_part(result);
        if (job->launcher_rank && result->ranks.count == job->first_rank + 1)
            result->processes.items[id].rank = (uint32_t)job->first_rank;
    }
    for (size_t id = job->first_thread; id < result->threads.count; id++) {
        struct result_thread *thread = &result->threads.items[id];
        if (!thread->end_ns)
            thread->end_ns = MAX(thread->begin_ns, totals->time_ns);
    }
}

static void raise_fact(struct result *result, const char *key, uint64_t number) {
    result_set_fact(result, key, "%" PRIu64, MAX(number, result_number(result, key)));
}

void job_take_fact(struct job *job, struct result *result, const char *key, const char *value) {
    struct result_part *part = vector_last(&result->parts);
    uint32_t number = (uint32_t)MIN(strtoull(value, NULL, 10), INT32_MAX);
    if (strcmp(key, FACT_HOST) == 0 && !part->host)
        part->host = arena_copy_string(&result->arena, value);
    if (strcmp(key, FACT_EXIT_STATUS) == 0)
        part->exit_status = number + 1;
    if (strcmp(key, FACT_CPU_COUNT) == 0)
        job->cpus.granted_count += number;
    size_t prefix = strlen(FACT_LAUNCHED_RANK);
    if (strcmp(key, FACT_RANK) == 0)
        job->launcher_rank = number + 1;
    if (strncmp(key, FACT_LAUNCHED_RANK, prefix) == 0)
        map_set(&job->launched_ranks, strtoul(key + prefix, NULL, 10), number + 1);
    else if (strcmp(key, FACT_CPU_LIST) == 0)
        job_cpus_add(&job->cpus, part->host ? part->host : "", value);
    else if (strcmp(key, FACT_EXIT_STATUS) == 0 || strcmp(key, FACT_JOB_SIZE) == 0)
        raise_fact(result, key, number);
    else if (job->ledgers.count == 1 || text_starts_with(key, FACT_EVENT_COUNTS) ||
             !*result_fact(result, key))
        result_set_fact(result, key, "%s", value);
}

void job_take_rank(struct result *result, const struct journal_rank *rank) {
    uint32_t process = result->threads.items[rank->thread].process;
    if (result->processes.items[process].rank)
        return;
    result->processes.items[process].rank = (uint32_t)result->ranks.count;
    vector_push(&result->ranks, (struct result_rank){rank->rank, current_part(result), process});
    raise_fact(result, FACT_JOB_SIZE, rank->size);
}

struct ledger job_total(const struct job *job) {
    struct ledger total = {.totals = {.paused_ns = UINT64_MAX, .final = true}};
    VECTOR_FOR_EACH (ledger, &job->ledgers) {
        total.samples += ledger->samples;
        total.attributed_ns += ledger->attributed_ns;
        total.complete_ns += ledger->complete_ns;
        total.totals.time_ns = MAX(total.totals.time_ns, ledger->totals.time_ns);
        total.totals.paused_ns = MIN(total.totals.paused_ns, ledger->totals.paused_ns);
        total.totals.cpu_ns += ledger->totals.cpu_ns;
        total.totals.system_ns += ledger->totals.system_ns;
        total.totals.lost_samples += ledger->totals.lost_samples;
        total.totals.final &= ledger->totals.final;
    }
    return total;
}

bool job_has_unattributed_time(const struct job *job) {
    VECTOR_FOR_EACH (ledger, &job->ledgers)
        if (ledger_unattributed_ns(ledger))
            return true;
    return false;
}

static uint32_t add_unattributed_thread(struct result *result, uint32_t part, uint32_t rank) {
    const char *name = marker_name(MARKER_UNATTRIBUTED);
    vector_push(&result->processes, (struct result_process){0, name, part, rank});
    vector_push(&result->threads, (struct result_thread){(uint32_t)result->processes.count - 1,
                                                         .name = name, .continues = true});
    return (uint32_t)result->threads.count - 1;
}

void job_spread(const struct job *job, struct result *result, uint32_t stack,
                sample_vector *samples) {
    /* By part: its one rank, or UINT32_MAX if it has several. */
    AUTO_FREE uint32_t *ranks = memory_allocate(result->parts.count, sizeof *ranks);
    for (uint32_t id = 1; id < result->ranks.count; id++) {
        uint32_t *rank = &ranks[result->ranks.items[id].part];
        *rank = *rank ? UINT32_MAX : id;
    }
    for (uint32_t part = 1; part <= job->ledgers.count; part++) {
        size_t first = samples->count;
        ledger_spread(&job->ledgers.items[part - 1], stack, samples);
        uint32_t rank = ranks[part] == UINT32_MAX ? 0 : ranks[part];
        if (first == samples->count || (!rank && job->ledgers.count == 1))
            continue;
        uint32_t thread = add_unattributed_thread(result, part, rank);
        for (size_t i = first; i < samples->count; i++)
            samples->items[i].thread = thread;
    }
}
