#include "analysis/overview.h"

#include "analysis/call_counts.h"
#include "analysis/snapshot.h"

#include "base/map.h"
#include "base/text.h"
#include "profile/grouping.h"

#include <string.h>

static char *result_option(const struct result *result) {
    CLEANUP(buffer_deinit) struct buffer word = {0};
    text_append_shell_word(&word, result->directory);
    return memory_format("-r %s", buffer_text(&word));
}

static double fraction(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 1;
}

static void read_facts(struct overview *overview, const struct result *result) {
    uint64_t cpu_ns = result_number(result, FACT_CPU_NS);
    uint64_t attributed_ns = result_number(result, FACT_ATTRIBUTED_NS);
    *overview = (struct overview){
        .result = result,
        .elapsed_ns = result_number(result, FACT_ELAPSED_NS),
        .paused_ns = result_number(result, FACT_PAUSED_NS),
        .cpu_ns = cpu_ns,
        .system_ns = MIN(result_number(result, FACT_SYSTEM_NS), cpu_ns),
        .interval_ns = result_number(result, FACT_INTERVAL_NS),
        .tick_interval_ns = result_number(result, FACT_TICK_INTERVAL_NS),
        .has_perf = strcmp(result_fact(result, FACT_SAMPLER), "timer") != 0,
        .samples = result_number(result, FACT_SAMPLES),
        .lost_samples = result_number(result, FACT_LOST_SAMPLES),
        .attributed_fraction = fraction(attributed_ns, cpu_ns),
        .complete_fraction = fraction(result_number(result, FACT_COMPLETE_NS), attributed_ns),
        .ended_cleanly = result_number(result, FACT_ENDED_CLEANLY),
        .result_option = result_option(result),
    };
    overview->is_imported = *result_fact(result, FACT_IMPORTED_FORMAT);
    overview->has_timeline = result_has_times(result);
    overview->knows_completeness =
        !overview->is_imported || result_number(result, FACT_IMPORTED_UNWOUND);
    CLEANUP(map_deinit) struct map pids = {0};
    for (size_t id = 1; id < result->threads.count; id++) {
        const struct result_thread *thread = &result->threads.items[id];
        overview->threads += !thread->continues;
        if (thread->tid)
            map_set(&pids, result->processes.items[thread->process].pid, 1);
    }
    overview->processes = pids.count;
    VECTOR_FOR_EACH (module, &result->modules)
        if (module->kind == MODULE_KERNEL)
            overview->kernel = module;
}

static int compare_functions(const void *left, const void *right) {
    const struct overview_function *first = left;
    const struct overview_function *second = right;
    int order = COMPARE(second->self_ns, first->self_ns);
    return order ? order : COMPARE(first->function, second->function);
}

static int compare_modules(const void *left, const void *right) {
    const struct overview_module *first = left;
    const struct overview_module *second = right;
    int order = COMPARE(second->self_ns, first->self_ns);
    return order ? order : COMPARE(first->module, second->module);
}

static void find_stripped_modules(struct overview *overview) {
    const struct result *result = overview->result;
    AUTO_FREE uint64_t *self_ns = memory_allocate(result->modules.count, sizeof *self_ns);
    VECTOR_FOR_EACH (entry, &overview->functions)
        self_ns[entry->function->module] += entry->self_ns;
    for (size_t id = 1; id < result->modules.count; id++) {
        const struct result_module *module = &result->modules.items[id];
        if (self_ns[id] && module->kind == MODULE_FILE && module->names < NAMES_SYMBOLS)
            vector_push(&overview->stripped, (struct overview_module){module, self_ns[id]});
    }
    vector_sort(&overview->stripped, compare_modules);
}

static struct error *survey_loops(struct overview *overview, struct profile *profile) {
    overview->survey = memory_allocate(1, sizeof *overview->survey);
    TRY(survey_init(overview->survey, profile));
    overview->isa_gap = survey_isa_find_gap(overview->survey);
    if (overview->result->chosen_loops.count <= 1)
        return NULL;
    if (roofline_applies(overview->result)) {
        overview->roofline = memory_allocate(1, sizeof *overview->roofline);
        TRY(roofline_init(overview->roofline, profile));
    }
    overview->suitability = memory_allocate(1, sizeof *overview->suitability);
    return suitability_init(overview->suitability, overview->survey, profile);
}

static struct error *sum_calls(struct overview *overview, const struct profile *profile) {
    const struct result *result = overview->result;
    overview->has_calls = call_counts_exist(result);
    if (!overview->has_calls)
        return NULL;
    AUTO_FREE bool *is_counting = memory_allocate(result->stacks.count, sizeof *is_counting);
    for (size_t id = 1; id < result->stacks.count; id++) {
        const struct result_stack *stack = &result->stacks.items[id];
        uint32_t function =
            result->sites.items[result->locations.items[stack->location].site].function;
        is_counting[id] = is_counting[stack->parent] ||
                          result->functions.items[function].marker == MARKER_CALL_HOOKS;
        overview->counting_ns += is_counting[id] ? profile->stack_ns[id] : 0;
    }
    return call_counts_sum(profile, &overview->calls);
}

struct error *overview_init(struct overview *overview, struct profile *profile) {
    const struct result *result = profile->result;
    read_facts(overview, result);
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    TRY(grouping_init(&grouping, profile, &(struct key_list){{&key_table[KEY_FUNCTION]}, 1},
                      GROUPING_SELF));
    overview->selected_ns = grouping.total_ns;
    VECTOR_FOR_EACH (group, &grouping.groups) {
        uint32_t function = result->sites.items[grouping_subject(&grouping, group).site].function;
        vector_push(&overview->functions,
                    (struct overview_function){&result->functions.items[function], group->self_ns});
    }
    vector_sort(&overview->functions, compare_functions);
    find_stripped_modules(overview);
    if (result_is_survey(result) || snapshot_is_detailed(result))
        TRY(survey_loops(overview, profile));
    TRY(profile_weigh(profile));
    TRY(sum_calls(overview, profile));
    if (data_objects_exist(result))
        TRY(data_objects_init(&overview->data, profile));
    struct key_list io_keys = io_totals_usual_keys();
    TRY(io_totals_init(&overview->io, profile, &io_keys));
    TRY(allocations_init(&overview->allocations, profile,
                         &(struct key_list){{&key_table[KEY_FUNCTION]}, 1}));
    TRY(mpi_overview_init(&overview->mpi, profile));
    return threading_init(&overview->threading, profile);
}

void overview_deinit(struct overview *overview) {
    vector_deinit(&overview->functions);
    vector_deinit(&overview->stripped);
    data_objects_deinit(&overview->data);
    threading_deinit(&overview->threading);
    io_totals_deinit(&overview->io);
    allocations_deinit(&overview->allocations);
    mpi_overview_deinit(&overview->mpi);
    if (overview->roofline)
        roofline_deinit(overview->roofline);
    free(overview->roofline);
    overview->roofline = NULL;
    if (overview->suitability)
        suitability_deinit(overview->suitability);
    free(overview->suitability);
    overview->suitability = NULL;
    if (overview->survey)
        survey_deinit(overview->survey);
    free(overview->survey);
    overview->survey = NULL;
    free(overview->result_option);
    overview->result_option = NULL;
}

const struct overview_function *overview_hottest(const struct overview *overview) {
    VECTOR_FOR_EACH (entry, &overview->functions)
        if (!entry->function->marker)
            return entry;
    return NULL;
}
