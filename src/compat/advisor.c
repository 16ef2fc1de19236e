/* Advisor's options, and the choice of its action. */
#include "compat/advisor.h"

#include "base/spelling.h"
#include "compat/advisor_project.h"
#include "compat/reading.h"

#include <string.h>

static const char help_text[] =
    "Usage: advisor --collect=ANALYSIS [--project-dir=DIR] [OPTIONS] [--] PROGRAM [ARG...]\n"
    "       advisor --report=REPORT [--project-dir=DIR] [OPTIONS]\n"
    "       advisor --command=pause|resume|stop|status [--project-dir=DIR | -r RESULT]\n"
    "       advisor-gui [DIR]\n"
    "\n"
    "Analyses: survey, and after it tripcounts, dependencies, map or suitability;\n"
    "          roofline is survey and tripcounts --flop\n"
    "  --flop                    With tripcounts: also measure the machine's roofs\n"
    "  --mark-up-list=ID,FILE:LINE  The loops to measure (default: the hot ones)\n"
    "  --start-paused            Survey nothing until the program or --command resumes\n"
    "  --resume-after=TIME       Likewise until then: 500 is milliseconds, 0.5 seconds\n"
    "  --stop-after=SECONDS      End the collection and the program\n"
    "  --interval=MS             CPU time between samples (default 1)\n"
    "  --search-dir=KIND=DIR     Also look here; KIND is all, bin, sym or src\n"
    "  --no-auto-finalize        Leave finalizing to the first report\n"
    "  --return-app-exitcode     Exit with the program's status\n"
    "\n"
    "Reports: survey, tripcounts, roofline, joined, dependencies, map, suitability,\n"
    "         summary, top-down, roofs\n"
    "  --format=text|csv|json|html  The default is text, and for roofline html\n"
    "  --report-output=FILE      Write to FILE\n"
    "  --show-all-columns        Add all of Sonde's columns\n"
    "  --limit=N, --sort-desc=COLUMN, --sort-asc=COLUMN, --csv-delimiter=CHARACTER\n"
    "  --mpi-rank=N              Only this rank's times\n"
    "\n"
    "'sonde help' describes Sonde's own command line.\n";

/* A whole number is milliseconds, and any other is seconds. */
static struct error *translate_resume_after(struct translation *translation, const char *typed) {
    const char *value = spelling_plain(&translation->arena, typed);
    if (*value && !value[strspn(value, "0123456789")])
        value = arena_format(&translation->arena, "%se-3", value);
    translation_add(translation, "resume-after", value);
    return NULL;
}

/* A second list adds to the first. */
static struct error *translate_loops(struct translation *translation, const char *value) {
    const char *earlier = translation_value(translation, "mark-up-list");
    value = spelling_plain(&translation->arena, value);
    translation_keep(translation, "mark-up-list",
                     earlier ? arena_format(&translation->arena, "%s,%s", earlier, value) : value);
    return NULL;
}

static struct error *translate_select(struct translation *translation, const char *value) {
    if (strpbrk(value, "=<>") || !strpbrk(value, "0123456789"))
        return error_usage("Sonde does not select loops by '%s'; name them by ID or FILE:LINE, or "
                           "leave the option out to get the hot ones",
                           value);
    return translate_loops(translation, value);
}

static struct error *translate_rank(struct translation *translation, const char *value) {
    translation_add(translation, "filter", arena_format(&translation->arena, "rank=%s", value));
    return NULL;
}

static struct error *translate_deferral(struct translation *translation, const char *value) {
    (void)value;
    translation_add(translation, "finalization-mode", "deferred");
    return NULL;
}

#define NO_CACHE_MODEL "Sonde counts bytes at the instructions, and simulates no cache"
#define NO_STACKS "counts are for each loop, whoever called it"
#define NO_GPU "Sonde measures only code that runs on the CPU"

static const struct foreign_option options[] = {
    {"collect", 'c', true, TREAT_KEEP},
    {"report", 'R', true, TREAT_KEEP},
    {"command", 'C', true, TREAT_KEEP},
    {"help", 'h', false, TREAT_KEEP},
    {"version", 'V', false, TREAT_KEEP},
    {"project-dir", 0, true, TREAT_KEEP},
    {"result-dir", 'r', true, TREAT_KEEP},
    {"quiet", 'q', false, TREAT_KEEP},
    {"search-dir", 0, true, .translate = translation_search_dir},

    {"flop", 0, false, TREAT_KEEP},
    {"mark-up-list", 0, true, .translate = translate_loops},
    {"select", 0, true, .translate = translate_select},
    {"loops", 0, true, .translate = translate_select},
    {"start-paused", 0, false},
    {"resume-after", 0, true, .translate = translate_resume_after},
    {"stop-after", 0, true, TREAT_PASS, "duration"},
    {"duration", 'd', true},
    {"target-pid", 0, true},
    {"target-process", 0, true},
    {"no-follow-child", 0, false},
    {"interval", 0, true, TREAT_KEEP},
    {"data-limit", 0, true, TREAT_KEEP},
    {"no-auto-finalize", 0, false, .translate = translate_deferral},
    {"return-app-exitcode", 0, false, TREAT_KEEP},
    /* Sonde's messages name these as remedies, and also -o. */
    {"knob", 0, true},
    {"measure-roofs", 0, false, TREAT_KEEP},

    {"format", 0, true, TREAT_KEEP},
    {"report-output", 'o', true, TREAT_KEEP},
    {"show-all-columns", 0, false, TREAT_KEEP},
    {"csv-delimiter", 0, true},
    {"limit", 0, true},
    {"sort-desc", 0, true},
    {"sort-asc", 0, true},
    {"filter", 0, true},
    {"mpi-rank", 0, true, .translate = translate_rank},

    {"auto-finalize", 0, false, TREAT_IGNORE, "that is the default"},
    {"trip-counts", 0, false, TREAT_IGNORE, "trips are always counted"},
    {"no-trip-counts", 0, false, TREAT_IGNORE, "trips are always counted"},
    {"trace-mpi", 0, false, TREAT_IGNORE, "ranks are recognized without it"},
    {"stackwalk-mode", 0, true, TREAT_IGNORE, "stacks are always unwound as they arrive"},
    {"stack-stitching", 0, false, TREAT_IGNORE, "each thread has its own stacks"},
    {"no-stack-stitching", 0, false, TREAT_IGNORE, "each thread has its own stacks"},
    {"static-instruction-mix", 0, false, TREAT_IGNORE, "the survey always reads the code"},
    {"filter-reductions", 0, false, TREAT_IGNORE, "reductions are always told apart"},
    {"loop-call-count-limit", 0, true, TREAT_IGNORE, "loops are watched in bursts of bounded size"},
    {"stacks", 0, false, TREAT_IGNORE, NO_STACKS},
    {"no-stacks", 0, false, TREAT_IGNORE, NO_STACKS},
    {"with-stack", 0, false, TREAT_IGNORE, NO_STACKS},
    {"enable-cache-simulation", 0, false, TREAT_IGNORE, NO_CACHE_MODEL},
    {"cachesim-mode", 0, true, TREAT_IGNORE, NO_CACHE_MODEL},
    {"verbose", 'v', false, TREAT_IGNORE, "there is nothing more to tell"},

    {"memory-level", 0, true, TREAT_REFUSE, NO_CACHE_MODEL},
    {"profile-gpu", 0, false, TREAT_REFUSE, NO_GPU},
    {"gpu", 0, false, TREAT_REFUSE, NO_GPU},
    {"target-device", 0, true, TREAT_REFUSE, NO_GPU},
    {"profile-python", 0, false, TREAT_REFUSE, "leave it out to survey the native code"},
    {"app-working-dir", 0, true, TREAT_REFUSE, "change to that directory first"},
    {"module-filter", 0, true, TREAT_REFUSE, "give --filter module=NAME to the report"},
    {"mark-up-loops", 0, false, TREAT_REFUSE, "give --mark-up-list to each collection"},
    {"snapshot", 0, false, TREAT_REFUSE, "a project holds its code and source, so just copy it"},
    {NULL},
};

static const struct {
    const char *name;
    struct error *(*run)(struct translation *translation, const char *project, const char *name,
                         int *exit_status);
} actions[] = {
    {"collect", advisor_collect}, {"report", advisor_report}, {"command", advisor_command}};

static struct error *choose_action(const struct translation *translation, size_t *index) {
    const struct kept_option *chosen = NULL;
    VECTOR_FOR_EACH (kept, &translation->kept) {
        for (size_t i = 0; i < COUNT_OF(actions); i++) {
            if (strcmp(kept->name, actions[i].name) != 0)
                continue;
            if (chosen)
                return error_usage("--%s=%s and --%s=%s are two actions; run one at a time",
                                   chosen->name, chosen->value, kept->name, kept->value);
            chosen = kept;
            *index = i;
        }
    }
    return chosen ? NULL
                  : error_usage("give --collect, --report or --command; see '%s --help'",
                                translation->command->name);
}

/* Scripts often end a report with the program's command line, which says nothing new. */
static struct error *skip_program(struct translation *translation) {
    for (;;) {
        struct word word = words_take(&translation->words);
        if (word.kind != WORD_BARE)
            return NULL;
        compat_note("'%s' has no effect here: only --collect starts a program", word.typed);
        TRY(translation_read(translation, options));
    }
}

static const char *project_of(struct translation *translation) {
    const char *typed = translation_value(translation, "project-dir");
    return typed ? spelling_path(&translation->arena, typed) : ".";
}

static void add_collection_options(struct translation *translation) {
    const char *interval = translation_value(translation, "interval");
    if (interval)
        translation_add(translation, "knob",
                        arena_format(&translation->arena, "sampling-interval=%s", interval));
    if (translation_value(translation, "quiet"))
        translation_add(translation, "quiet", NULL);
}

static struct error *act(struct translation *translation, int *exit_status) {
    TRY(translation_read(translation, options));
    if (reading_answer_question(translation, help_text))
        return NULL;
    if (!translation_value(translation, "quiet"))
        compat_introduce(translation->command);
    size_t index = 0;
    TRY(choose_action(translation, &index));
    if (actions[index].run == advisor_collect)
        add_collection_options(translation);
    else
        TRY(skip_program(translation));
    TRY(advisor_project_check(project_of(translation)));
    return actions[index].run(translation, project_of(translation),
                              translation_value(translation, actions[index].name), exit_status);
}

static struct error *show(struct translation *translation, int *exit_status) {
    static const struct foreign_option gui_options[] = {{"help", 'h', false, TREAT_KEEP},
                                                        {"version", 'V', false, TREAT_KEEP},
                                                        {"project-dir", 0, true, TREAT_KEEP},
                                                        {NULL}};
    TRY(translation_read(translation, gui_options));
    if (reading_answer_question(translation, help_text))
        return NULL;
    compat_introduce(translation->command);
    const char *typed = words_take_value(&translation->words);
    const char *project =
        typed ? spelling_path(&translation->arena, typed) : project_of(translation);
    const char *extra = words_take_value(&translation->words);
    if (extra)
        return error_usage("%s shows one project; leave out '%s'", translation->command->name,
                           extra);
    TRY(advisor_project_check(project));
    const char *newest = advisor_project_newest(&translation->arena, project, "");
    *exit_status = compat_open_browser(newest ? newest : project);
    return NULL;
}

int advisor_run(const struct compat_command *command, char *const *words) {
    return translation_main(command, words, act);
}

int advisor_gui_run(const struct compat_command *command, char *const *words) {
    return translation_main(command, words, show);
}
