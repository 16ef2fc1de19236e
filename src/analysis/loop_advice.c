#include "analysis/loop_advice.h"

#include "analysis/quality.h"
#include "analysis/snapshot.h"
#include "base/file.h"

#include <string.h>

#define COSTLY_SHARE 0.1
#define ADVISED_LOOP_LIMIT 3
#define LEAST_ADVISED_GAIN 1.05
#define FEW_ITERATIONS 8
#define NEAR_HEADROOM 1.5
#define FAR_HEADROOM 3
#define LOOPY_SHARE 0.25

static bool is_judged(const struct overview *overview) {
    return overview->suitability && overview->samples >= QUALITY_ENOUGH_SAMPLES;
}

static const char *name_of(struct advice *advice, const struct survey *survey, uint32_t id) {
    return advice_spoken_name(survey->source.loops.items[id].name,
                              arena_format(&advice->arena, "loop %u", survey->loops[id].number));
}

/* A pragma that needs a word of caution is left to the report. */
static const char *propose(struct advice *advice, const struct overview *overview, uint32_t id) {
    const struct result *result = overview->result;
    const struct loop_pragma *pragma = &overview->suitability->loops[id].pragma;
    uint32_t file = result->sites.items[overview->survey->source.loops.items[id].site].file;
    if (!pragma->line || *pragma->caution)
        return advice_report_command(advice, overview, "suitability");
    return arena_format(&advice->arena, "Try `%s` before line %u of %s, and build with -fopenmp",
                        pragma->text, pragma->line, file_base_name(result->files.items[file].path));
}

void loop_advise_on_threads(struct advice *advice, const struct overview *overview) {
    const struct suitability *suitability = overview->suitability;
    for (size_t i = 0;
         is_judged(overview) && i < MIN(suitability->ranking.count, ADVISED_LOOP_LIMIT); i++) {
        uint32_t id = suitability->ranking.items[i];
        const struct loop_suitability *loop = &suitability->loops[id];
        if (loop->verdict != SUITABILITY_RECOMMENDED ||
            loop->gains[suitability->team] < LEAST_ADVISED_GAIN)
            continue;
        bool reduces = suitability->dependences.loops.items[id].verdict == DEPENDENCES_REDUCTION;
        advice_add(advice, "Threads may speed up a loop",
                   arena_format(&advice->arena,
                                "%s showed no dependence%s with this input, and the program would "
                                "be %.2f times as fast on %u cores",
                                name_of(advice, overview->survey, id),
                                reduces ? " but a reduction" : "", loop->gains[suitability->team],
                                gain_team_threads(suitability->team)),
                   propose(advice, overview, id));
    }
}

static void advise_on_roof(struct advice *advice, const struct overview *overview,
                           const struct roofline_loop *loop) {
    const struct roofline_bound *bound = &loop->bound;
    const char *evidence = arena_format(
        &advice->arena, "%s takes %.0f%% of the CPU time, and reaches %.0f%% of the %s roof",
        name_of(advice, overview->survey, loop->id), 100 * overview_share(overview, loop->self_ns),
        100 / bound->headroom, bound->name);
    if (bound->headroom >= FAR_HEADROOM)
        advice_add(advice, "A hot loop is far below its roof", evidence,
                   advice_report_command(advice, overview, "roofline"));
    else if (bound->headroom <= NEAR_HEADROOM && strcmp(bound->name, "DRAM") == 0)
        advice_add(advice, "A hot loop may be bound by memory", evidence,
                   "Move fewer bytes: block it for the cache, fuse it with its neighbours, or use "
                   "narrower types");
}

void loop_advise_on_roofs(struct advice *advice, const struct overview *overview) {
    const struct roofline *roofline = overview->roofline;
    if (!roofline || !is_judged(overview))
        return;
    for (size_t i = 0; i < MIN(roofline->loops.count, ADVISED_LOOP_LIMIT); i++) {
        const struct roofline_loop *loop = &roofline->loops.items[i];
        if (loop->has_rates && loop->bound.name &&
            overview_share(overview, loop->self_ns) >= COSTLY_SHARE)
            advise_on_roof(advice, overview, loop);
    }
}

/* Only of the hottest: that the loop over time steps is serial is no news. */
void loop_advise_on_dependences(struct advice *advice, const struct overview *overview) {
    if (!is_judged(overview))
        return;
    const struct survey *survey = overview->survey;
    VECTOR_FOR_EACH (id, &survey->ranking) {
        double share = survey_share(survey, survey->loops[*id].time.self_ns);
        const struct loop_suitability *loop = &overview->suitability->loops[*id];
        if (share < COSTLY_SHARE || loop->verdict != SUITABILITY_DEPENDENT)
            continue;
        advice_add(advice, "A hot loop cannot be threaded as it is",
                   arena_format(&advice->arena, "%s takes %.0f%% of the CPU time; %s",
                                name_of(advice, survey, *id), 100 * share, loop->why),
                   advice_report_command(advice, overview, "dependencies"));
        return;
    }
}

void loop_advise_on_short_trips(struct advice *advice, const struct overview *overview) {
    if (!is_judged(overview))
        return;
    const struct survey *survey = overview->survey;
    VECTOR_FOR_EACH (id, &survey->ranking) {
        double share = survey_share(survey, survey->loops[*id].time.self_ns);
        const struct loop_count *count = &overview->suitability->counts.loops[*id];
        if (share < COSTLY_SHARE || !count->has_iterations ||
            count->iterations / FEW_ITERATIONS >= count->entries)
            continue;
        advice_add(advice, "A hot loop has too few iterations to fill vectors",
                   arena_format(&advice->arena,
                                "%s takes %.0f%% of the CPU time, with %.1f iterations an entry",
                                name_of(advice, survey, *id), 100 * share,
                                (double)count->iterations / (double)count->entries),
                   "Make a longer loop the innermost, or make its count a constant so that it is "
                   "unrolled");
        return;
    }
}

/* Collects an analysis with this result as its survey. */
static const char *command_from(struct advice *advice, const struct overview *overview,
                                const char *analysis) {
    const char *directory = overview->result_option + strlen("-r ");
    return advice_collect_command(
        advice, overview->result,
        arena_format(&advice->arena, "%s --from %s", analysis, directory));
}

/* Of the loops that no threads run yet, and that were not watched. */
static uint64_t unwatched_serial_ns(const struct overview *overview) {
    const struct survey *survey = overview->survey;
    bool is_serial = overview->threads <= overview->processes ||
                     overview->cpu_ns <= overview_recorded_ns(overview) * overview->processes;
    return is_serial && !dependences_exist(overview->result)
               ? survey->vectorized_ns + survey->scalar_ns
               : 0;
}

void loop_advise_on_next_analyses(struct advice *advice, const struct overview *overview) {
    const struct result *result = overview->result;
    const struct survey *survey = overview->survey;
    if (!survey || overview->samples < QUALITY_ENOUGH_SAMPLES || overview->is_imported ||
        snapshot_is_detailed(result) || *result_fact(result, FACT_ATTACHED_PID))
        return;
    double share = survey_share(survey, survey->vectorized_ns + survey->scalar_ns);
    if (share >= LOOPY_SHARE && !overview->roofline && !dependences_exist(result))
        advice_add(advice, "See how far the loops are from this machine's limits",
                   arena_format(&advice->arena, "they take %.0f%% of the CPU time", 100 * share),
                   command_from(advice, overview, "roofline"));
    if (survey_share(survey, unwatched_serial_ns(overview)) >= LOOPY_SHARE)
        advice_add(advice, "See which loops threads would speed up",
                   "the program keeps no more than one CPU busy",
                   command_from(advice, overview, "dependencies"));
}
