#include "analysis/suitability.h"

#include "analysis/parallel_time.h"
#include "base/clock.h"
#include "loops/build_options.h"
#include "profile/column.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define LEAST_LOOP_SPEEDUP 1.2
#define LEAST_PROGRAM_GAIN 1.02
#define NESTED_SHARE 0.1 /* of a loop's time, spent within a better loop */

struct judge {
    struct suitability *suitability;
    const struct survey *survey;
    const struct profile *profile;
};

void suitability_deinit(struct suitability *suitability) {
    arena_deinit(&suitability->arena);
    loop_counts_deinit(&suitability->counts);
    dependences_deinit(&suitability->dependences);
    free(suitability->loops);
    vector_deinit(&suitability->ranking);
}

static double best_gain(const struct loop_suitability *loop, size_t largest_team) {
    double best = 0;
    for (size_t team = 0; team <= largest_team; team++)
        best = fmax(best, loop->gains[team]);
    return best;
}

static void decide(struct loop_suitability *loop, enum suitability_verdict verdict,
                   const char *why) {
    loop->verdict = verdict;
    loop->why = why;
}

static void predict(struct suitability *suitability, struct loop_suitability *loop) {
    const struct gain_machine *machine = &suitability->machine;
    struct gain_loop work = loop->work;
    double quickest_ns = INFINITY;
    for (size_t team = 0; team < GAIN_TEAM_COUNT; team++) {
        loop->gains[team] = gain_of_program(machine, work, team, suitability->program_ns);
        quickest_ns = fmin(quickest_ns, gain_threaded_ns(machine, work, team));
    }
    const char *grain =
        arena_format(&suitability->arena,
                     "an entry has %.0f iterations in %.*f us, and a fork and join takes %.1f us",
                     work.iterations / work.entries, work.time_ns / work.entries < 1e5 ? 2 : 0,
                     work.time_ns / work.entries / NS_PER_US, machine->fork_join_ns[0] / NS_PER_US);
    if (work.time_ns < LEAST_LOOP_SPEEDUP * quickest_ns)
        decide(loop, SUITABILITY_TOO_SHORT, grain);
    else if (best_gain(loop, GAIN_TEAM_COUNT - 1) < LEAST_PROGRAM_GAIN)
        decide(loop, SUITABILITY_LITTLE_TIME,
               arena_format(&suitability->arena, "it has only %.1f%% of the elapsed time",
                            100 * work.time_ns / suitability->program_ns));
    else
        decide(loop, SUITABILITY_RECOMMENDED, grain);
}

/* NULL if a gain can be predicted. */
static const char *find_lack(const struct judge *judge, uint32_t id) {
    const struct loop_count *count = &judge->suitability->counts.loops[id];
    if (judge->suitability->dependences.loops.items[id].verdict < DEPENDENCES_NONE_SEEN)
        return "too few of its iterations were seen";
    if (!count->is_counted || !count->has_iterations || !count->entries || !count->iterations)
        return count->reason ? count->reason : "its iterations were not counted";
    const char *mismatch = result_fact(judge->profile->result, FACT_COUNTS_MISMATCH);
    if (*mismatch)
        return arena_format(&judge->suitability->arena,
                            "its counts and its time are not of the same work: %s", mismatch);
    if (selection_is_partial(judge->profile->selection))
        return "its counts are of the whole run, and a filter keeps only a part of its time";
    return NULL;
}

static void judge_loop(const struct judge *judge, uint32_t id, uint64_t parallel_ns) {
    struct suitability *suitability = judge->suitability;
    struct loop_suitability *loop = &suitability->loops[id];
    const struct loop_dependences *seen = &suitability->dependences.loops.items[id];
    const struct loop_count *count = &suitability->counts.loops[id];
    uint64_t time_ns = judge->survey->loops[id].time.total_ns;
    const char *lack = find_lack(judge, id);
    loop->work =
        (struct gain_loop){(double)time_ns, (double)count->entries, (double)count->iterations};
    if (parallel_ns > time_ns / 2)
        decide(loop, SUITABILITY_ALREADY_PARALLEL,
               "most of its time is in a parallel region, or in code that several threads run");
    else if (seen->verdict > DEPENDENCES_REDUCTION)
        decide(loop, SUITABILITY_DEPENDENT,
               arena_format(&suitability->arena, "a %s dependence ties its iterations together",
                            dependences_verdict_name(seen->verdict)));
    else if (lack)
        decide(loop, SUITABILITY_UNKNOWN, lack);
    else
        predict(suitability, loop);
    if (loop->verdict == SUITABILITY_RECOMMENDED && dependences_may_hide(seen))
        decide(loop, SUITABILITY_UNVERIFIED,
               arena_format(&suitability->arena, "a dependence may hide in what was not seen: %s",
                            dependences_unseen_text(seen, &suitability->arena)));
}

static int compare_loops(const void *left, const void *right, void *context) {
    const struct suitability *suitability = context;
    uint32_t left_id = *(const uint32_t *)left, right_id = *(const uint32_t *)right;
    const struct loop_suitability *first = &suitability->loops[left_id];
    const struct loop_suitability *second = &suitability->loops[right_id];
    int order = COMPARE(second->verdict, first->verdict);
    if (!order)
        order = COMPARE(best_gain(second, suitability->team), best_gain(first, suitability->team));
    if (!order)
        order = COMPARE(second->work.time_ns, first->work.time_ns);
    return order ? order : COMPARE(left_id, right_id);
}

static void rank(struct suitability *suitability) {
    u32_vector *ranking = &suitability->ranking;
    if (ranking->count)
        qsort_r(ranking->items, ranking->count, sizeof(uint32_t), compare_loops, suitability);
}

/* Loops nest through calls too, so it is the stacks that tell. The best loop of a nest comes first.
 */
static void set_nested_back(const struct judge *judge) {
    struct suitability *suitability = judge->suitability;
    const u32_vector *ranking = &suitability->ranking;
    for (size_t i = 0; i < ranking->count; i++) {
        uint32_t best = ranking->items[i];
        if (suitability->loops[best].verdict != SUITABILITY_RECOMMENDED)
            continue;
        AUTO_FREE uint64_t *shared_ns = parallel_time_within(judge->survey, judge->profile, best);
        for (size_t j = i + 1; j < ranking->count; j++) {
            struct loop_suitability *other = &suitability->loops[ranking->items[j]];
            if (other->verdict == SUITABILITY_RECOMMENDED &&
                (double)shared_ns[ranking->items[j]] >= NESTED_SHARE * other->work.time_ns)
                decide(other, SUITABILITY_NESTED,
                       arena_format(&suitability->arena, "loop %u, of the same nest, gains more",
                                    judge->survey->loops[best].number));
        }
    }
}

static enum source_syntax find_syntax(const char *producer, const char *path) {
    const char *extension = strrchr(path, '.');
    if (build_options_read(producer, path).language != LANGUAGE_FORTRAN)
        return SYNTAX_C;
    return extension && (strcasecmp(extension, ".f") == 0 || strcasecmp(extension, ".for") == 0)
               ? SYNTAX_FIXED_FORTRAN
               : SYNTAX_FORTRAN;
}

/* The line of the loop's own function that a site is on, or was inlined at; or 0. */
static uint32_t own_line(const struct result *result, const struct result_site *loop, uint32_t id) {
    for (; id; id = result->sites.items[id].host)
        if (result->sites.items[id].function == loop->function &&
            result->sites.items[id].file == loop->file)
            return result->sites.items[id].line;
    return 0;
}

static struct error *write_pragma(const struct judge *judge, uint32_t id) {
    const struct result *result = judge->profile->result;
    const struct source_loops *source = &judge->survey->source;
    const struct result_site *site = &result->sites.items[source->loops.items[id].site];
    const struct result_file *file = &result->files.items[site->file];
    uint32_t owner = source->map.functions.items[source->loops.items[id].function].function;
    const char *producer = result->functions.items[owner].flags;
    if (build_options_read(producer, file->path).language == LANGUAGE_RUST)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (file->source)
        TRY(result_read_blob(result, file->source, &text));
    CLEANUP(source_tokens_deinit) struct source_tokens tokens;
    source_tokens_init(&tokens, buffer_span(&text), find_syntax(producer, file->path));
    CLEANUP(vector_deinit) VECTOR(struct pragma_hint) hints = {0};
    VECTOR_FOR_EACH (found, &judge->suitability->dependences.loops.items[id].found) {
        const char *operation = found->kind == DEPENDENCE_REDUCTION ? found->operation : NULL;
        if (operation || found->kind == DEPENDENCE_PRIVATE)
            vector_push(&hints,
                        (struct pragma_hint){own_line(result, site, found->sink_site), operation});
    }
    judge->suitability->loops[id].pragma = loop_pragma_write(
        &tokens, site->line, hints.items, hints.count, &judge->suitability->arena);
    return NULL;
}

/* Only the source tells whether it was the compiler that kept a load for the next iteration. */
static void judge_kept_loads(struct suitability *suitability, uint32_t id) {
    struct loop_suitability *loop = &suitability->loops[id];
    bool keeps_load = false;
    VECTOR_FOR_EACH (found, &suitability->dependences.loops.items[id].found)
        keeps_load |= found->kind == DEPENDENCE_KEPT_LOAD;
    if (keeps_load && loop->pragma.handed_on) {
        const char *why =
            arena_format(&suitability->arena,
                         "`%s` hands a loaded value to the next iteration; load it again instead",
                         loop->pragma.handed_on);
        *loop = (struct loop_suitability){SUITABILITY_DEPENDENT, why, loop->work,
                                          .pragma = {"", 0, ""}};
    } else if (keeps_load && !loop->pragma.is_read && loop->verdict == SUITABILITY_RECOMMENDED) {
        decide(loop, SUITABILITY_UNVERIFIED,
               "a loaded value is kept for the next iteration, and only its source can tell who "
               "did that");
    }
}

static bool deserves_pragma(const struct suitability *suitability, uint32_t id) {
    const struct loop_dependences *seen = &suitability->dependences.loops.items[id];
    if (suitability->loops[id].verdict == SUITABILITY_UNKNOWN)
        return seen->verdict >= DEPENDENCES_NONE_SEEN && !dependences_may_hide(seen);
    return suitability->loops[id].verdict >= SUITABILITY_UNVERIFIED;
}

static void read_machine(struct suitability *suitability, const struct result *result) {
    uint64_t elapsed_ns = result_number(result, FACT_ELAPSED_NS);
    elapsed_ns -= MIN(elapsed_ns, result_number(result, FACT_PAUSED_NS));
    suitability->program_ns = (double)elapsed_ns * (double)MAX(result->ranks.count - 1, 1);
    suitability->machine = gain_machine_of(result);
    while (suitability->team + 1 < GAIN_TEAM_COUNT &&
           gain_team_threads(suitability->team + 1) <= result_number(result, FACT_CPU_COUNT))
        suitability->team++;
}

struct error *suitability_init(struct suitability *suitability, const struct survey *survey,
                               const struct profile *profile) {
    *suitability = (struct suitability){0};
    struct judge judge = {suitability, survey, profile};
    read_machine(suitability, profile->result);
    loop_counts_init(&suitability->counts, &survey->source);
    dependences_init(&suitability->dependences, &survey->source);
    suitability->loops = memory_allocate(survey->source.loops.count, sizeof *suitability->loops);
    for (size_t id = 0; id < survey->source.loops.count; id++)
        suitability->loops[id] = (struct loop_suitability){.why = "", .pragma = {"", 0, ""}};
    if (!dependences_exist(profile->result))
        return NULL;
    AUTO_FREE uint64_t *parallel_ns = NULL;
    TRY(parallel_time_find(survey, profile, &parallel_ns));
    VECTOR_FOR_EACH (id, &survey->ranking) {
        if (suitability->dependences.loops.items[*id].verdict == DEPENDENCES_NOT_WATCHED)
            continue;
        vector_push(&suitability->ranking, *id);
        judge_loop(&judge, *id, parallel_ns[*id]);
        if (deserves_pragma(suitability, *id))
            TRY(write_pragma(&judge, *id));
        judge_kept_loads(suitability, *id);
    }
    rank(suitability);
    set_nested_back(&judge);
    rank(suitability);
    return NULL;
}

const char *suitability_verdict_name(enum suitability_verdict verdict) {
    static const char *const names[] = {
        [SUITABILITY_NOT_WATCHED] = "",
        [SUITABILITY_ALREADY_PARALLEL] = "Already Parallel",
        [SUITABILITY_DEPENDENT] = "Dependent",
        [SUITABILITY_UNKNOWN] = "Unknown",
        [SUITABILITY_TOO_SHORT] = "Too Short",
        [SUITABILITY_LITTLE_TIME] = "Little Time",
        [SUITABILITY_UNVERIFIED] = "Unverified",
        [SUITABILITY_NESTED] = "Nested",
        [SUITABILITY_RECOMMENDED] = "Recommended",
    };
    return names[verdict];
}

uint64_t suitability_gain_bits(const struct loop_suitability *loop, size_t team) {
    return loop->gains[team] > 0 ? real_to_bits(round(100 * loop->gains[team]) / 100) : CELL_BLANK;
}
