/* `aps`: the performance snapshot, in a result that is named for the day. */
#include "base/spelling.h"
#include "collect/analysis.h"
#include "compat/job_naming.h"
#include "compat/mpi_tools.h"
#include "compat/reading.h"

#include <string.h>
#include <time.h>

/* The ranks of a job begin within this time, perhaps on both sides of midnight. */
#define LAUNCH_TIME_S 600

static const char help[] =
    "Usage: [mpirun ...] aps [OPTIONS] PROGRAM [ARG...]\n"
    "       aps --report [OPTIONS OF aps-report] RESULT\n"
    "\n"
    "  -r, --result-dir DIR        the default is aps_result_YYYYMMDD\n"
    "      --start-paused          record from MPI_Pcontrol(1) or __itt_resume() on\n"
    "  -I, --mpi-imbalance 0|1|2   above 0, trace MPI, to find the waits in each function\n"
    "  -c, --collection-mode LIST  hwc, omp, mpi or all; everything is collected anyway\n"
    "  -L, --stat-level 0-5        likewise\n"
    "      --report                print the summary, and write it as HTML\n"
    "\n"
    "Sonde's own command is `sonde collect performance-snapshot -- PROGRAM`.\n";

static struct error *read_level(const char *name, const char *typed, char most, int *level) {
    if (typed[0] < '0' || typed[0] > most || typed[1])
        return error_usage("%s is '%s'; give a number from 0 to %c", name, typed, most);
    *level = typed[0] - '0';
    return NULL;
}

static struct error *take_level(struct translation *translation, const char *typed) {
    (void)translation;
    int level = 0;
    TRY(read_level("--stat-level", typed, '5', &level));
    compat_note("--stat-level has no effect here: sizes and pairs of ranks are always counted");
    return NULL;
}

static struct error *take_modes(struct translation *translation, const char *typed) {
    char *modes = arena_copy_string(&translation->arena, spelling_name(&translation->arena, typed));
    for (const char *mode; (mode = strsep(&modes, ","));)
        if (!strstr(",hwc,omp,mpi,all,", arena_format(&translation->arena, ",%s,", mode)))
            return error_usage("there is no collection mode '%s'; give hwc, omp, mpi or all", mode);
    compat_note("--collection-mode has no effect here: all that the machine allows is collected");
    return NULL;
}

/* Some guides put VTune's -collect and its analyses after aps. */
static struct error *skip_analyses(struct translation *translation, const char *first) {
    if (!analysis_find(spelling_name(&translation->arena, first)))
        return error_usage("'%s' is no analysis, and aps needs none; leave out -collect", first);
    for (struct words ahead = translation->words;; translation->words = ahead) {
        struct word word = words_take(&ahead);
        if (word.kind != WORD_BARE || !analysis_find(word.name))
            break;
    }
    compat_note("-collect has no effect here: a snapshot has the hotspots too, which `sonde report "
                "hotspots` shows");
    return NULL;
}

static const struct foreign_option options[] = {
    {"result-dir", 'r', true, TREAT_KEEP},
    {"start-paused", 0, false, TREAT_PASS},
    {"mpi-imbalance", 'I', true, TREAT_KEEP},
    {"collection-mode", 'c', true, .translate = take_modes},
    {"stat-level", 'L', true, .translate = take_level},
    {"collect", 0, true, .translate = skip_analyses},
    {"tmp-dir", 0, true, TREAT_IGNORE, "there are no temporary files"},
    {"report", 0, false, TREAT_REFUSE, "it has to come first, as in `aps --report RESULT`"},
    {"help", 'h', false, TREAT_KEEP},
    {"version", 'v', false, TREAT_KEEP},
    {NULL},
};

static const char *name_for_day(struct arena *arena, time_t moment) {
    struct tm day = {0};
    localtime_r(&moment, &day);
    return arena_format(arena, "aps_result_%04d%02d%02d", day.tm_year + 1900, day.tm_mon + 1,
                        day.tm_mday);
}

static const char *choose_directory(struct arena *arena) {
    time_t now = time(NULL);
    const char *earlier = name_for_day(arena, now - LAUNCH_TIME_S),
               *name = name_for_day(arena, now);
    if (job_naming_is_ours(earlier))
        return earlier;
    return job_naming_is_available(name) ? name : arena_format(arena, "%s_@@@", name);
}

static struct error *collect_with_trace(const struct invocation *invocation, int *exit_status) {
    struct invocation tracing = *invocation;
    tracing.added_sources |= SOURCE_MPI_TRACE;
    return action_collect(&tracing, exit_status);
}

static struct error *wants_trace(const struct translation *translation, int *level) {
    const char *typed = translation_value(translation, "mpi-imbalance");
    const char *variable = getenv("APS_IMBALANCE_TYPE");
    if (typed)
        return read_level("--mpi-imbalance", typed, '2', level);
    return variable && *variable ? read_level("APS_IMBALANCE_TYPE", variable, '2', level) : NULL;
}

static struct error *collect(struct translation *translation, int *exit_status) {
    TRY(translation_read(translation, options));
    if (reading_answer_question(translation, help))
        return NULL;
    int imbalance = 0;
    TRY(wants_trace(translation, &imbalance));
    char **program = translation_take_rest(translation);
    if (!*program)
        return error_usage("aps needs a program to run, as in `mpirun -np 4 aps ./app`");

    compat_introduce(translation->command);
    const char *typed = translation_value(translation, "result-dir");
    translation_add(translation, "result-dir",
                    typed ? typed : choose_directory(&translation->arena));
    translation->action = imbalance ? collect_with_trace : NULL;
    *exit_status = translation_run(translation, "collect", "performance-snapshot", program);
    return NULL;
}

/* `aps --report` is aps-report. */
static struct error *dispatch(struct translation *translation, int *exit_status) {
    struct words ahead = translation->words;
    struct word first = words_take(&ahead);
    if (first.kind != WORD_DASHED || strcmp(first.name, "report") != 0)
        return collect(translation, exit_status);
    CLEANUP(vector_deinit) string_vector rest = {0};
    if (first.value)
        vector_push(&rest, first.value);
    for (char **word = words_take_rest(&ahead); *word; word++)
        vector_push(&rest, *word);
    vector_push(&rest, NULL);
    *exit_status = aps_report_run(compat_find("aps-report"), (char *const *)rest.items);
    return NULL;
}

int aps_run(const struct compat_command *command, char *const *words) {
    return translation_main(command, words, dispatch);
}
