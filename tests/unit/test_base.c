#include "base/cursor.h"
#include "base/interner.h"
#include "base/roster.h"
#include "base/spelling.h"
#include "base/text.h"
#include "support.h"

#include <string.h>

static void map_agrees_with_an_array(void **state) {
    (void)state;
    enum {
        KEYS = 300
    };
    uint32_t model[KEYS] = {0};
    struct map map = {0};
    for (uint64_t seed = 1, step = 1; step < 50000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        if (random_below(&seed, 2)) {
            model[key] = model[key] ? model[key] : (uint32_t)step;
            assert_int_equal(map_intern(&map, key << 40, (uint32_t)step), model[key]);
        } else {
            model[key] = 0;
            map_remove(&map, key << 40);
        }
        key = random_below(&seed, KEYS);
        assert_int_equal(map_get(&map, key << 40), model[key]);
    }
    map_deinit(&map);
}

static void roster_agrees_with_an_array(void **state) {
    (void)state;
    bool present[40] = {0};
    size_t count = 0;
    ROSTER(bool) roster = {0};
    for (uint64_t seed = 1, step = 0; step < 2000; step++) {
        uint32_t id = (uint32_t)random_below(&seed, COUNT_OF(present));
        if (present[id])
            roster_remove(&roster, id);
        else
            roster_add(&roster, id, &present[id]);
        present[id] = !present[id];
        count = present[id] ? count + 1 : count - 1;
        assert_int_equal(roster.list.count, count);
        for (id = 0; id < COUNT_OF(present); id++)
            assert_ptr_equal(roster_find(&roster, id), present[id] ? &present[id] : NULL);
    }
    roster_deinit(&roster);
}

static void interner_numbers_distinct_strings(void **state) {
    (void)state;
    struct interner interner = {0};
    for (uint32_t i = 0; i < 4000; i++) {
        AUTO_FREE char *text = memory_format("name %u", i % 1000);
        assert_int_equal(interner_add(&interner, text), i % 1000 + 1);
        assert_string_equal(interner_string(&interner, i % 1000 + 1), text);
    }
    assert_int_equal(interner_find(&interner, "name"), 0);
    interner_deinit(&interner);
}

static void numbers_survive_and_every_cut_fails(void **state) {
    (void)state;
    for (uint64_t seed = 2, round = 0; round < 2000; round++) {
        uint64_t value = random_below(&seed, UINT64_MAX) >> random_below(&seed, 64);
        int64_t signed_value = (int64_t)(round % 2 ? value : ~value);
        CLEANUP(buffer_deinit) struct buffer out = {0};
        buffer_put_uleb(&out, value);
        buffer_put_sleb(&out, signed_value);
        buffer_put_string(&out, "text");
        for (size_t size = 0; size <= out.size; size++) {
            struct cursor in = cursor_at((struct span){out.bytes, size}, 0);
            bool equal = cursor_uleb(&in) == value && cursor_sleb(&in) == signed_value &&
                         strcmp(cursor_string(&in), "text") == 0;
            assert_int_equal(equal && !in.failed, size == out.size);
        }
    }
}

static void printable_text_cannot_drive_a_terminal(void **state) {
    (void)state;
    CLEANUP(buffer_deinit) struct buffer out = {0};
    text_append_printable(&out, "größe\033[2J\xc2\x9b\xff\n\xc0\x80");
    assert_string_equal(buffer_text(&out), "größe\\x1b[2J\\xc2\\x9b\\xff\\x0a\\xc0\\x80");
}

static void shell_words_are_quoted_only_when_needed(void **state) {
    (void)state;
    CLEANUP(buffer_deinit) struct buffer out = {0};
    text_append_shell_word(&out, "./a-b.c");
    text_append_shell_word(&out, "");
    text_append_shell_word(&out, "it's $HOME");
    assert_string_equal(buffer_text(&out), "./a-b.c'''it'\\''s $HOME'");
}

static const char *nearest_to(const char *typed) {
    static const char *const candidates[] = {"hotspots", "top-down", "source-line", "source-file"};
    struct nearest nearest = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        spelling_consider(&nearest, candidates[i]);
    return nearest.best;
}

static void nearest_word_is_near(void **state) {
    (void)state;
    assert_string_equal(nearest_to("hotpsots"), "hotspots");
    assert_string_equal(nearest_to("TopDown"), "top-down");
    assert_string_equal(nearest_to("line"), "source-line");
    assert_null(nearest_to("banana"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(roster_agrees_with_an_array),
        cmocka_unit_test(interner_numbers_distinct_strings),
        cmocka_unit_test(numbers_survive_and_every_cut_fails),
        cmocka_unit_test(printable_text_cannot_drive_a_terminal),
        cmocka_unit_test(shell_words_are_quoted_only_when_needed),
        cmocka_unit_test(nearest_word_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
