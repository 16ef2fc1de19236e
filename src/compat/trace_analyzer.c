/* `traceanalyzer`: the browser, or with --cli a trace's profiles as rows with semicolons. A tick is
 * a nanosecond. */
#include "analysis/mpi_waits.h"
#include "analysis/waits.h"
#include "base/spelling.h"
#include "compat/mpi_tools.h"
#include "compat/reading.h"
#include "compat/trace_profiles.h"
#include "report/table.h"

#include <errno.h>
#include <string.h>

static const char help[] =
    "Usage: traceanalyzer [APP.stf]                  show it in the browser\n"
    "       traceanalyzer --cli [OPTIONS] APP.stf    print its profiles\n"
    "\n"
    "      --functionprofile, --messageprofile, --collopprofile\n"
    "  -o, --dump FILE         the default is standard output\n"
    "  -s, --starttime TICKS   nanoseconds from the launch\n"
    "  -e, --endtime TICKS\n"
    "  -t, --tgroup GROUP      All_Processes (default) or All_Nodes\n"
    "  -f, --fgroup GROUP      All_Functions (default) or Major_Function_Groups\n"
    "      --funcformat LETTERS      the columns, of TFNEISeiG; the default is TFNEIS\n"
    "      --messageformat LETTERS   of 12nVDdUuXx; the default is 12nVdux\n"
    "      --collopformat LETTERS    likewise\n"
    "\n"
    "`mpirun -trace APP` (Intel MPI) and `mpirun sonde collect trace -r APP.stf -- APP` make "
    "APP.stf.\n"
    "Sonde's own commands are `sonde report mpi-functions`, `messages` and `mpi-waits`.\n";

static const struct foreign_option options[] = {
    {"cli", 0, false, TREAT_KEEP},
    {"functionprofile", 0, false, TREAT_KEEP},
    {"messageprofile", 0, false, TREAT_KEEP},
    {"collopprofile", 0, false, TREAT_KEEP},
    {"funcformat", 0, true, TREAT_KEEP},
    {"messageformat", 0, true, TREAT_KEEP},
    {"collopformat", 0, true, TREAT_KEEP},
    {"dump", 'o', true, TREAT_KEEP},
    {"starttime", 's', true, TREAT_KEEP},
    {"endtime", 'e', true, TREAT_KEEP},
    {"tgroup", 't', true, TREAT_KEEP},
    {"fgroup", 'f', true, TREAT_KEEP},
    {"filter", 0, true, TREAT_REFUSE, "`sonde report mpi-functions` takes --filter KEY=VALUE"},
    {"ideal", 0, false, TREAT_REFUSE,
     "`sonde report mpi-waits` shows the waiting that an ideal network would leave"},
    {"help", 'h', false, TREAT_KEEP},
    {"version", 'v', false, TREAT_KEEP},
    {NULL},
};

/* Each letter is a column. */
static const struct layout {
    const char *option, *format_option, *letters, *usual, *group_title, *other_title;
} layouts[PROFILE_KIND_COUNT] = {
    {"functionprofile", "funcformat", "TFNEISeiG", "TFNEIS", "Group", "Function"},
    {"messageprofile", "messageformat", "12nVDdUuXx", "12nVdux", "Sender", "Receiver"},
    {"collopprofile", "collopformat", "12nVDdUuXx", "12nVdux", "Group", "Operation"},
};

struct field {
    const char *letters;
    struct column column;
    union cell cell;
};

static struct field find_field(const struct layout *layout, char letter,
                               const struct trace_profile_row *row, const char *source) {
    const struct field fields[] = {
        {"T1", {layout->group_title, COLUMN_TEXT}, cell_text(row->group)},
        {"F2", {layout->other_title, COLUMN_TEXT}, cell_text(row->other)},
        {"S", {"Source", COLUMN_TEXT}, cell_text(source)},
        {"G", {"Group Size", COLUMN_INTEGER}, cell_number(row->group_size)},
        {"N", {"Calls", COLUMN_INTEGER}, cell_number(row->count)},
        {"E", {"Self Time(ticks)", COLUMN_INTEGER}, cell_number(row->time_ns)},
        {"e", {"Self Time(sec)", COLUMN_DURATION}, cell_number(row->time_ns)},
        {"I", {"Total Time(ticks)", COLUMN_INTEGER}, cell_number(row->total_ns)},
        {"i", {"Total Time(sec)", COLUMN_DURATION}, cell_number(row->total_ns)},
        {"n", {"Count", COLUMN_INTEGER}, cell_number(row->count)},
        {"V", {"Volume(B)", COLUMN_INTEGER}, cell_number(row->bytes)},
        {"D", {"Time(ticks)", COLUMN_INTEGER}, cell_number(row->time_ns)},
        {"d", {"Time(sec)", COLUMN_DURATION}, cell_number(row->time_ns)},
        {"U", {"Minimum Time(ticks)", COLUMN_INTEGER}, cell_number(row->least_ns)},
        {"u", {"Minimum Time(sec)", COLUMN_DURATION}, cell_number(row->least_ns)},
        {"X", {"Maximum Time(ticks)", COLUMN_INTEGER}, cell_number(row->most_ns)},
        {"x", {"Maximum Time(sec)", COLUMN_DURATION}, cell_number(row->most_ns)},
    };
    size_t index = 0;
    while (index + 1 < COUNT_OF(fields) && !strchr(fields[index].letters, letter))
        index++;
    return fields[index];
}

static struct error *write_profile(struct trace_profiles *profiles, enum trace_profile_kind kind,
                                   const char *letters, const struct reading *reading) {
    const struct layout *layout = &layouts[kind];
    CLEANUP(table_deinit) struct table table = {0};
    TRY(table_init(&table, &(struct report_request){.format = REPORT_CSV, .csv_delimiter = ";"},
                   reading->output.stream));
    for (const char *letter = letters; *letter; letter++)
        table_add_column(&table,
                         find_field(layout, *letter, &(struct trace_profile_row){0}, "").column);
    table_begin(&table, 0);
    VECTOR_FOR_EACH (row, &profiles->rows[kind]) {
        const char *source = waits_location(&profiles->arena, reading->result, row->site);
        union cell cells[TABLE_COLUMN_LIMIT];
        for (size_t i = 0; letters[i]; i++)
            cells[i] = find_field(layout, letters[i], row, source).cell;
        if (!table_add(&table, &(struct row){.cells = cells}))
            break;
    }
    return NULL;
}

/* A profile that was not asked for gets NULL. */
static struct error *read_formats(const struct translation *translation,
                                  const char *formats[PROFILE_KIND_COUNT]) {
    bool has_any = false;
    for (size_t kind = 0; kind < PROFILE_KIND_COUNT; kind++) {
        const struct layout *layout = &layouts[kind];
        const char *typed = translation_value(translation, layout->format_option);
        if (typed && (typed[strspn(typed, layout->letters)] || strlen(typed) > TABLE_COLUMN_LIMIT))
            return error_usage("Sonde has no columns '%s' for --%s; choose among the letters %s",
                               typed, layout->format_option, layout->letters);
        if (translation_value(translation, layout->option))
            formats[kind] = typed ? typed : layout->usual;
        has_any |= formats[kind] != NULL;
    }
    return has_any ? NULL
                   : error_usage("--cli needs a profile to print; add --functionprofile, "
                                 "--messageprofile or --collopprofile");
}

static struct error *read_ticks(const struct translation *translation, const char *name,
                                uint64_t *time_ns) {
    const char *typed = translation_value(translation, name);
    if (!typed)
        return NULL;
    errno = 0;
    *time_ns = strtoull(typed, NULL, 10);
    if (errno || typed[strspn(typed, "0123456789")])
        return error_usage("--%s is '%s'; give whole ticks, which are nanoseconds from the launch",
                           name, typed);
    return NULL;
}

static struct error *read_times(const struct translation *translation,
                                struct selection *selection) {
    TRY(read_ticks(translation, "starttime", &selection->from_ns));
    TRY(read_ticks(translation, "endtime", &selection->to_ns));
    if (translation_value(translation, "endtime") && selection->to_ns <= selection->from_ns)
        return error_usage("--endtime is not after the start; give a later one");
    return NULL;
}

static struct error *read_group(struct translation *translation, const char *name,
                                const char *usual, const char *other, bool *is_other) {
    const char *typed = translation_value(translation, name);
    char *group = arena_copy_string(&translation->arena, typed ? typed : usual);
    for (char *space = group; (space = strchr(space, ' '));)
        *space = '_';
    *is_other = strcasecmp(group, other) == 0;
    if (!*is_other && strcasecmp(group, usual) != 0)
        return error_usage("Sonde has no group '%s' for --%s; give %s or %s", typed, name, usual,
                           other);
    return NULL;
}

static struct error *print_profiles(struct translation *translation, const char *path) {
    const char *formats[PROFILE_KIND_COUNT] = {0};
    CLEANUP(reading_deinit) struct reading reading = {0};
    CLEANUP(trace_profiles_deinit) struct trace_profiles profiles = {0};
    TRY(read_formats(translation, formats));
    TRY(read_times(translation, &reading.selection));
    TRY(read_group(translation, "tgroup", "All_Processes", "All_Nodes", &profiles.by_host));
    TRY(read_group(translation, "fgroup", "All_Functions", "Major_Function_Groups",
                   &profiles.mpi_as_one));

    compat_introduce(translation->command);
    const char *dump = translation_value(translation, "dump");
    TRY(reading_open(&reading, path, dump ? spelling_path(&translation->arena, dump) : NULL));
    if (!mpi_waits_apply(reading.result))
        return error_failure("%s has no trace of MPI calls; make one with `mpirun -trace APP`, or "
                             "`mpirun ... sonde collect trace -- APP`",
                             reading.directory);
    TRY(trace_profiles_gather(&profiles, &reading.profile));
    const char *separator = "";
    for (enum trace_profile_kind kind = 0; kind < PROFILE_KIND_COUNT; kind++) {
        if (!formats[kind])
            continue;
        fputs(separator, reading.output.stream);
        TRY(write_profile(&profiles, kind, formats[kind], &reading));
        separator = "\n";
    }
    return reading_commit(&reading);
}

static struct error *analyze(struct translation *translation, int *exit_status) {
    CLEANUP(vector_deinit) string_vector paths = {0};
    TRY(reading_parse(translation, options, &paths));
    if (reading_answer_question(translation, help))
        return NULL;
    if (paths.count > 1)
        return error_usage(
            "traceanalyzer takes one trace; `sonde report mpi-functions -r %s -r %s` "
            "compares two",
            paths.items[0], paths.items[1]);
    const char *path = paths.count ? paths.items[0] : NULL;
    if (translation_value(translation, "cli"))
        return print_profiles(translation, path);
    if (translation->kept.count)
        return error_usage("--%s is for the command line; add --cli",
                           translation->kept.items[0].name);
    compat_introduce(translation->command);
    *exit_status = compat_open_browser(path);
    return NULL;
}

int trace_analyzer_run(const struct compat_command *command, char *const *words) {
    return translation_main(command, words, analyze);
}
