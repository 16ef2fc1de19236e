#include "analysis/survey.h"

#include "profile/loop_times.h"

#include <elf.h>
#include <string.h>

#define WORKING_OUTER_SHARE 0.05
#define DRIVER_CALL_RATIO 200
#define IDLE_CALLEE_RATIO 50

void survey_deinit(struct survey *survey) {
    source_loops_deinit(&survey->source);
    arena_deinit(&survey->arena);
    free(survey->loops);
    free(survey->versions);
    free(survey->remarks);
    vector_deinit(&survey->ranking);
}

static struct error *take_times(struct survey *survey, const struct profile *profile) {
    const struct source_loops *source = &survey->source;
    CLEANUP(loop_times_deinit) struct loop_times times;
    loop_times_init(&times, source, profile->stack_ns);
    AUTO_FREE uint32_t *numbers = memory_allocate(source->loops.count, sizeof *numbers);
    TRY(loop_times_number(source, selection_is_partial(profile->selection) ? NULL : &times,
                          numbers));
    for (size_t id = 0; id < source->loops.count; id++)
        survey->loops[id] =
            (struct survey_loop){times.loops[id], times.nearest_ns[id], .number = numbers[id]};
    for (size_t id = 0; id < source->versions.count; id++)
        survey->versions[id].time = times.versions[id];
    VECTOR_FOR_EACH (id, &times.ranking)
        vector_push(&survey->ranking, *id);
    return NULL;
}

/* The total time of a loop's versions, by what they say of the path that it took. */
struct paths {
    uint64_t vector_ns, edge_ns, scalar_ns; /* edges are remainders and peeled iterations */
    uint64_t doubtful_ns;
};

static struct paths weigh_paths(const struct survey *survey, const struct source_loop *source) {
    struct paths paths = {0};
    for (uint32_t i = 0, id = source->first_version; i < source->version_count; i++, id++) {
        const struct loop_version *version = &survey->source.versions.items[id];
        uint64_t time_ns = survey->versions[id].time.total_ns;
        if (version->traits.is_doubtful)
            paths.doubtful_ns += time_ns;
        else if (survey_is_vector_kind(version->kind))
            paths.vector_ns += time_ns;
        else if (version->kind == VERSION_SCALAR)
            paths.scalar_ns += time_ns;
        else
            paths.edge_ns += time_ns;
    }
    return paths;
}

/* A few samples in a remainder do not show that the body before it did less. */
static enum survey_verdict decide(const struct source_loop *source, struct paths paths,
                                  bool is_telling) {
    if (paths.doubtful_ns && paths.doubtful_ns >= paths.vector_ns + paths.edge_ns + paths.scalar_ns)
        return VERDICT_DOUBTFUL;
    if (!source->has_vector_version)
        return VERDICT_SCALAR;
    bool is_idle = is_telling ? paths.scalar_ns + paths.edge_ns > paths.vector_ns
                              : paths.scalar_ns > paths.vector_ns + paths.edge_ns;
    return is_idle ? VERDICT_VECTOR_IDLE : VERDICT_VECTORIZED;
}

static void judge(struct survey *survey, uint32_t loop_id, uint64_t telling_ns) {
    const struct source_loop *source = &survey->source.loops.items[loop_id];
    struct survey_loop *loop = &survey->loops[loop_id];
    struct paths paths = weigh_paths(survey, source);
    bool is_telling = loop->time.total_ns >= telling_ns;
    bool skips_vectors = is_telling && !paths.vector_ns && !paths.doubtful_ns;
    loop->verdict = decide(source, paths, is_telling);
    for (uint32_t i = 0, id = source->first_version; i < source->version_count; i++, id++) {
        struct survey_version *version = &survey->versions[id];
        enum version_kind kind = survey->source.versions.items[id].kind;
        /* One machine loop may be both the remainder, and the way out of a failed test. */
        bool is_way_out = kind == VERSION_REMAINDER && source->is_multiversioned && skips_vectors &&
                          version->time.total_ns && !paths.scalar_ns;
        version->kind = is_way_out ? VERSION_SCALAR : kind;
        /* A remainder is too brief to be missed, as long as its body ran. */
        version->is_not_executed = kind == VERSION_VECTOR_BODY
                                       ? is_telling && !version->time.total_ns
                                       : kind == VERSION_VECTOR_REMAINDER && skips_vectors;
        if (survey_is_vector_kind(kind))
            loop->vector_ns += version->time.self_ns;
        if (survey_is_vector_kind(kind) == (loop->verdict == VERDICT_VECTORIZED) &&
            (!loop->leading_version ||
             version->time.total_ns > survey->versions[loop->leading_version].time.total_ns))
            loop->leading_version = id;
    }
    if (!loop->leading_version)
        loop->leading_version = source->first_version;
}

static uint64_t sample_ns(const struct result *result) {
    uint64_t interval_ns = result_number(result, FACT_INTERVAL_NS);
    if (strstr(result_fact(result, FACT_SAMPLER), "perf"))
        return interval_ns;
    return MAX(interval_ns, result_number(result, FACT_TICK_INTERVAL_NS));
}

/* Where time counts that is in no loop. */
static uint64_t *rest_of(struct survey *survey, const struct result *result, uint32_t location) {
    uint32_t module_id = result->locations.items[location].module;
    const struct result_module *module = &result->modules.items[module_id];
    if (module->kind != MODULE_FILE && module->kind != MODULE_VDSO)
        return &survey->codeless_ns;
    if (module->machine && module->machine != EM_X86_64 && module->machine != EM_386)
        return &survey->foreign_ns;
    return survey->source.map.locations.items[location].function ? &survey->outside_ns
                                                                 : &survey->unsaved_ns;
}

static void add_up(struct survey *survey, const struct profile *profile) {
    survey->whole_ns = profile->total_ns;
    for (size_t id = 0; id < profile->result->stacks.count; id++) {
        uint32_t location = profile->result->stacks.items[id].location;
        if (profile->stack_ns[id] && !survey->source.location_versions.items[location])
            *rest_of(survey, profile->result, location) += profile->stack_ns[id];
    }
    VECTOR_FOR_EACH (id, &survey->ranking) {
        const struct survey_loop *loop = &survey->loops[*id];
        if (loop->verdict == VERDICT_DOUBTFUL) {
            survey->doubtful_ns += loop->time.self_ns;
        } else if (loop->verdict == VERDICT_VECTORIZED) {
            survey->vectorized_ns += loop->time.self_ns;
            survey->vectorized_count += loop->time.self_ns > 0;
        } else {
            survey->scalar_ns += loop->time.self_ns;
            survey->scalar_count += loop->time.self_ns > 0;
        }
    }
}

/* A filter, or stacks that are cut short, would hide the callees' time. */
static void find_idle_callees(struct survey *survey, const struct profile *profile) {
    if (selection_is_partial(profile->selection) ||
        result_number(profile->result, FACT_COMPLETE_NS) < survey->whole_ns / 2)
        return;
    uint64_t least_ns = IDLE_CALLEE_RATIO * sample_ns(profile->result);
    VECTOR_FOR_EACH (id, &survey->ranking) {
        struct amounts time = survey->loops[*id].time;
        survey->loops[*id].has_idle_callees =
            time.total_ns >= least_ns &&
            time.total_ns - time.self_ns <= time.total_ns / IDLE_CALLEE_RATIO;
    }
}

struct error *survey_init(struct survey *survey, struct profile *profile) {
    *survey = (struct survey){0};
    const struct source_loops *source = &survey->source;
    TRY(profile_weigh(profile));
    TRY(source_loops_init(&survey->source, profile->result));
    survey->loops = memory_allocate(source->loops.count, sizeof *survey->loops);
    survey->versions = memory_allocate(source->versions.count, sizeof *survey->versions);
    survey->remarks = memory_allocate(source->loops.count, sizeof *survey->remarks);
    loop_remarks_find(source, survey->remarks, &survey->arena);
    TRY(take_times(survey, profile));
    uint64_t telling_ns = MAX(SURVEY_TELLING_SAMPLES * sample_ns(profile->result), 1);
    for (uint32_t id = 1; id < source->loops.count; id++)
        judge(survey, id, telling_ns);
    add_up(survey, profile);
    find_idle_callees(survey, profile);
    return NULL;
}

static bool sums_in_order(const struct survey *survey, const struct survey_loop *loop) {
    return loop->verdict == VERDICT_VECTORIZED &&
           survey->source.versions.items[loop->leading_version].traits.sums_in_order;
}

static struct survey_reason find_reason(struct survey *survey, uint32_t loop) {
    const struct survey_loop *judged = &survey->loops[loop];
    const struct loop_remark *remark = &survey->remarks[loop];
    if (sums_in_order(survey, judged))
        return (struct survey_reason){
            {REASON_ORDERED_REDUCTION,
             "its sum stays scalar: an ordered floating-point reduction adds the lanes one by one",
             loop_reason_remedy(&survey->source, loop, REASON_ORDERED_REDUCTION, &survey->arena)},
            .is_inferred = true};
    if (!survey_is_scalar(judged))
        return (struct survey_reason){{REASON_UNKNOWN, "", ""}};
    if (judged->verdict == VERDICT_VECTOR_IDLE &&
        survey->versions[judged->leading_version].kind != VERSION_SCALAR)
        return (struct survey_reason){
            {REASON_NOT_PROFITABLE,
             "most of its time goes to the iterations that are left over from whole vectors",
             "Give it more iterations each time that it starts, or pad their number to a multiple "
             "of the vector's length"},
            .is_inferred = true};
    if (judged->verdict == VERDICT_SCALAR && remark->is_known && !remark->is_vectorized &&
        remark->reason != REASON_UNKNOWN)
        return (struct survey_reason){
            {remark->reason, remark->text,
             loop_reason_remedy(&survey->source, loop, remark->reason, &survey->arena)}};
    return (struct survey_reason){loop_reason_infer(&survey->source, loop, &survey->arena),
                                  .is_inferred = true};
}

struct survey_reason survey_explain(struct survey *survey, uint32_t loop) {
    struct survey_reason why = find_reason(survey, loop);
    if (why.reason.kind == REASON_CALL && survey->loops[loop].has_idle_callees)
        why.reason = loop_reason_for_rare_call(&survey->source, loop, why.reason, &survey->arena);
    return why;
}

static int compare_nearest(const void *left, const void *right, void *context) {
    const struct survey_loop *loops = context;
    const struct survey_loop *first = &loops[*(const uint32_t *)left];
    const struct survey_loop *second = &loops[*(const uint32_t *)right];
    int order = COMPARE(second->nearest_ns, first->nearest_ns);
    return order ? order : COMPARE(first->number, second->number);
}

static bool is_outer(const struct survey *survey, const struct survey_loop *loop) {
    const struct code_map *map = &survey->source.map;
    uint32_t id = survey->source.versions.items[loop->leading_version].machine_loop;
    const struct mapped_loop *mapped = &map->loops.items[id];
    return id &&
           map->functions.items[mapped->function].forest.loops.items[mapped->index].has_children;
}

/* A loop that only drives others, or long calls, has nothing to gain from vectors. */
static bool is_driver(const struct survey *survey, const struct survey_loop *loop) {
    if (is_outer(survey, loop))
        return survey_share(survey, loop->time.self_ns) < WORKING_OUTER_SHARE;
    return loop->time.self_ns < loop->nearest_ns / DRIVER_CALL_RATIO;
}

void survey_list_scalar(const struct survey *survey, double least_share, u32_vector *loops) {
    VECTOR_FOR_EACH (id, &survey->ranking) {
        const struct survey_loop *loop = &survey->loops[*id];
        if ((survey_is_scalar(loop) || sums_in_order(survey, loop)) && !is_driver(survey, loop) &&
            survey_share(survey, loop->nearest_ns) >= least_share)
            vector_push(loops, *id);
    }
    if (loops->count)
        qsort_r(loops->items, loops->count, sizeof(uint32_t), compare_nearest, survey->loops);
}

const char *survey_version_name(enum version_kind kind) {
    static const char *const names[] = {[VERSION_SCALAR] = "Scalar",
                                        [VERSION_VECTOR_BODY] = "Vectorized (Body)",
                                        [VERSION_VECTOR_REMAINDER] = "Vectorized (Remainder)",
                                        [VERSION_REMAINDER] = "Remainder",
                                        [VERSION_PEELED] = "Peeled"};
    return names[kind];
}

const char *survey_verdict_name(enum survey_verdict verdict) {
    if (verdict == VERDICT_DOUBTFUL)
        return "Unknown";
    return verdict == VERDICT_VECTORIZED ? "Vectorized" : "Scalar";
}
