/* Every option and knob, in the order in which help lists them. */
#include "base/clock.h"
#include "cli/value.h"
#include "store/result_directory.h"
#include "wire/heap.h"

#define FIELD(name) offsetof(struct invocation, name)

/* Defines `struct choices NAME` from rows of name and summary. */
#define CHOICES(name, noun, plural, ...)                                                           \
    static struct choice name##_at(size_t index) {                                                 \
        static const struct choice rows[] = {__VA_ARGS__};                                         \
        return index < COUNT_OF(rows) ? rows[index] : (struct choice){0};                          \
    }                                                                                              \
    static const struct choices name = {noun, plural, name##_at}

CHOICES(finalization_modes, "mode",
        "modes", [FINALIZATION_FULL] = {"full", "as the program ends (default)"},
        [FINALIZATION_FAST] = {"fast", "the same as full"},
        [FINALIZATION_DEFERRED] = {"deferred", "at the first report, or by 'sonde finalize'"},
        [FINALIZATION_NONE] = {"none", "the same as deferred"});

CHOICES(formats, "format", "formats", [REPORT_TEXT] = {"text", "the top rows, aligned (default)"},
        [REPORT_CSV] = {"csv", "all rows, under one header row"},
        [REPORT_JSON] = {"json", "the same rows as csv"},
        [REPORT_HTML] = {"html", "one page with the summary, a flame graph and tables"});

CHOICES(samplers, "sampler",
        "samplers", [SAMPLER_AUTO] = {"auto", "both, or whichever this machine allows (default)"},
        [SAMPLER_PERF] = {"perf", "perf alone, with nothing preloaded into the program"},
        [SAMPLER_TIMER] = {"timer", "the timer in the program alone, at the kernel's tick rate"});

CHOICES(sampling_modes, "mode", "modes", {"sw", "the clock"}, {"hw", "cycles"});

CHOICES(inline_modes, "mode", "modes", {"on", "it has its own row (default)"},
        {"off", "it counts as the function that holds it"});

CHOICES(loop_modes, "mode",
        "modes", [LOOP_MODE_AUTO] = {"auto", "loops too if the result is a survey (default)"},
        [LOOP_MODE_FUNCTION_ONLY] = {"function-only", "functions alone"},
        [LOOP_MODE_LOOP_AND_FUNCTION] = {"loop-and-function",
                                         "loops between a function and its callees"});

CHOICES(truths, "value", "values", {"true", "record it"}, {"false", "leave it out"});

enum {
    VIEWING = ACTION_REPORT | ACTION_EXPORT,
    READING = VIEWING | ACTION_FINALIZE,
};

const struct parameter options[] = {
    {"result-dir", 'r', ACTION_COLLECT | ACTION_IMPORT, "DIR", value_path, FIELD(result_directory),
     .summary = "Where the result goes (default " RESULT_DEFAULT_TEMPLATE "). @@@ becomes the next "
                "number and {at} the analysis's suffix. A result is never overwritten"},
    {"result-dir", 'r', ACTION_COMMAND, "DIR", value_path, FIELD(result_directory),
     .summary = "The result that is being collected (default: the newest in this directory)"},
    {"result-dir", 'r', ACTION_REPORT, "DIR", value_results, FIELD(result_directory),
     .summary = "The result to read (default: the newest in this directory). Two are compared"},
    {"result-dir", 'r', ACTION_EXPORT | ACTION_FINALIZE, "DIR", value_path, FIELD(result_directory),
     .summary = "The result to read (default: the newest in this directory)"},

    {"knob", 'k', ACTION_COLLECT, "NAME=VALUE", value_knob, .choices = &knob_choices,
     .summary = "Tune the analysis"},
    {"quiet", 'q', ACTION_COLLECT | ACTION_IMPORT, NULL, value_switch, FIELD(quiet),
     .summary = "Print no summary"},
    {"target-pid", 0, ACTION_COLLECT, "PID", value_count, FIELD(target_pid), .minimum = 1,
     .maximum = INT32_MAX, .summary = "Attach to this process, in place of starting a program"},
    {"target-process", 0, ACTION_COLLECT, "NAME", value_path, FIELD(target_name),
     .summary = "Attach to your one process of this name"},
    {"sampler", 0, ACTION_COLLECT, "SAMPLER", value_choice, FIELD(sampler), &samplers,
     .summary = "What takes the samples"},
    {"start-paused", 0, ACTION_COLLECT, NULL, value_switch, FIELD(window.start_paused),
     .summary = "Record nothing until the program resumes, or 'sonde command resume'"},
    {"resume-after", 0, ACTION_COLLECT, "SECONDS", value_moment, FIELD(window.resume_after_ns),
     .maximum = 1e9, .unit = NS_PER_S,
     .summary = "Start paused, and resume this long after the launch or attach"},
    {"duration", 'd', ACTION_COLLECT, "SECONDS", value_limit, FIELD(window.duration_ns),
     .minimum = 0.001, .maximum = 1e9, .unit = NS_PER_S,
     .summary = "Stop this long after the launch or attach, and send a launched program SIGTERM"},
    {"keep-running", 0, ACTION_COLLECT, NULL, value_switch, FIELD(window.keep_running),
     .summary = "Leave the program running when the collection is stopped"},
    {"data-limit", 0, ACTION_COLLECT, "MB", value_limit, FIELD(window.data_limit_bytes),
     .maximum = 1e9, .unit = 1000000,
     .summary =
         "Stop recording when the journal is this large; the program goes on. 0 is no limit"},
    {"start-frame", 0, ACTION_COLLECT, "N", value_count, FIELD(selection.start_frame), .minimum = 1,
     .maximum = FRAME_NUMBER_LIMIT,
     .summary = "Record from the program's frame N on, counted from 1"},
    {"stop-frame", 0, ACTION_COLLECT, "M", value_count, FIELD(selection.stop_frame), .minimum = 1,
     .maximum = FRAME_NUMBER_LIMIT,
     .summary = "Record only the frames before M; the program goes on"},
    {"include-task", 0, ACTION_COLLECT, "NAME", value_texts, FIELD(selection.included_tasks),
     .summary = "Record only this task and those within it. May be repeated, and may have * and ?"},
    {"exclude-task", 0, ACTION_COLLECT, "NAME", value_texts, FIELD(selection.excluded_tasks),
     .summary = "Leave out this task and those within it, likewise"},
    {"ranks", 0, ACTION_COLLECT, "LIST", value_ranges, FIELD(sampled_ranks),
     .summary =
         "Under mpirun or srun, sample only these ranks, as in 0-3,8. MPI is recorded in all"},
    {"from", 0, ACTION_COLLECT, "RESULT", value_path, FIELD(survey_directory),
     .summary = "For tripcounts, roofline and dependencies: take the times from this survey, and "
                "run the program, by default the survey's, only once"},
    {"loops", 0, ACTION_COLLECT, "ID,FILE:LINE", value_list, FIELD(loops),
     .summary = "The loops that those measure (default: the ones with 95% of the time in loops)"},
    {"measure-roofs", 0, ACTION_COLLECT, NULL, value_switch, FIELD(measures_roofs),
     .summary = "For roofline: measure this machine again, though its roofs are in the cache"},
    {"label", 0, ACTION_COMMAND, "TEXT", value_text, FIELD(label), .summary = "The name of a mark"},
    {"no-follow-child", 0, ACTION_COLLECT, NULL, value_switch, FIELD(no_follow_child),
     .summary = "Profile the program's own process, and not those that it starts"},
    {"wait-children", 0, ACTION_COLLECT, NULL, value_switch, FIELD(wait_children),
     .summary = "Go on until the processes that the program left behind have ended too"},
    {"finalization-mode", 0, ACTION_COLLECT, "MODE", value_choice, FIELD(finalization_mode),
     &finalization_modes, .summary = "When addresses get their names. No mode drops samples"},

    {"program", 0, ACTION_IMPORT, "BINARY", value_path, FIELD(import.program),
     .summary = "The program that wrote a gmon.out, or that has moved since a perf.data"},
    {"event", 0, ACTION_IMPORT, "NAME", value_text, FIELD(import.event),
     .summary = "Which event of a perf.data (default: its first clock or count of cycles)"},
    {"ms-per-count", 0, ACTION_IMPORT, "MS", value_duration, FIELD(import.count_ns),
     .minimum = 1e-6, .maximum = 1e6, .unit = NS_PER_MS,
     .summary = "The CPU time that a count of folded stacks stands for (default 0.001)"},

    {"group-by", 0, ACTION_REPORT, "KEY,...", value_names, FIELD(report.group_by),
     .summary = "Make one row for each value of these keys (see 'sonde help keys')"},
    {"filter", 0, VIEWING, "KEY=VALUE", value_filters, FIELD(report.selection.filters),
     .summary = "Keep the samples that match, or with KEY!=VALUE drop them. May be repeated"},
    {"time-filter", 0, VIEWING, "FROM:TO", value_time_range, FIELD(report.selection),
     .summary = "Keep the samples between these seconds from the launch. Either may be left out"},
    {"inline-mode", 0, VIEWING, "MODE", value_is_off, FIELD(report.selection.fold_inlined),
     &inline_modes, .summary = "How an inlined function is shown"},
    {"loop-mode", 0, ACTION_REPORT, "MODE", value_choice, FIELD(report.selection.loop_mode),
     &loop_modes, .summary = "What the top-down tree is made of"},
    {"measure", 0, VIEWING, "NAME", value_text, FIELD(report.selection.measure),
     .summary = "Rank code by cpu, wait, spin, io, allocated, peak, unfreed or an event"},
    {"source-object", 0, ACTION_REPORT, "function=NAME", value_text, FIELD(report.source_object),
     .summary = "The function that source and assembly show (default: the hottest)"},
    {"gprof-style", 0, ACTION_REPORT, NULL, value_switch, FIELD(report.gprof_style),
     .summary = "Print the calls report as gprof's flat profile and call graph"},
    {"limit", 0, ACTION_REPORT, "N", value_row_limit, FIELD(report.limit), .maximum = 1e9,
     .summary = "Show at most N rows; 'all' or 0 shows every row"},
    {"sort-desc", 0, ACTION_REPORT, "COLUMN", value_sort_down, FIELD(report),
     .summary = "Sort by this column, largest first"},
    {"sort-asc", 0, ACTION_REPORT, "COLUMN", value_sort_up, FIELD(report),
     .summary = "Sort by this column, smallest first"},
    {"fail-above", 0, ACTION_REPORT, "PERCENT", value_percent, FIELD(fail_above), .maximum = 1e9,
     .summary = "Exit with 1 if the second result's total is this much above the first's, beyond "
                "sampling noise"},
    {"format", 0, ACTION_REPORT, "FORMAT", value_choice, FIELD(report.format), &formats,
     .summary = "How the report is written"},
    {"csv-delimiter", 0, ACTION_REPORT, "CHARACTER", value_text, FIELD(report.csv_delimiter),
     .summary = "One character, or comma (default), semicolon, colon or tab"},
    {"report-output", 'o', VIEWING, "FILE", value_path, FIELD(output_path),
     .summary = "Write to FILE instead of standard output"},

    {"open", 0, ACTION_SERVE, "RESULT", value_path, FIELD(server.open_result),
     .summary = "Show this one result, with no passphrase, and open the browser"},
    {"browser", 0, ACTION_SERVE, NULL, value_switch, FIELD(server.opens_browser),
     .summary = "Open the browser on the folder of results, if there is a display"},
    {"web-port", 0, ACTION_SERVE, "PORT", value_count, FIELD(server.port), .maximum = UINT16_MAX,
     .summary = "The port to listen on (default: any that is free)"},
    {"data-directory", 0, ACTION_SERVE, "DIR", value_path, FIELD(server.data_directory),
     .summary = "The folder of the results, the same as DIR"},
    {"enable-server-profiling", 0, ACTION_SERVE, NULL, value_switch, FIELD(server.enable_profiling),
     .summary = "Let the page start programs and attach to them, as you"},
    {"reset-passphrase", 0, ACTION_SERVE, NULL, value_switch, FIELD(server.reset_passphrase),
     .summary = "Forget the passphrase, so that the first visit sets a new one"},
    {"tls-certificate", 0, ACTION_SERVE, "FILE", value_path, FIELD(server.certificate_path),
     .summary = "A PEM certificate, in place of the self-signed one"},
    {"tls-certificate-key", 0, ACTION_SERVE, "FILE", value_path, FIELD(server.key_path),
     .summary = "Its PEM key, unless the certificate's file holds it"},
    {"allow-remote-access", 0, ACTION_SERVE, NULL, value_switch, FIELD(server.allow_remote_access),
     .summary = "Listen on every address of this machine, not only on loopback"},
    {"base-url", 0, ACTION_SERVE, "URL", value_text, FIELD(server.base_url),
     .summary = "The https address under which a proxy or an alias shows the server"},

    {"search-dir", 0, ACTION_IMPORT | ACTION_COLLECT | READING, "DIR", value_paths,
     FIELD(finalize.search_directories),
     .summary = "When finalizing, also look here for binaries, debug files and compilers' records. "
                "May be repeated"},
    {"source-search-dir", 0, ACTION_IMPORT | ACTION_COLLECT | READING, "DIR", value_paths,
     FIELD(finalize.source_search_directories),
     .summary = "When finalizing, also look here for source files. May be repeated"},
    {"csh", 0, ACTION_ENV, NULL, value_switch, FIELD(for_csh), .summary = "Write for csh and tcsh"},
    {"help", 'h', ~0U, NULL, value_switch, FIELD(wants_help), .summary = "Show this help"},
};
const size_t option_count = COUNT_OF(options);

const struct parameter knobs[] = {
    {"sampling-interval", 0, ACTION_COLLECT, "MS", value_duration, FIELD(interval_ns),
     .minimum = 0.01, .maximum = 1000, .unit = NS_PER_MS,
     .summary = "Milliseconds of a thread's CPU time between its samples; 1 by default"},
    {"sampling-mode", 0, ACTION_COLLECT, "sw|hw", value_source, .choices = &sampling_modes,
     .unit = SOURCE_CYCLES,
     .summary = "Sample on the clock (sw), or on the CPU's cycles where it counts them (hw)"},
    {"event-config", 0, ACTION_COLLECT, "EVENT[:sa=N],...", value_list, FIELD(event_config),
     .summary = "Count these events, and take a stack at every Nth; see 'sonde help events'"},
    {"mem-object-size-min-thres", 0, ACTION_COLLECT, "BYTES", value_count, FIELD(exact_block_size),
     .minimum = 1, .maximum = HEAP_LARGEST_EXACT_SIZE,
     .summary = "Record every heap block from this size up; 65536 by default for "
                "memory-consumption, and 1024 for memory-access"},
    {"analyze-openmp", 0, ACTION_COLLECT, "true|false", value_source, .choices = &truths,
     .unit = SOURCE_OPENMP,
     .summary = "Record OpenMP's regions and waits; true by default for threading"},
};
const size_t knob_count = COUNT_OF(knobs);

static struct choice knob_at(size_t index) {
    if (index >= knob_count)
        return (struct choice){0};
    return (struct choice){knobs[index].name, knobs[index].summary};
}
const struct choices knob_choices = {"knob", "knobs", knob_at};
