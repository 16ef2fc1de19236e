#include "analysis/survey_advice.h"

#include "analysis/quality.h"

#include <string.h>

#define COSTLY_SHARE 0.1
#define ADVISED_LOOP_LIMIT 3

/* Advice has no full stop of its own. */
static const char *next_step(struct advice *advice, const struct overview *overview,
                             const char *remedy) {
    int length = (int)strlen(remedy);
    if (!length)
        return arena_format(&advice->arena, "sonde report survey %s", overview->result_option);
    return arena_format(&advice->arena, "%.*s", length - (remedy[length - 1] == '.'), remedy);
}

void survey_advise_on_scalar_loops(struct advice *advice, const struct overview *overview) {
    struct survey *survey = overview->survey;
    if (!survey || overview->samples < QUALITY_ENOUGH_SAMPLES)
        return;
    CLEANUP(vector_deinit) u32_vector loops = {0};
    survey_list_scalar(survey, COSTLY_SHARE, &loops);
    for (size_t i = 0; i < MIN(loops.count, ADVISED_LOOP_LIMIT); i++) {
        const struct survey_loop *loop = &survey->loops[loops.items[i]];
        struct survey_reason why = survey_explain(survey, loops.items[i]);
        const char *name =
            advice_spoken_name(survey->source.loops.items[loops.items[i]].name,
                               arena_format(&advice->arena, "loop %u", loop->number));
        advice_add(advice,
                   loop->verdict == VERDICT_VECTOR_IDLE
                       ? "A hot loop runs scalar, though it has a vector version"
                   : loop->verdict == VERDICT_VECTORIZED ? "A hot loop is only partly vectorized"
                                                         : "A hot loop is not vectorized",
                   arena_format(&advice->arena, "%s takes %.0f%% of the CPU time; %s%s", name,
                                100 * survey_share(survey, loop->nearest_ns), why.reason.text,
                                why.is_inferred ? " (inferred)" : ""),
                   next_step(advice, overview, why.reason.remedy));
    }
}

void survey_advise_on_isa(struct advice *advice, const struct overview *overview) {
    const struct survey_isa_gap *gap = &overview->isa_gap;
    if (!gap->exists)
        return;
    advice_add(
        advice, "A higher instruction set is available",
        arena_format(&advice->arena,
                     "the CPU has %s, but %.0f%% of the time is in loops with less, mostly %s",
                     vector_isa_name(gap->offered), 100 * overview_share(overview, gap->time_ns),
                     vector_isa_name(gap->used)),
        arena_format(&advice->arena, "Rebuild '%s' with %s", gap->module, gap->flags));
}
