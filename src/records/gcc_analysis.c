#include "records/gcc_analysis.h"

#include "base/text.h"
#include "records/record_input.h"

#include <string.h>

#define FIGURE_LIMIT 1000000

/* Failures that a loop which is vectorized in the end has too, or that only repeat another. */
static const char *const noise[] = {
    "no vectype for",
    "unsupported data-type",
    "alignment",
    "bad data references",
    "bad operation",
    "bad loop form",
    "Bad inner loop",
    "not consecutive access",
    "Build SLP",
    "SLP",
    "reduc op not",
    "versioning for alias required",
    "can't determine dependence",
    "can't determine vectorization",
    "op not supported by target",
    "no optab",
    "partial vectors",
    "interleaving",
    "cost model:",
    "no array mode",
    "unexpected pattern",
    "no grouped stores",
    "splitting region",
    "permut",
    "function calls or data references",
    "bad size of access",
    "disjoint",
    "Unknown def-use",
};

static const char *after(const char *line, const char *prefix) {
    return text_starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

static void take_figure(const char *line, const char *prefix, double *figure) {
    const char *digits = after(line, prefix);
    if (!digits)
        return;
    long value = strtol(digits, NULL, 10);
    *figure = value > 0 && value < FIGURE_LIMIT ? (double)value : 0;
}

static void take_costs(struct gcc_analysis *analysis, const char *line) {
    take_figure(line, "vectorization factor = ", &analysis->factor);
    take_figure(line, "vectorization_factor = ", &analysis->factor);
    take_figure(line, "Scalar iteration cost: ", &analysis->scalar_cost);
    take_figure(line, "Vector inside of loop cost: ", &analysis->vector_cost);
    const char *mode = after(line, "***** Analysis succeeded with vector mode ");
    if (mode && !analysis->has_chosen && analysis->mode_count < GCC_MODE_LIMIT) {
        analysis->modes[analysis->mode_count].name_hash = text_hash(mode);
        analysis->modes[analysis->mode_count++].gain =
            analysis->vector_cost ? analysis->scalar_cost * analysis->factor / analysis->vector_cost
                                  : 0;
    }
    if (after(line, "***** Analysis"))
        analysis->factor = analysis->scalar_cost = analysis->vector_cost = 0;
    mode = after(line, "***** Choosing vector mode ");
    for (size_t i = 0; mode && i < analysis->mode_count; i++) {
        if (analysis->modes[i].name_hash == text_hash(mode)) {
            analysis->chosen_mode = i;
            analysis->has_chosen = true;
        }
    }
}

static bool is_noise(const char *line) {
    const char *reason = after(line, "not vectorized");
    const char *words = reason && *reason ? reason + 1 : line;
    size_t length = strcspn(words, ":");
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        if (memmem(words, length + !!words[length], noise[i], strlen(noise[i])))
            return true;
    return false;
}

void gcc_analysis_take(struct gcc_analysis *analysis, const char *line, bool is_failure) {
    line += strspn(line, " ");
    take_costs(analysis, line);
    if (is_failure ? !is_noise(line) : after(line, "using an in-order") != NULL) {
        const char *reason = after(line, "not vectorized: ");
        record_add_message(&analysis->messages, reason ?: line, strlen(reason ?: line));
    }
}

enum gcc_outcome gcc_outcome_of(const char *message) {
    message += strspn(message, " ");
    if (after(message, "loop vectorized"))
        return GCC_VECTORIZED;
    return after(message, "couldn't vectorize loop") ? GCC_NOT_VECTORIZED : GCC_NO_OUTCOME;
}

void gcc_analysis_finish(struct gcc_analysis *analysis, struct record *record,
                         struct recorded_loop loop, const char *outcome) {
    loop.is_vectorized = gcc_outcome_of(outcome) == GCC_VECTORIZED;
    if (loop.is_vectorized) {
        outcome += strspn(outcome, " ");
        analysis->messages.size = 0;
        record_add_message(&analysis->messages, outcome, strcspn(outcome, "\n"));
        loop.gain = analysis->modes[analysis->chosen_mode].gain;
    }
    loop.function = arena_copy_string(&record->arena, loop.function);
    loop.file = arena_copy_string(&record->arena, loop.file);
    loop.messages = arena_copy_string(&record->arena, buffer_text(&analysis->messages));
    if (loop.line)
        vector_push(&record->loops, loop);
    gcc_analysis_forget(analysis);
}

void gcc_analysis_forget(struct gcc_analysis *analysis) {
    *analysis = (struct gcc_analysis){.messages = analysis->messages};
    analysis->messages.size = 0;
}

void gcc_analysis_deinit(struct gcc_analysis *analysis) {
    buffer_deinit(&analysis->messages);
}
