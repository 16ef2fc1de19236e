/* `aps-report`: its options, and which of the summary, the tables and the page they ask for. */
#include "analysis/mpi_totals.h"
#include "base/notice.h"
#include "base/ranges.h"
#include "base/spelling.h"
#include "compat/aps_tables.h"
#include "compat/mpi_tools.h"
#include "compat/reading.h"
#include "view/html.h"

#include <string.h>
#include <time.h>

static const char help[] =
    "Usage: aps-report [OPTIONS] RESULT\n"
    "\n"
    "Without a choice, it prints the summary and writes the page.\n"
    "  -s, -o          the summary, which has the counters\n"
    "  -g, -H FILE     the page, as aps_report_YYYYMMDD_HHMMSS.html or FILE\n"
    "  -f, -c          MPI's functions; its collectives\n"
    "  -t              MPI time per rank\n"
    "  -m              message sizes\n"
    "  -x, -n          messages between ranks; between nodes\n"
    "  -e, -u          data transfers per rank; per function\n"
    "  -a              the summary and all tables\n"
    "\n"
    "  -D              split functions by rank\n"
    "  -R LIST         only these ranks, as in 0-3,8\n"
    "  -v              sort by volume\n"
    "  -T N, -V N      leave out rows below N% of both time and volume; the defaults are 1\n"
    "  --format txt|csv|html\n"
    "\n"
    "Sonde's own commands are `sonde report summary`, `mpi-functions`, `mpi-ranks` and "
    "`messages`.\n";

static const struct foreign_option options[] = {
    {"summary", 's', false, TREAT_KEEP},
    {"counters", 'o', false, TREAT_KEEP},
    {"html-summary", 'g', false, TREAT_KEEP},
    {"html-file", 'H', true, TREAT_KEEP},
    {"all", 'a', false, TREAT_KEEP},
    {"functions", 'f', false, TREAT_KEEP},
    {"mpi-time-per-rank", 't', false, TREAT_KEEP},
    {"collectives", 'c', false, TREAT_KEEP},
    {"message-sizes", 'm', false, TREAT_KEEP},
    {"transfers-per-communication", 'x', false, TREAT_KEEP},
    {"transfers-per-rank", 'e', false, TREAT_KEEP},
    {"transfers-per-function", 'u', false, TREAT_KEEP},
    {"node-to-node", 'n', false, TREAT_KEEP},
    {"communicators-list", 'l', false, TREAT_REFUSE,
     "totals are not kept by communicator; `sonde export otf2` has those of a trace"},
    {"details", 'D', false, TREAT_KEEP},
    {"rank", 'R', true, TREAT_KEEP},
    {"by-volume", 'v', false, TREAT_KEEP},
    {"time-threshold", 'T', true, TREAT_KEEP},
    {"volume-threshold", 'V', true, TREAT_KEEP},
    {"format", 0, true, TREAT_KEEP},
    {"help", 'h', false, TREAT_KEEP},
    {"version", 0, false, TREAT_KEEP},
    {NULL},
};

struct choice {
    bool summary, page, all;
    unsigned tables; /* a bit for each index of aps_table_option */
};

static struct error *read_threshold(struct translation *translation, const char *name,
                                    double *percent) {
    const char *typed = translation_value(translation, name);
    *percent = 1;
    struct error *cause =
        typed ? spelling_number_within(&translation->arena, typed, 0, 100, percent) : NULL;
    struct error *error = cause ? error_usage("--%s: %s", name, cause->message) : NULL;
    error_destroy(cause);
    return error;
}

static struct error *read_choice(struct translation *translation, struct choice *choice,
                                 struct aps_request *request) {
    const char *typed = translation_value(translation, "format");
    const char *format = typed ? spelling_name(&translation->arena, typed) : "txt";
    bool as_html = strcmp(format, "html") == 0;
    request->as_csv = strcmp(format, "csv") == 0;
    if (!as_html && !request->as_csv && strcmp(format, "txt") != 0 && strcmp(format, "text") != 0)
        return error_usage("there is no format '%s'; give txt, csv or html", typed);
    request->by_rank = translation_value(translation, "details");
    request->by_volume = translation_value(translation, "by-volume");
    TRY(read_threshold(translation, "time-threshold", &request->least_time));
    TRY(read_threshold(translation, "volume-threshold", &request->least_volume));

    choice->all = translation_value(translation, "all");
    choice->summary = choice->all || translation_value(translation, "summary") ||
                      translation_value(translation, "counters");
    choice->page = translation_value(translation, "html-summary") ||
                   translation_value(translation, "html-file");
    for (size_t i = 0; aps_table_option(i); i++)
        if (choice->all || translation_value(translation, aps_table_option(i)))
            choice->tables |= 1U << i;
    if (as_html && choice->tables)
        return error_usage("MPI's tables are txt or csv; `sonde serve` shows them in a browser");
    if (as_html)
        *choice = (struct choice){.page = true};
    else if (!choice->summary && !choice->page && !choice->tables)
        *choice = (struct choice){.summary = true, .page = !request->as_csv};
    return NULL;
}

static struct error *select_ranks(struct translation *translation, const struct choice *choice,
                                  struct selection *selection) {
    const char *ranks = translation_value(translation, "rank");
    if (!ranks)
        return NULL;
    if (!ranges_are_valid(ranks))
        return error_usage("'%s' is no list of ranks; give one such as 0-3,8", ranks);
    if (choice->summary || choice->page)
        return error_usage("the summary is of all ranks; give --rank with tables, such as -f");
    vector_push(&selection->filters, arena_format(&translation->arena, "rank=%s", ranks));
    return NULL;
}

static struct error *write_page(struct translation *translation, const struct result *result) {
    char dated[sizeof "aps_report_YYYYMMDD_HHMMSS.html"];
    time_t now = time(NULL);
    struct tm moment = {0};
    localtime_r(&now, &moment);
    if (!strftime(dated, sizeof dated, "aps_report_%Y%m%d_%H%M%S.html", &moment))
        return error_failure("this machine's date is wrong; name the page with -H FILE");
    const char *typed = translation_value(translation, "html-file");
    const char *path = typed ? spelling_path(&translation->arena, typed) : dated;
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, path));
    TRY(html_write(result, &(struct report_request){.format = REPORT_HTML}, output.stream));
    TRY(output_commit(&output));
    notice("the page is in %s", path);
    return NULL;
}

static struct error *write_text(const struct choice *choice, const struct aps_request *request) {
    if (choice->summary)
        TRY(aps_write_summary(request));
    if (choice->all && !mpi_totals_exist(request->profile->result))
        return NULL;
    for (size_t i = 0; aps_table_option(i); i++) {
        if (!(choice->tables & 1U << i))
            continue;
        if (choice->summary || choice->tables & ((1U << i) - 1))
            fputc('\n', request->out);
        TRY(aps_write_table(request, i));
    }
    return NULL;
}

static struct error *report(struct translation *translation, int *exit_status) {
    (void)exit_status;
    CLEANUP(vector_deinit) string_vector paths = {0};
    TRY(reading_parse(translation, options, &paths));
    if (reading_answer_question(translation, help))
        return NULL;
    CLEANUP(reading_deinit) struct reading reading = {0};
    struct choice choice = {0};
    struct aps_request request = {&reading.profile};
    TRY(read_choice(translation, &choice, &request));
    TRY(select_ranks(translation, &choice, &reading.selection));

    compat_introduce(translation->command);
    const char *path = paths.count ? *vector_last(&paths) : NULL;
    if (paths.count > 1)
        notice("of the %zu results named, this is the last: %s", paths.count, path);
    TRY(reading_open(&reading, path, NULL));
    request.out = reading.output.stream;
    TRY(write_text(&choice, &request));
    TRY(reading_commit(&reading));
    return choice.page ? write_page(translation, reading.result) : NULL;
}

int aps_report_run(const struct compat_command *command, char *const *words) {
    return translation_main(command, words, report);
}
