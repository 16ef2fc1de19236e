/* Renderers, the shortening of names, and the ways to name a function. */
#include "base/clock.h"
#include "profile/lookup.h"
#include "report/shorten.h"
#include "report/table.h"
#include "report/terminal.h"
#include "report/text_layout.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* One row for each name, of 1.5 s in 3 s. The caller frees the output. */
static char *render(struct report_request request, const char *const *names, size_t count) {
    char *output = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&output, &size);
    struct table table;
    assert_null(table_init(&table, &request, out));
    table_add_column(&table, (struct column){"Name", COLUMN_FUNCTION, COLUMN_TREE});
    table_add_column(&table, (struct column){"Line", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Time", COLUMN_TIME, COLUMN_BAR});
    table_begin(&table, 3000000000);
    for (size_t i = 0; i < count; i++) {
        union cell cells[] = {cell_text(names[i]), cell_nonzero(i), cell_number(1500000000)};
        table_add(&table, &(struct row){.depth = i > 0, .cells = cells});
    }
    table_deinit(&table);
    fclose(out);
    return output;
}

static void csv_quotes_and_defuses(void **state) {
    (void)state;
    const char *names[] = {"=SUM(A1)", "@x", "a,\"b\"", "x\n\033[2J", "a|b"};
    AUTO_FREE char *output =
        render((struct report_request){.format = REPORT_CSV, .csv_delimiter = "|"}, names, 5);
    assert_string_equal(output, "Name|Line|Time\n"
                                "'=SUM(A1)||1.500000\n"
                                " '@x|1|1.500000\n"
                                "\" a,\"\"b\"\"\"|2|1.500000\n"
                                " x\\x0a\\x1b[2J|3|1.500000\n"
                                "\" a|b\"|4|1.500000\n");
}

static void json_is_valid_for_any_bytes(void **state) {
    (void)state;
    const char *names[] = {"\"\\\xff"};
    AUTO_FREE char *output = render((struct report_request){.format = REPORT_JSON}, names, 1);
    assert_string_equal(
        output, "[\n{\"Name\": \"\\\"\\\\\\\\xff\", \"Line\": null, \"Time\": 1.500000}\n]\n");
    AUTO_FREE char *empty = render((struct report_request){.format = REPORT_JSON}, names, 0);
    assert_string_equal(empty, "[]\n");
}

static void text_aligns_wide_characters(void **state) {
    (void)state;
    const char *names[] = {"main", "計算", "e\xcc\x81"};
    AUTO_FREE char *output = render((struct report_request){.style = {80}}, names, 3);
    assert_string_equal(output, "  Time                      Name    Line\n"
                                "--------------------------  ------  ----\n"
                                "1.500s  50.0% ############  main\n"
                                "1.500s  50.0% ############  + 計算     1\n"
                                "1.500s  50.0% ############  ` e\xcc\x81        2\n");
}

static void expect_shortened(const char *text, enum column_type type, size_t width,
                             const char *expected) {
    CLEANUP(buffer_deinit) struct buffer out = {0};
    shorten_append(&out, text, type, width, "…");
    assert_string_equal(buffer_text(&out), expected);
}

static void names_lose_the_least_important_first(void **state) {
    (void)state;
    const char *name = "std::map<int, std::vector<double>>::operator<<";
    expect_shortened(name, COLUMN_FUNCTION, 46, name);
    expect_shortened(name, COLUMN_FUNCTION, 45, "std::map<int, std::vector<…>>::operator<<");
    expect_shortened(name, COLUMN_FUNCTION, 30, "std::map<…>::operator<<");
    expect_shortened(name, COLUMN_FUNCTION, 20, "…map<…>::operator<<");
    expect_shortened(name, COLUMN_FUNCTION, 8, "…operat…");
    expect_shortened("md::HalfNeighborList::build", COLUMN_FUNCTION, 20, "…NeighborList::build");
    expect_shortened("md::HalfNeighborList::build", COLUMN_FUNCTION, 10, "…build");
    expect_shortened("/usr/lib/libm.so", COLUMN_PATH, 9, "…/libm.so");
}

static void shortening_never_overflows(void **state) {
    (void)state;
    const char *names[] = {"a<b<c>>::計算計算(int, x<y>)::{lambda()#1}::operator()",
                           ">>)<<(::", ""};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t width = 0; width < 60; width++) {
            for (enum column_type type = COLUMN_TEXT; type <= COLUMN_PATH; type++) {
                CLEANUP(buffer_deinit) struct buffer out = {0};
                shorten_append(&out, names[i], type, width, "...");
                assert_in_range(terminal_width(buffer_text(&out)), 0, width);
            }
        }
    }
}

static void shares_go_before_a_row_overflows(void **state) {
    (void)state;
    struct table table = {.style.width = 60,
                          .columns = {{"Wait Time", COLUMN_TIME, COLUMN_BAR},
                                      {"Spin Time", COLUMN_TIME, COLUMN_BARE},
                                      {"Wait Count", COLUMN_INTEGER},
                                      {"Sync Object", COLUMN_TEXT},
                                      {"Function", COLUMN_FUNCTION},
                                      {"Holder", COLUMN_FUNCTION}},
                          .column_count = 6};
    union cell cells[] = {cell_number(NS_PER_S), cell_number(NS_PER_S), cell_number(1),
                          {.text = "lock"},      {.text = "take"},      {.text = "hold"}};
    CLEANUP(vector_deinit) text_row_vector rows = {0};
    vector_push(&rows, (struct text_row){.row.cells = cells});
    struct text_layout layout;
    text_layout_init(&layout, &table, &rows);
    assert_int_equal(layout.column_count, 6);
    size_t width = 0;
    for (size_t i = 0; i < layout.column_count; i++)
        width += text_column_width(&layout.columns[i]) + (i ? TEXT_GAP : 0);
    assert_in_range(width, 0, 60);
}

static void functions_are_named_as_people_type_them(void **state) {
    (void)state;
    const struct result_function function = {"md::Pair<a::b>::compute",
                                             "md::Pair<a::b>::compute(int)"};
    assert_int_equal(lookup_match_function(&function, function.name), MATCH_EXACT);
    assert_int_equal(lookup_match_function(&function, function.full_name), MATCH_EXACT);
    const char *loose[] = {"compute", "Pair::compute", "Pair<a::b>::compute", "compute(int)"};
    for (size_t i = 0; i < COUNT_OF(loose); i++)
        assert_int_equal(lookup_match_function(&function, loose[i]), MATCH_LOOSE);
    const char *wrong[] = {"pute", "Pair", "b>::compute", "compute(long)", "md::compute"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(lookup_match_function(&function, wrong[i]), MATCH_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_quotes_and_defuses),
        cmocka_unit_test(json_is_valid_for_any_bytes),
        cmocka_unit_test(text_aligns_wide_characters),
        cmocka_unit_test(names_lose_the_least_important_first),
        cmocka_unit_test(shortening_never_overflows),
        cmocka_unit_test(shares_go_before_a_row_overflows),
        cmocka_unit_test(functions_are_named_as_people_type_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
