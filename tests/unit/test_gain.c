#include "analysis/gain_model.h"
#include "analysis/loop_pragma.h"
#include "analysis/loop_variables.h"
#include "support.h"

#include <string.h>

#define CLOSE 1e-5F

static const struct gain_machine free_forks = {.measured_teams = GAIN_TEAM_COUNT};

static void assert_near(double value, double expected) {
    assert_float_equal((float)(value / expected), 1, CLOSE);
}

static void long_loops_follow_amdahl(void **state) {
    (void)state;
    for (size_t team = 0; team < GAIN_TEAM_COUNT; team++)
        assert_near(gain_of_program(&free_forks, (struct gain_loop){8e8, 10, 64000}, team, 1e9),
                    1 / (0.2 + 0.8 / gain_team_threads(team)));
    assert_int_equal(gain_team_threads(GAIN_TEAM_COUNT - 1), 64);
}

static void the_busiest_thread_sets_the_pace(void **state) {
    (void)state;
    struct gain_loop three = {3e6, 1, 3}, rare = {3e6, 10, 5};
    assert_near(gain_of_program(&free_forks, three, 0, 3e6), 1.5);
    assert_near(gain_of_program(&free_forks, three, 5, 3e6), 3);
    assert_near(gain_of_program(&free_forks, rare, 5, 3e6), 1);
}

static void each_entry_pays_for_a_fork(void **state) {
    (void)state;
    struct gain_machine machine = {{1000}, 1};
    assert_near(gain_of_program(&machine, (struct gain_loop){2e6, 1000, 1e5}, 0, 2e6), 1);
    assert_near(gain_of_program(&machine, (struct gain_loop){2e5, 1000, 1e5}, 0, 1e6), 1 / 1.9);
}

static void a_loop_is_never_longer_than_its_program(void **state) {
    (void)state;
    assert_near(gain_of_program(&free_forks, (struct gain_loop){1.1e9, 1, 100}, 0, 1e9), 2);
}

static void larger_teams_are_extrapolated(void **state) {
    (void)state;
    struct gain_machine machine = {{500, 600}, 2}, unmeasured = {0};
    gain_machine_extrapolate(&machine);
    assert_near(machine.fork_join_ns[1], 600);
    assert_near(machine.fork_join_ns[3], 600 * 1.7 * 1.7);
    gain_machine_extrapolate(&unmeasured);
    assert_near(unmeasured.fork_join_ns[0], 1500);
}

struct example {
    enum source_syntax syntax;
    uint32_t line, pragma_line;
    const char *source, *clauses, *caution; /* a part of it, or NULL for none */
    struct pragma_hint hints[2];
};

static const struct example examples[] = {
    {SYNTAX_C,
     1,
     1,
     "for (;;) { if (a[i] < low) low = a[i]; }",
     " reduction(min:low)",
     NULL,
     {{1, ""}}},
    {SYNTAX_C,
     1,
     1,
     "for (;;) { top = top > x ? top : x; }",
     " reduction(max:top)",
     NULL,
     {{1, ""}}},
    {SYNTAX_C,
     1,
     1,
     "for (;;) { top = pick(top, x); }",
     " reduction(OPERATOR:top)",
     "min or max",
     {{1, ""}}},
    {SYNTAX_C, 1, 1, "for (int i = 0; i < n; i++) a[i] = b[i];\nt = 1;", ""},
    {SYNTAX_C,
     2,
     1,
     "for (i = 0;\n i < n; i++) {\n t = a[i]; /* u = 1; */ double v = t, w; w = v; p->x = \"y = "
     "2\"[0];\n"
     " for (j = 0; j < m; j++) v += t;\n for (int k = 0; k < m; k++) s += v;\n}",
     " reduction(+:s) private(t, j)",
     NULL,
     {{5, "+"}}},
    {SYNTAX_C,
     1,
     1,
     "for (auto &x : xs)\n if (x > top) top = x;\n else low = low * x;",
     " reduction(max:top) reduction(*:low)",
     NULL,
     {{2, "max"}, {3, "*"}}},
    {SYNTAX_C, 1, 1, "for (;;) { std::vector<int> v; v = f(); std::size_t k = 0; k++; }", ""},
    {SYNTAX_C,
     1,
     1,
     "for (int i = 0; i < n; i++)\n s += a[i];",
     " reduction(+:s)",
     NULL,
     {{1, "+"}}},
    {SYNTAX_C,
     1,
     1,
     "for (int i = 0; i < n; i++) *s += a[i];",
     " reduction(+:VARIABLE)",
     "plain variable",
     {{1, "+"}}},
    {SYNTAX_C, 1, 1, "for (int i = 0; i < n; i++) a[k++] = 0;", "", "`k` passes"},
    {SYNTAX_C,
     2,
     2,
     "double t[4];\nfor (int i = 0; i < n; i++) {\n t[0] = i;\n a[i] = t[0]; }",
     " private(t)",
     NULL,
     {{3}}},
    {SYNTAX_C,
     2,
     2,
     "void f(double t[4]) {\nfor (int i = 0; i < n; i++)\n t[0] = i; }",
     "",
     "what `t` points to",
     {{3}}},
    {SYNTAX_C, 1, 1, "for (int i = 0; i < n; i++) if (a[i]) break;", "", "left early"},
    {SYNTAX_C, 2, 2, "for (;;)\n while (p < end) *p++ = 0;", "", "No counted `for`"},
    {SYNTAX_C, 7, 7, "", "", "not saved"},
    {SYNTAX_FORTRAN,
     1,
     1,
     "DO i = 1, n ! u = 1\n T = a(i) + &\n b(i)\n do j = 1, m\n bits = ior(BITS, t)\n end do\n"
     " call f(key=t)\n if (t > 0) c(i) = t\nenddo\nz = 1\n",
     " reduction(ior:bits) private(T)",
     NULL,
     {{5, "|"}}},
    {SYNTAX_FIXED_FORTRAN,
     1,
     1,
     "      do 10 i = 1, n\nc     u = 1\n      s =\n     &  s + a(i)\n   10 continue\n      z = "
     "1\n",
     " reduction(+:s)",
     NULL,
     {{3, "+"}}},
};

static struct loop_pragma write_for(const struct example *example, size_t size,
                                    struct arena *arena) {
    CLEANUP(source_tokens_deinit) struct source_tokens tokens;
    source_tokens_init(&tokens, (struct span){(const uint8_t *)example->source, size},
                       example->syntax);
    size_t count = (size_t)(example->hints[0].line > 0) + (example->hints[1].line > 0);
    return loop_pragma_write(&tokens, example->line, example->hints, count, arena);
}

static void pragmas_name_the_variables(void **state) {
    (void)state;
    CLEANUP(arena_deinit) struct arena arena = {0};
    for (const struct example *example = examples; example < examples + COUNT_OF(examples);
         example++) {
        struct loop_pragma pragma = write_for(example, strlen(example->source), &arena);
        assert_string_equal(pragma.text,
                            arena_format(&arena, "%s%s",
                                         example->syntax == SYNTAX_C ? "#pragma omp parallel for"
                                                                     : "!$omp parallel do",
                                         example->clauses));
        assert_int_equal(pragma.line, example->pragma_line);
        if (example->caution)
            assert_non_null(strstr(pragma.caution, example->caution));
        else
            assert_string_equal(pragma.caution, "");
    }
}

static void source_that_is_cut_short_still_gets_a_pragma(void **state) {
    (void)state;
    CLEANUP(arena_deinit) struct arena arena = {0};
    for (const struct example *example = examples; example < examples + COUNT_OF(examples);
         example++)
        for (size_t size = 0; size < strlen(example->source); size++)
            assert_non_null(strstr(write_for(example, size, &arena).text, "omp parallel"));
}

static void a_loop_past_the_limit_is_not_read(void **state) {
    (void)state;
    CLEANUP(arena_deinit) struct arena arena = {0};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_append_text(&text, "for (;;) {");
    for (size_t i = 0; i < LOOP_VARIABLES_TOKEN_LIMIT / 4; i++)
        buffer_append_text(&text, "t = 1;");
    buffer_append_text(&text, "}");
    struct example example = {SYNTAX_C, 1, 1, buffer_text(&text)};
    assert_non_null(strstr(write_for(&example, text.size, &arena).caution, "No counted"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_loops_follow_amdahl),
        cmocka_unit_test(the_busiest_thread_sets_the_pace),
        cmocka_unit_test(each_entry_pays_for_a_fork),
        cmocka_unit_test(a_loop_is_never_longer_than_its_program),
        cmocka_unit_test(larger_teams_are_extrapolated),
        cmocka_unit_test(pragmas_name_the_variables),
        cmocka_unit_test(source_that_is_cut_short_still_gets_a_pragma),
        cmocka_unit_test(a_loop_past_the_limit_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
