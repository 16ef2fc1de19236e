#include "server/sessions.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define START_NS NS_PER_S

static void test_nothing_matches_an_empty_secret(void **state) {
    (void)state;
    struct sessions sessions = {0};
    assert_null(sessions_find(&sessions, NULL, START_NS));
    assert_null(sessions_find(&sessions, "", START_NS));
    assert_false(sessions_spend_token(&sessions, ""));
}

static void test_a_session_lasts_while_it_is_used(void **state) {
    (void)state;
    struct sessions sessions = {0};
    struct secret secret = sessions_open(&sessions, START_NS)->secret;
    uint64_t now_ns = START_NS;
    for (int day = 0; day < 3; day++) {
        now_ns += SESSION_IDLE_NS - 1;
        assert_non_null(sessions_find(&sessions, secret.digits, now_ns));
    }
    assert_null(sessions_find(&sessions, secret.digits, now_ns + SESSION_IDLE_NS));
}

static void test_one_session_too_many_ends_the_least_used(void **state) {
    (void)state;
    struct sessions sessions = {0};
    struct secret secrets[SESSION_LIMIT];
    uint64_t now_ns = START_NS;
    for (size_t i = 0; i < SESSION_LIMIT; i++)
        secrets[i] = sessions_open(&sessions, now_ns++)->secret;
    assert_non_null(sessions_find(&sessions, secrets[0].digits, now_ns));
    sessions_open(&sessions, now_ns);
    for (size_t i = 0; i < SESSION_LIMIT; i++)
        assert_int_equal(sessions_find(&sessions, secrets[i].digits, now_ns) != NULL, i != 1);
}

static void test_refused_guesses_do_not_lengthen_the_wait(void **state) {
    (void)state;
    struct sessions sessions = {0};
    for (int i = 0; i < GUESS_BURST; i++)
        assert_int_equal(sessions_take_guess(&sessions, START_NS), 0);
    for (int i = 0; i < 1000; i++)
        assert_int_equal(sessions_take_guess(&sessions, START_NS), GUESS_INTERVAL_NS);
    assert_int_equal(sessions_take_guess(&sessions, START_NS + GUESS_INTERVAL_NS), 0);
    assert_int_equal(sessions_take_guess(&sessions, START_NS + GUESS_INTERVAL_NS),
                     GUESS_INTERVAL_NS);
}

static void test_right_guesses_are_free(void **state) {
    (void)state;
    struct sessions sessions = {0};
    for (int i = 0; i < 3 * GUESS_BURST; i++) {
        assert_int_equal(sessions_take_guess(&sessions, START_NS), 0);
        sessions_return_guess(&sessions);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nothing_matches_an_empty_secret),
        cmocka_unit_test(test_a_session_lasts_while_it_is_used),
        cmocka_unit_test(test_one_session_too_many_ends_the_least_used),
        cmocka_unit_test(test_refused_guesses_do_not_lengthen_the_wait),
        cmocka_unit_test(test_right_guesses_are_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
