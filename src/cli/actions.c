/* Every action, in the order in which help lists them, and the names that may follow each. */
#include "cli/actions.h"

#include "cli/grammar.h"
#include "collect/control.h"
#include "export/export.h"

static struct choice analysis_at(size_t index) {
    if (index >= analysis_count)
        return (struct choice){0};
    return (struct choice){analyses[index].name, analyses[index].question};
}

static struct choice report_at(size_t index) {
    struct report_topic topic = report_describe(index);
    return (struct choice){topic.name, topic.description};
}

static struct choice key_at(size_t index) {
    struct report_topic topic = report_describe_key(index);
    return (struct choice){topic.name, topic.description};
}

static struct choice export_at(size_t index) {
    struct export_topic topic = export_describe(index);
    return (struct choice){topic.name, topic.description};
}

static struct choice verb_at(size_t index) {
    static const struct choice verbs[CONTROL_VERB_COUNT] = {
        [CONTROL_PAUSE] = {"pause", "Sample and store nothing until a resume"},
        [CONTROL_RESUME] = {"resume", "Record again"},
        [CONTROL_MARK] = {"mark", "Note this moment, which the summary then lists"},
        [CONTROL_STATUS] = {"status", "Say whether it is recording, and how much it has"},
        [CONTROL_STOP] = {"stop", "End the collection, as the end of --duration does"},
    };
    return index < COUNT_OF(verbs) ? verbs[index] : (struct choice){0};
}

static const struct choices verb_choices = {"command", "commands", verb_at};
const struct choices analysis_choices = {"analysis", "analyses", analysis_at};
const struct choices report_choices = {"report", "reports", report_at};
const struct choices key_choices = {"key", "keys", key_at};
const struct choices export_choices = {"format", "formats", export_at};

const struct action actions[] = {
    {
        .name = "collect",
        .letter = 'c',
        .bit = ACTION_COLLECT,
        .subject_rule = SUBJECT_REQUIRED,
        .subjects = &analysis_choices,
        .launches = true,
        .run = action_collect,
        .synopsis = "ANALYSIS [OPTIONS] [--] PROGRAM [ARG...]",
        .summary = "Run a program, or attach to one, and record its profile",
        .description = "The program keeps its input, output and terminal, and the summary goes to "
                       "standard error. Sonde exits with the program's status (128+N for signal "
                       "N), or with 125 for its own failure, 126 if the program cannot be run and "
                       "127 if it is not found.",
        .examples = {"sonde collect hotspots -- ./solver input.dat",
                     "sonde collect hotspots -k sampling-interval=0.1 -r fine -- ./solver",
                     "sonde collect hotspots --resume-after 60 --duration 70 -- ./solver",
                     "sonde collect hotspots --target-process solver --duration 10"},
    },
    {
        .name = "report",
        .letter = 'R',
        .bit = ACTION_REPORT,
        .subject_rule = SUBJECT_OPTIONAL,
        .subjects = &report_choices,
        .run = action_report,
        .synopsis = "[REPORT] [-r DIR] [OPTIONS]",
        .summary = "Print a report on a result",
        .description = "Without REPORT, the summary is printed. A result that was never finalized "
                       "is finalized first.",
        .examples = {"sonde report hotspots --group-by thread,function",
                     "sonde report hotspots -r before -r after --fail-above 5",
                     "sonde report top-down -r r000hs --format csv -o tree.csv"},
    },
    {
        .name = "import",
        .bit = ACTION_IMPORT,
        .subject_rule = SUBJECT_FILES,
        .run = action_import,
        .synopsis = "FILE... [-r DIR] [OPTIONS]",
        .summary = "Make a result from perf.data, gmon.out or folded stacks",
        .description = "The format is told by the content, and - is standard input. Several files "
                       "of folded stacks or of gmon.out are summed.",
        .examples = {"sonde import perf.data", "sonde import gmon.out --program ./solver",
                     "sonde import stacks.folded --ms-per-count 10"},
    },
    {
        .name = "export",
        .bit = ACTION_EXPORT,
        .subject_rule = SUBJECT_REQUIRED,
        .subjects = &export_choices,
        .run = action_export,
        .synopsis = "FORMAT [-r DIR] [-o FILE] [OPTIONS]",
        .summary = "Write a result in another tool's format",
        .examples = {"sonde export folded -o stacks.folded", "sonde export otf2 -o archive"},
    },
    {
        .name = "gprof",
        .bit = ACTION_GPROF,
        .subject_rule = SUBJECT_VERBATIM,
        .run = action_gprof,
        .synopsis = "[-abpqlsz] [BINARY [GMON...]]",
        .summary = "Print the sum of gmon.out files as gprof does",
        .description =
            "The defaults are a.out and gmon.out, and no result is made. It takes gprof's options, "
            "and their long names: -p prints the flat profile and -q the call graph, or with a "
            "function's name joined to them, that part; -P and -Q leave them out. -b omits the "
            "explanations, -l makes a row of each source line, -z adds unused functions, -a hides "
            "static ones, and -s writes the sum to gmon.sum.",
        .examples = {"sonde gprof -bp ./solver", "sonde gprof -s ./solver gmon.out.*"},
    },
    {
        .name = "serve",
        .bit = ACTION_SERVE,
        .subject_rule = SUBJECT_OPTIONAL,
        .run = action_serve,
        .synopsis = "[DIR] [OPTIONS]",
        .summary = "Explore results in a browser, here or through an SSH tunnel",
        .description = "Serves the results below DIR, or the current directory, over HTTPS on this "
                       "machine's loopback address. It prints the address to open, with a token "
                       "that works once; the first visit sets a passphrase.",
        .examples = {"sonde serve --open r000hs",
                     "sonde serve ~/runs --web-port 8443 --enable-server-profiling"},
    },
    {
        .name = "command",
        .letter = 'C',
        .bit = ACTION_COMMAND,
        .subject_rule = SUBJECT_REQUIRED,
        .subjects = &verb_choices,
        .run = action_command,
        .synopsis = "COMMAND [-r DIR] [OPTIONS]",
        .summary = "Pause, resume, mark or stop a collection that is running",
        .description = "Only the result's owner may, and only from the host that collects it.",
        .examples = {"sonde command resume -r r000hs", "sonde command mark --label warmed-up"},
    },
    {
        .name = "finalize",
        .bit = ACTION_FINALIZE,
        .run = action_finalize,
        .synopsis = "[-r DIR] [OPTIONS]",
        .summary = "Name a result's addresses again, from its journal",
        .description =
            "Use this after a deferred run, or once debug files or source have turned "
            "up. If the result would lose names, source or samples, it is left as it is.",
        .examples = {"sonde finalize -r r000hs --search-dir ~/debug"},
    },
    {
        .name = "doctor",
        .bit = ACTION_DOCTOR,
        .run = action_doctor,
        .synopsis = "",
        .summary = "Say what this machine allows, what that costs, and the remedy",
        .description =
            "Run it as the user, and in the container or batch job, that will collect. It "
            "fails only if nothing can be sampled.",
        .examples = {"sonde doctor"},
    },
    {
        .name = "env",
        .bit = ACTION_ENV,
        .run = action_env,
        .synopsis = "[--csh]",
        .summary = "Print shell code that provides vtune, aps, advisor and others",
        .description =
            "After eval \"$(sonde env)\", scripts that were written for Intel's tools run Sonde. "
            "It sets PATH and LD_LIBRARY_PATH, and doing so twice changes nothing.",
        .examples = {"sonde env", "sonde env --csh"},
    },
    {
        .name = "help",
        .letter = 'h',
        .bit = ACTION_HELP,
        .subject_rule = SUBJECT_OPTIONAL,
        .run = action_help,
        .synopsis = "[TOPIC]",
        .summary = "Explain an action, analysis, report, option or knob",
        .examples = {"sonde help report", "sonde help keys", "sonde help time-filter"},
    },
    {
        .name = "version",
        .letter = 'V',
        .bit = ACTION_VERSION,
        .run = action_version,
        .synopsis = "",
        .summary = "Print Sonde's version",
    },
};
const size_t action_count = COUNT_OF(actions);
