/* The parts of naming that work on text and bytes alone. */
#include "base/buffer.h"
#include "binary/demangle.h"
#include "binary/line_table.h"
#include "binary/source_path.h"
#include "finalize/kernel_symbols.h"

#include <dwarf.h>
#include <setjmp.h>

#include <cmocka.h>

static void test_symbols_become_source_names(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"solve.isra.0.cold", "solve"},
        {"solve.constprop.12", "solve"},
        {"solve._omp_fn.0", "solve"},
        {"solve.omp_outlined_debug__.2", "solve"},
        {"solve.llvm.1234567", "solve"},
        {"solve.lto_priv.0", "solve"},
        {"inner.3", "inner"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"main.partition", "main.partition"},
        {".omp_outlined.", ".omp_outlined."},
        {"__physics_MOD_advance.part.0", "physics::advance"},
        {"_Znot", "_Znot"},
        {"", ""},
        {"_ZN1a1bEi.cold", "a::b", "a::b(int)"},
        {"_Z3maxIiET_S0_S0_", "max<int>", "int max<int>(int, int)"},
        {"_ZN3app4work17h0123456789abcdefE.llvm.42", "app::work"},
        {"_ZN20$LT$a..part..Bag$GT$3sum17h0123456789abcdefE", "<a::part::Bag>::sum"},
        {"_RNvCs1234_3app4work", "app::work"},
    };
    CLEANUP(arena_deinit) struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct source_name source = demangle(&arena, cases[i][0]);
        assert_string_equal(source.name, cases[i][1]);
        assert_string_equal(source.full_name, cases[i][2] ? cases[i][2] : cases[i][1]);
    }
}

/* Each parameter is a pair of the one before. */
static void test_a_name_that_explodes_is_left_short(void **state) {
    (void)state;
    CLEANUP(buffer_deinit) struct buffer symbol = {0};
    CLEANUP(arena_deinit) struct arena arena = {0};
    buffer_append_text(&symbol, "_Z1f1pIiiE");
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
        buffer_format(&symbol, "S_IS%c_S%c_E", *id, *id);
    assert_string_equal(demangle(&arena, buffer_text(&symbol)).full_name, "f");
}

static void test_paths_have_one_spelling(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"/absent/build", "../src", "./a.c", "/absent/src/a.c"},
        {"/absent", "/other//include", "a.h", "/other/include/a.h"},
        {"/absent", "src", "/a.c", "/a.c"},
        {"./malloc", "../../sysdeps", "a.h", "../sysdeps/a.h"},
        {"", "", "a.c", "a.c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *path = source_path_join(cases[i][0], cases[i][1], cases[i][2]);
        assert_string_equal(path, cases[i][3]);
    }
}

// clang-format off
static const uint8_t line_unit[] = {
    68, 0, 0, 0, 4, 0, 31, 0, 0, 0,
    1, 1, 1, 0, 4, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1,     /* opcodes from 10: 4 lines to a byte */
    0, 'a', '.', 'c', 0, 0, 0, 0, 'b', '.', 'h', 0, 0, 0, 0, 0,
    0, 3, DW_LNE_set_address, 0, 0, DW_LNS_copy,       /* discarded code */
    DW_LNS_advance_pc, 127, 0, 1, DW_LNE_end_sequence,
    0, 3, DW_LNE_set_address, 16, 0, DW_LNS_copy, 12,  /* 16: line 1, then 3 */
    10 + 4 * 4,                                        /* 20: line 3 still */
    DW_LNS_set_file, 2, 10 + 4 * 2 + 1,                /* 22: b.h, line 4 */
    DW_LNS_advance_pc, 8, DW_LNS_set_column, 7, DW_LNS_negate_stmt, DW_LNS_negate_stmt,
    0, 1, DW_LNE_end_sequence,
};
// clang-format on

static void check_span(struct line_span span, const char *file, uint32_t line, uint64_t end) {
    assert_string_equal(span.file ? span.file : "", file);
    assert_int_equal(span.line, line);
    assert_int_equal(span.end_address, end);
}

static void test_line_programs_are_run(void **state) {
    (void)state;
    CLEANUP(interner_deinit) struct interner paths = {0};
    struct debug_sections sections = {.data[DEBUG_LINE] = {line_unit, sizeof line_unit}};
    struct line_table *table = line_table_create(&sections, 0, "/src", &paths);
    check_span(line_table_find(table, 5), "", 0, 16);
    check_span(line_table_find(table, 16), "/src/a.c", 3, 22);
    check_span(line_table_find(table, 29), "/src/b.h", 4, 30);
    check_span(line_table_find(table, 30), "", 0, UINT64_MAX);
    line_table_destroy(table);
}

static void test_any_wrong_byte_leaves_lookups_moving_forward(void **state) {
    (void)state;
    CLEANUP(interner_deinit) struct interner paths = {0};
    uint8_t bytes[sizeof line_unit];
    for (size_t change = 0; change < sizeof bytes * 256; change++) {
        memcpy(bytes, line_unit, sizeof bytes);
        bytes[change / 256] = (uint8_t)change;
        struct debug_sections sections = {.data[DEBUG_LINE] = {bytes, sizeof bytes}};
        struct line_table *table = line_table_create(&sections, 0, NULL, &paths);
        for (uint64_t address = 0; address < 40; address += 3)
            assert_true(line_table_find(table, address).end_address > address);
        line_table_destroy(table);
    }
}

static void test_kernel_symbols_cover_only_code(void **state) {
    (void)state;
    char list[] = "ffffffff81000100 t second\n"
                  "ffffffff81000000 T first\n"
                  "0000000000000000 T hidden\n"
                  "ffffffff81000200 T _etext\n"
                  "ffffffff81000300 D data\n"
                  "ffffffffc0000000 t driver\t[module]\n";
    CLEANUP(kernel_symbols_deinit) struct kernel_symbols table = {0};
    FILE *stream = fmemopen(list, strlen(list), "r");
    kernel_symbols_parse(&table, stream);
    fclose(stream);
    assert_string_equal(kernel_symbols_find(&table, 0xffffffff810000ff)->name, "first");
    assert_string_equal(kernel_symbols_find(&table, 0xffffffff81000100)->name, "second");
    assert_string_equal(kernel_symbols_find(&table, 0xffffffffc0000010)->name, "driver");
    assert_null(kernel_symbols_find(&table, 0x10));
    assert_null(kernel_symbols_find(&table, 0xffffffff81000310));
    assert_null(kernel_symbols_find(&table, 0xffffffffd0000000));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_symbols_become_source_names),
        cmocka_unit_test(test_a_name_that_explodes_is_left_short),
        cmocka_unit_test(test_paths_have_one_spelling),
        cmocka_unit_test(test_line_programs_are_run),
        cmocka_unit_test(test_any_wrong_byte_leaves_lookups_moving_forward),
        cmocka_unit_test(test_kernel_symbols_cover_only_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
