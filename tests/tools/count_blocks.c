/* count_blocks count|watch SURVEY DIRECTORY PROGRAM...
 * Runs the program with copies of all the functions that the survey saved, and prints what they
 * counted. With `watch`, all their loops are watched. */
#include "collect/collect.h"
#include "collect/loop_host.h"
#include "instrument/bursts.h"
#include "instrument/counts.h"
#include "store/result_directory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *name_of(const struct code_map *map, uint32_t function) {
    return map->result->functions.items[map->functions.items[function].function].name;
}

static void print_counts(const struct loop_host *host) {
    const struct instrument_plan *plan = &host->plan;
    AUTO_FREE struct stretch_count *counts =
        memory_allocate(plan->stretches.count + 1, sizeof *counts);
    exchange_read_counts(&host->exchange, counts);
    VECTOR_FOR_EACH (refusal, &plan->refusals)
        printf("refused\t%s\t%s\n", name_of(plan->map, refusal->function), refusal->reason);
    for (uint32_t i = 0; i < plan->modules.count; i++)
        if (exchange_obstacle(&host->exchange, i))
            printf("missed\t%s\t%s\n",
                   plan->map->result->modules.items[plan->sources.items[i].module].name,
                   exchange_obstacle(&host->exchange, i));
    VECTOR_FOR_EACH (subject, &plan->subjects) {
        for (size_t i = 0; i < subject->stretches.count; i++)
            printf("stretch\t%s\t%" PRIx64 "\t%u\t%" PRIu64 "\t%" PRIu64 "\n",
                   name_of(plan->map, subject->index),
                   subject_code(subject, subject->stretches.items[i].first)->address,
                   subject->stretches.items[i].count, counts[subject->first_stretch + i].runs,
                   counts[subject->first_stretch + i].taken);
    }
}

static void print_bursts(const struct loop_host *host) {
    const struct code_map *map = host->plan.map;
    CLEANUP(burst_deinit) struct burst burst = {0};
    for (uint32_t position = 0; burst_next(&host->exchange, &position, &burst);) {
        size_t steps = 0, accesses = 0;
        for (struct burst_step step; burst_step(&burst, &step); steps++)
            accesses += step.has_address;
        printf("burst\t%s\t%d\t%zu\t%zu\n", name_of(map, map->loops.items[burst.loop].function),
               burst.is_whole, steps, accesses);
    }
}

static struct error *save(const struct loop_host *host, const char *directory) {
    struct result *result = NULL;
    TRY(result_copy(host->plan.map->result, directory, &result));
    counts_record(&host->exchange, result);
    struct error *error = result_save(result);
    result_destroy(result);
    return error;
}

static struct error *run(const struct result *survey, char **arguments, int *status) {
    CLEANUP(code_map_deinit) struct code_map map;
    TRY(code_map_init(&map, survey));
    struct instrument_request request = {&map};
    for (uint32_t i = 1; i < map.functions.count; i++)
        vector_push(&request.functions, i);
    for (uint32_t i = 1; strcmp(arguments[1], "watch") == 0 && i < map.loops.count; i++)
        vector_push(&request.watched, i);
    CLEANUP(loop_host_deinit) struct loop_host host;
    struct error *error = loop_host_init(&host, &request);
    vector_deinit(&request.functions);
    vector_deinit(&request.watched);
    TRY(error);
    int output = dup(STDOUT_FILENO); /* the collector leaves its own to the program */
    AUTO_FREE char *directory = NULL;
    TRY(result_directory_create(arguments[3], "", &directory));
    TRY(collect_run(&(struct collect_options){analyses, SOURCE_LOOPS, directory, .unsampled = true,
                                              .command = arguments + 4,
                                              .loops_segment = host.segment,
                                              .interval_ns = analyses->default_interval_ns,
                                              .follow_children = true, .quiet = true},
                    status));
    dup2(output, STDOUT_FILENO);
    print_counts(&host);
    print_bursts(&host);
    return save(&host, directory);
}

int main(int count, char **arguments) {
    struct result *survey = NULL;
    int status = 0;
    struct error *error =
        count < 5 ? error_usage("too few arguments") : result_load(arguments[2], &survey);
    error = error ? error : run(survey, arguments, &status);
    result_destroy(survey);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        status = 125;
    }
    error_destroy(error);
    return status;
}
