#include "base/clock.h"
#include "base/spelling.h"
#include "cli/grammar.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define EN_DASH "\u2013"
#define EM_DASH "\u2014"
#define MINUS "\u2212"
#define NO_BREAK "\u00a0"

/* Parses a line that is split at plain spaces, as a shell would. */
static struct error *parse(struct invocation *invocation, const char *line) {
    static char copy[1024];
    static char *words[64];
    snprintf(copy, sizeof copy, "%s", line);
    size_t count = 0;
    char *rest = copy;
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        words[count++] = word;
    words[count] = NULL;
    return invocation_parse(invocation, words);
}

static struct invocation understood(const char *line) {
    struct invocation invocation;
    struct error *error = parse(&invocation, line);
    if (error)
        fail_msg("'%s' is refused: %s", line, error->message);
    return invocation;
}

#define INVOCATION CLEANUP(invocation_deinit) struct invocation

static void assert_refused(const char *line, const char *expected) {
    INVOCATION invocation = {0};
    struct error *error = parse(&invocation, line);
    if (!error || error->kind != ERROR_USAGE || !strstr(error->message, expected))
        fail_msg("'%s' gives \"%s\", not \"%s\"", line, error ? error->message : "", expected);
    error_destroy(error);
}

static void every_spelling_means_the_same(void **state) {
    (void)state;
    static const char *const lines[] = {
        "collect hotspots -r out --knob sampling-interval=0.5 -- ./app x",
        "collect hotspots --result-dir=out --knob=sampling-interval=.5 ./app x",
        "-collect hotspots -result-dir out -knob sampling-interval=5e-1 ./app x",
        "--collect=hotspots -r=out -k sampling-interval=0,5 -- ./app x",
        "-r out -k sampling-interval=0.5 -c hotspots ./app x",
        "collect -r out hotspots -k sampling-interval=0.5 ./app x",
        "-r out -k sampling-interval=0.5 ./app x",
        "-r out -k sampling-interval=0.5 -- ./app x",
        "COLLECT HotSpots --Result-Dir out -KNOB Sampling-Interval=0.5 ./app x",
        EN_DASH "collect hotspots " MINUS "r out " EM_DASH "knob sampling" EN_DASH
                "interval=0.5 " EM_DASH " ./app x",
        "collect" NO_BREAK "hotspots" NO_BREAK "-r" NO_BREAK "out" NO_BREAK
        "--knob=sampling-interval=0.5" NO_BREAK "--" NO_BREAK "./app x",
        "collect " NO_BREAK " hotspots" NO_BREAK " -r out" NO_BREAK " " NO_BREAK
        "-k sampling-interval=0.5 ./app x",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        INVOCATION invocation = understood(lines[i]);
        assert_int_equal(invocation.action->bit, ACTION_COLLECT);
        assert_string_equal(invocation.subject, "hotspots");
        assert_string_equal(invocation.result_directory, "out");
        assert_int_equal(invocation.interval_ns, 500 * NS_PER_US);
        assert_string_equal(invocation.command[0], "./app");
        assert_string_equal(invocation.command[1], "x");
        assert_null(invocation.command[2]);
    }
}

static void the_program_and_its_arguments_are_untouched(void **state) {
    (void)state;
    INVOCATION invocation =
        understood("collect hotspots My" NO_BREAK "App -q --help -- ~/x " EN_DASH "r report");
    static const char *const expected[] = {("My" NO_BREAK "App"), "-q",    "--help", "--", "~/x",
                                           (EN_DASH "r"),         "report"};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(invocation.command[i], expected[i]);
    assert_null(invocation.command[COUNT_OF(expected)]);
    assert_false(invocation.quiet);
}

static void a_value_is_not_taken_for_a_name(void **state) {
    (void)state;
    INVOCATION named = understood("-r collect report -o a" NO_BREAK "b" EN_DASH "C");
    assert_int_equal(named.action->bit, ACTION_REPORT);
    assert_string_equal(named.result_directory, "collect");
    assert_string_equal(named.output_path, "a" NO_BREAK "b" EN_DASH "C");

    INVOCATION program = understood("collect hotspots report");
    assert_string_equal(program.command[0], "report");
}

static void report_options_reach_the_request(void **state) {
    (void)state;
    INVOCATION invocation =
        understood("-R Top" EN_DASH "Down -group-by Thread --group-by module -filter Module!=libM "
                   "--filter function=a=b --time-filter 0,5:2 --limit 7 --sort-asc Module "
                   "--inline-mode OFF --format=JSON --csv-delimiter - -o -");
    const struct report_request *request = &invocation.report;
    assert_string_equal(invocation.subject, "top-down");
    assert_string_equal(request->group_by, "thread,module");
    assert_int_equal(request->selection.filters.count, 2);
    assert_string_equal(request->selection.filters.items[0], "module!=libM");
    assert_string_equal(request->selection.filters.items[1], "function=a=b");
    assert_int_equal(request->selection.from_ns, 500 * NS_PER_MS);
    assert_int_equal(request->selection.to_ns, 2 * NS_PER_S);
    assert_true(request->selection.fold_inlined);
    assert_int_equal(request->limit, 7);
    assert_string_equal(request->sort_column, "Module");
    assert_true(request->sort_ascending);
    assert_int_equal(request->format, REPORT_JSON);
    assert_string_equal(request->csv_delimiter, "-");
    assert_string_equal(invocation.output_path, "-");

    INVOCATION open_ended = understood("report --time-filter 1.5: --limit all");
    assert_int_equal(open_ended.report.selection.from_ns, 1500 * NS_PER_MS);
    assert_int_equal(open_ended.report.selection.to_ns, 0);
    assert_int_equal(open_ended.report.limit, REPORT_ALL_ROWS);
}

static void home_is_expanded_only_at_the_start_of_a_path(void **state) {
    (void)state;
    setenv("HOME", "/home/me", 1);
    INVOCATION invocation = understood("report -r=~/a --search-dir ~other --search-dir b/~/c");
    assert_string_equal(invocation.result_directory, "/home/me/a");
    assert_string_equal(invocation.finalize.search_directories.items[0], "~other");
    assert_string_equal(invocation.finalize.search_directories.items[1], "b/~/c");
}

static void numbers_are_strict(void **state) {
    (void)state;
    CLEANUP(arena_deinit) struct arena arena = {0};
    static const struct {
        const char *typed;
        double value;
    } valid[] = {{"1", 1},       {"+2.", 2},       {",5", 0.5},         {"0,125", 0.125},
                 {"1,25", 1.25}, {" 1E2\r", 100},  {MINUS "3", -3},     {"25e" MINUS "2", 0.25},
                 {"010", 10},    {"1.125", 1.125}, {"1000,500", 1000.5}};
    for (size_t i = 0; i < COUNT_OF(valid); i++) {
        double number = 0;
        assert_int_equal(spelling_number(&arena, valid[i].typed, &number), NUMBER_VALID);
        assert_true(number == valid[i].value);
    }
    static const char *const malformed[] = {"",    ".",   "-",   "nan", "inf",   "0x10",
                                            "1ms", "1e",  "e1",  "1 0", "1.2.3", "1,000.5",
                                            "--1", "1e+", "1_0", "1%",  "\xff"};
    double number = 0;
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_int_equal(spelling_number(&arena, malformed[i], &number), NUMBER_MALFORMED);
    assert_int_equal(spelling_number(&arena, "1,000", &number), NUMBER_AMBIGUOUS);
}

static void mistakes_are_explained(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"colect hotspots ./app", "did you mean 'collect'"},
        {"-colect hotspots ./app", "did you mean '--collect'"},
        {"hotspots ./app", "'sonde collect hotspots'"},
        {"python3 x.py", "'sonde -- python3'"},
        {"-q", "no action"},
        {"collect", "the analysis is missing"},
        {"collect -- ./app", "the analysis is missing"},
        {"collect ./app", "'sonde collect hotspots -- ./app'"},
        {"collect hotspot ./app", "did you mean 'hotspots'"},
        {"collect hotspots --", "the program is missing"},
        {"collect hotspots -r -- ./app", "--result-dir needs a value"},
        {"collect hotspots -r -q ./app", "--result-dir needs a value"},
        {"collect hotspots -r= ./app", "--result-dir needs a value"},
        {"collect hotspots --quiet=no ./app", "takes no value"},
        {"collect hotspots -Q ./app", "unknown option '-Q'"},
        {"collect hotspots --limit 3 ./app", "an option of report"},
        {"collect hotspots --sampling-interval=2 ./app", "--knob sampling-interval=2"},
        {"collect hotspots -k sampling-intervall=2 ./app", "did you mean 'sampling-interval'"},
        {"collect hotspots -k sampling-interval ./app", "sampling-interval=MS"},
        {"collect hotspots -k sampling-interval=0.009 ./app", "from 0.01 to 1000"},
        {"collect hotspots -k sampling-interval=1e999 ./app", "out of range"},
        {"collect hotspots --finalization-mode defered ./app", "did you mean 'deferred'"},
        {"--resultdir x report", "did you mean '--result-dir'"},
        {"finalize -r a -r b", "given twice"},
        {"report -r a -r b -r c", "a third result"},
        {"report hotspots summary", "unexpected 'summary'"},
        {"report -collect hotspots", "second action"},
        {"report --format spreadsheet", "text, csv, json or html"},
        {"report --limit 1.000", "whole number"},
        {"report --limit 15e-1", "whole number"},
        {"report --limit -1", "out of range"},
        {"report --limit 18446744073709551617", "out of range"},
        {"report --time-filter 5", "FROM:TO"},
        {"report --time-filter 2:1", "TO must be after FROM"},
        {"report --time-filter :0", "TO must be after FROM"},
        {"report --sort-asc a --sort-desc b", "one column"},
        {"export", "the format is missing"},
        {"finalize /", "'-r /'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void the_tables_are_unambiguous(void **state) {
    (void)state;
    for (const struct parameter *option = options; option < options + option_count; option++) {
        char letter[] = {option->letter, '\0'};
        for (const struct action *action = actions; action < actions + action_count; action++) {
            if (!(option->actions & action->bit))
                continue;
            assert_ptr_equal(grammar_find_option(option->name, action->bit), option);
            if (option->letter)
                assert_ptr_equal(grammar_find_option(letter, action->bit), option);
        }
        /* Before the action is known, the first row of a name says whether a value follows. */
        assert_int_equal(!grammar_find_option(option->name, ~0U)->value_name, !option->value_name);
    }
}

static void the_examples_in_help_are_understood(void **state) {
    (void)state;
    for (const struct action *action = actions; action < actions + action_count; action++) {
        for (size_t i = 0; i < COUNT_OF(action->examples) && action->examples[i]; i++) {
            INVOCATION invocation = understood(action->examples[i] + strlen("sonde "));
            assert_ptr_equal(invocation.action, action);
        }
    }
}

static void any_words_are_understood_or_refused(void **state) {
    (void)state;
    static const char *const pieces[] = {
        " ",        " ",     " ",  " ",       "-",       "--",       "=",
        NO_BREAK,   EN_DASH, "r",  "-k",      "collect", "report",   "help",
        "hotspots", "./app", "1,", "--limit", ":",       "\xe2\x80", "--time-filter"};
    uint64_t random = 1;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        CLEANUP(buffer_deinit) struct buffer line = {0};
        for (int i = 0; i <= round % 12; i++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            buffer_append_text(&line, pieces[(random >> 33) % COUNT_OF(pieces)]);
        }
        INVOCATION invocation = {0};
        struct error *error = parse(&invocation, buffer_text(&line));
        if (error)
            assert_int_equal(error->kind, ERROR_USAGE);
        else
            assert_true(!invocation.action->launches || invocation.command[0]);
        accepted += !error;
        error_destroy(error);
    }
    assert_in_range(accepted, 1000, 19000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_means_the_same),
        cmocka_unit_test(the_program_and_its_arguments_are_untouched),
        cmocka_unit_test(a_value_is_not_taken_for_a_name),
        cmocka_unit_test(report_options_reach_the_request),
        cmocka_unit_test(home_is_expanded_only_at_the_start_of_a_path),
        cmocka_unit_test(numbers_are_strict),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(the_tables_are_unambiguous),
        cmocka_unit_test(the_examples_in_help_are_understood),
        cmocka_unit_test(any_words_are_understood_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
