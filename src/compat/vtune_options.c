/* The options of `vtune` and `amplxe-cl`. */
#include "base/spelling.h"
#include "compat/vtune.h"

#include <string.h>
#include <strings.h>

bool vtune_switch(const struct translation *translation, const char *name, bool usual) {
    VECTOR_FOR_EACH (kept, &translation->kept) {
        bool negates = strncmp(kept->name, "no-", 3) == 0;
        if (strcmp(kept->name + (negates ? 3 : 0), name) == 0)
            usual = !negates;
    }
    return usual;
}

void vtune_split(struct arena *arena, const char *list, string_vector *items) {
    char *rest = NULL;
    for (char *item = strtok_r(arena_copy_string(arena, list), ",\"", &rest); item;
         item = strtok_r(NULL, ",\"", &rest)) {
        const char *plain = spelling_plain(arena, item);
        if (*plain)
            vector_push(items, plain);
    }
}

string_vector vtune_list(struct translation *translation, const char *name) {
    string_vector items = {0};
    VECTOR_FOR_EACH (kept, &translation->kept)
        if (strcmp(kept->name, name) == 0)
            vtune_split(&translation->arena, kept->value, &items);
    return items;
}

static struct error *source_directory(struct translation *translation, const char *value) {
    translation_add(translation, "source-search-dir", translation_full_path(translation, value));
    return NULL;
}

static struct error *call_stack_mode(struct translation *translation, const char *value) {
    (void)translation;
    if (strcasecmp(value, "all") == 0)
        return NULL;
    return error_usage("Sonde does not support --call-stack-mode %s, as it never charges a "
                       "library's time to its caller; give 'all', and see -report callstacks",
                       value);
}

static struct error *report_output(struct translation *translation, const char *value) {
    translation_keep(translation, "report-output", value);
    return NULL;
}

#define KEEP_VALUE(name, letter)                                                                   \
    { name, letter, true, TREAT_KEEP }
#define KEEP_PAIR(name)                                                                            \
    {name, 0, false, TREAT_KEEP}, {                                                                \
        "no-" name, 0, false, TREAT_KEEP                                                           \
    }

#define ONE_PROGRAM "it profiles one program, so name that, or attach with -target-pid"
#define ONE_RUN "the program runs once"
#define FRAMES "'sonde report frames' ranks frames by their time"
#define RANKS "the ranks are told by the launcher's variables"

const struct foreign_option vtune_options[] = {
    KEEP_VALUE("collect", 'c'),
    KEEP_VALUE("collect-with", 0),
    KEEP_VALUE("report", 'R'),
    KEEP_VALUE("command", 'C'),
    KEEP_VALUE("import", 0),
    {"finalize", 'I', false, TREAT_KEEP},
    {"archive", 0, false, TREAT_KEEP},
    {"help", 'h', false, TREAT_KEEP},
    {"version", 'V', false, TREAT_KEEP},

    KEEP_VALUE("result-dir", 'r'),
    KEEP_VALUE("user-data-dir", 0),
    {"quiet", 'q', false, TREAT_KEEP},
    {"search-dir", 0, true, .translate = translation_search_dir},
    {"source-search-dir", 0, true, .translate = source_directory},

    KEEP_VALUE("knob", 'k'),
    KEEP_VALUE("app-working-dir", 0),
    {"duration", 'd', true},
    {"resume-after", 0, true},
    {"start-paused"},
    {"target-pid", 0, true},
    {"target-process", 0, true},
    {"data-limit", 0, true},
    {"finalization-mode", 0, true},
    KEEP_PAIR("auto-finalize"),
    KEEP_PAIR("follow-child"),
    KEEP_PAIR("return-app-exitcode"),
    KEEP_PAIR("summary"),

    KEEP_VALUE("group-by", 0),
    KEEP_VALUE("filter", 0),
    KEEP_VALUE("column", 0),
    KEEP_VALUE("sort-asc", 's'),
    KEEP_VALUE("sort-desc", 'S'),
    {"limit", 0, true},
    {"time-filter", 0, true},
    {"source-object", 0, true},
    KEEP_VALUE("inline-mode", 0),
    KEEP_VALUE("loop-mode", 0),
    {"call-stack-mode", 0, true, .translate = call_stack_mode},
    KEEP_VALUE("format", 0),
    KEEP_VALUE("csv-delimiter", 0),
    KEEP_VALUE("report-output", 'o'),
    {"report-out", 0, true, .translate = report_output},

    {"verbose", 'v', false, TREAT_IGNORE, "Sonde always says all that it has to"},
    {"trace-mpi", 0, false, TREAT_IGNORE, RANKS},
    {"no-trace-mpi", 0, false, TREAT_IGNORE, RANKS},
    {"target-duration-type", 0, true, TREAT_IGNORE, "-knob sampling-interval sets the rate"},
    {"allow-multiple-runs", 0, false, TREAT_IGNORE, ONE_RUN},
    {"no-allow-multiple-runs", 0, false, TREAT_IGNORE, ONE_RUN},
    {"no-analyze-system", 0, false, TREAT_IGNORE, "only the program is ever profiled"},
    {"no-analyze-kvm-guest", 0, false, TREAT_IGNORE, "guests are never profiled"},
    {"slow-frames-threshold", 0, true, TREAT_IGNORE, FRAMES},
    {"fast-frames-threshold", 0, true, TREAT_IGNORE, FRAMES},
    {"mrte-mode", 0, true, TREAT_IGNORE, "generated code is named whenever it announces itself"},
    {"run-pass-thru", 0, true, TREAT_IGNORE, "there is no other collector to pass it to"},
    {"discard-raw-data", 0, false, TREAT_IGNORE, "raw stacks never reach the disk"},
    {"report-knob", 0, true, TREAT_IGNORE, "remarks go to standard error, and not into a report"},
    {"report-width", 0, true, TREAT_IGNORE, "names are never cut"},

    {"analyze-system", 0, false, TREAT_REFUSE, ONE_PROGRAM},
    {"analyze-kvm-guest", 0, false, TREAT_REFUSE, "run Sonde within the guest"},
    {"cpu-mask", 0, true, TREAT_REFUSE, "record all CPUs, and report with -filter cpuid=N"},
    {"strategy", 0, true, TREAT_REFUSE,
     "use -no-follow-child, or report with -filter process=NAME"},
    {"ring-buffer", 0, true, TREAT_REFUSE, "record it all, and report with -time-filter FROM:TO"},
    {"target-system", 0, true, TREAT_REFUSE, "run Sonde on that machine, and copy the result"},
    {"custom-collector", 0, true, TREAT_REFUSE, "record the values as ITT counters"},
    {"cumulative-threshold-percent", 0, true, TREAT_REFUSE, "use -limit N"},
    {"show-as", 0, true, TREAT_REFUSE, "'sonde report' shows both values and shares"},
    {NULL},
};
