#include "base/macros.h"
#include "support.h"
#include "wire/pool.h"
#include "wire/preload.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

enum {
    WORDS = 3,
    UNITS = WORDS * POOL_WORD_UNITS,
    WRITERS = 4
};

struct test_pool {
    struct pool_state state;
    uint8_t units[UNITS];
    struct pool pool;
    _Atomic uint32_t writers, collisions;
};

static struct test_pool *create_pool(void) {
    struct test_pool *test = memory_allocate(1, sizeof *test);
    test->pool = (struct pool){&test->state, test->units, 1, WORDS};
    return test;
}

/* The model: a unit holds 0 while it is free. */
static uint8_t *lowest_room(uint8_t *units, size_t count) {
    for (size_t index = 0, run = 0; index < UNITS; index++) {
        run = units[index] ? 0 : index % POOL_WORD_UNITS ? run + 1 : 1;
        if (run == count)
            return units + index + 1 - count;
    }
    return NULL;
}

static void a_pool_gives_the_lowest_room_within_a_word(void **state) {
    (void)state;
    AUTO_FREE struct test_pool *test = create_pool();
    struct {
        uint8_t *record;
        unsigned count;
    } held[24] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 50000; step++) {
        __auto_type slot = &held[random_below(&seed, COUNT_OF(held))];
        if (slot->record) {
            memset(slot->record, 0, slot->count);
            pool_give_back(&test->pool, pool_index(&test->pool, slot->record), slot->count);
        }
        slot->count = 1 + (unsigned)random_below(&seed, random_below(&seed, 2) ? 8 : 66);
        slot->record = pool_take(&test->pool, slot->count);
        assert_ptr_equal(slot->record, lowest_room(test->units, slot->count));
        if (slot->record) {
            assert_true(pool_index(&test->pool, slot->record) / 64 < test->state.words_used);
            memset(slot->record, 1, slot->count);
            pool_publish(&test->pool, slot->record);
        }
        uint64_t ready[WORDS] = {0};
        for (size_t i = 0; i < COUNT_OF(held); i++) {
            size_t index = held[i].record ? pool_index(&test->pool, held[i].record) : 0;
            ready[index / 64] |= (uint64_t)(held[i].record != NULL) << index % 64;
        }
        for (size_t word = 0; word < WORDS; word++)
            assert_int_equal(test->state.words[word].ready, ready[word]);
    }
}

static void *take_and_give_back(void *context) {
    struct test_pool *test = context;
    uint8_t mark = (uint8_t)++test->writers;
    uint64_t seed = mark;
    for (int step = 0; step < 200000; step++) {
        unsigned count = 1 + (unsigned)random_below(&seed, 20);
        volatile uint8_t *record = pool_take(&test->pool, count);
        if (!record)
            continue;
        for (unsigned i = 0; i < count; i++)
            record[i] = mark;
        for (unsigned i = 0; i < count; i++)
            test->collisions += record[i] != mark;
        pool_give_back(&test->pool, (size_t)(record - test->units), count);
    }
    return NULL;
}

static void threads_never_share_a_unit(void **state) {
    (void)state;
    AUTO_FREE struct test_pool *test = create_pool();
    pthread_t threads[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_and_give_back, test), 0);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(test->collisions, 0);
    for (size_t word = 0; word < WORDS; word++)
        assert_int_equal(test->state.words[word].taken, 0);
}

#define LIBRARY "/lib/" PRELOAD_LIBRARY_NAME
#define SETTING "verify_asan_link_order=0"

static void assert_value(char *const *environment, const char *name, const char *expected) {
    const char *value = preload_find(environment, name);
    assert_string_equal(value ? value : "(unset)", expected ? expected : "(unset)");
}

/* The room is exactly as large as asked for, so that a sanitizer sees any overrun. */
static char **edit(enum preload_verdict verdict, char *const *environment) {
    static const struct preload_settings settings = {
        LIBRARY, .variables = {PRELOAD_CHANNEL_VARIABLE "=1:2"}};
    void *room = memory_allocate(preload_room(&settings, environment), 1);
    return preload_environment(&settings, verdict, environment, room);
}

static void an_environment_gains_or_loses_the_runtime_and_keeps_the_rest(void **state) {
    (void)state;
    static const struct {
        char *entry;
        const char *with, *without;
    } lists[] =
        {
            {"LD_PRELOADED=a.so", LIBRARY, NULL},
            {"LD_PRELOAD=", LIBRARY, ""},
            {"LD_PRELOAD= a.so  b.so:", "a.so:b.so:" LIBRARY, " a.so  b.so:"},
            {"LD_PRELOAD=" LIBRARY, LIBRARY, NULL},
            {"LD_PRELOAD=a.so:" LIBRARY " b.so", "a.so:" LIBRARY " b.so", "a.so:b.so"},
        },
      options[] = {
          {"ASAN=1", SETTING, NULL},
          {"ASAN_OPTIONS=", SETTING, ""},
          {"ASAN_OPTIONS=a=1", "a=1:" SETTING, "a=1"},
      };
    uint64_t seed = 2;
    for (int step = 0; step < 2000; step++) {
        __auto_type list = &lists[random_below(&seed, COUNT_OF(lists))];
        __auto_type option = &options[random_below(&seed, COUNT_OF(options))];
        char *environment[5] = {0};
        size_t first = random_below(&seed, 4);
        environment[first] = list->entry;
        environment[(first + 1) % 4] = option->entry;
        environment[(first + 2) % 4] = "HOME=/home";
        environment[(first + 3) % 4] = random_below(&seed, 2) ? "" : "no equals sign";
        bool wanted = random_below(&seed, 2);
        enum preload_verdict verdict = wanted ? PRELOAD_WORKS : PRELOAD_FOREIGN;
        AUTO_FREE char **once = edit(verdict, environment);
        AUTO_FREE char **twice = edit(verdict, once);
        assert_value(twice, "LD_PRELOAD", wanted ? list->with : list->without);
        assert_value(twice, "ASAN_OPTIONS", wanted ? option->with : option->without);
        assert_value(twice, PRELOAD_CHANNEL_VARIABLE, wanted ? "1:2" : NULL);
        assert_value(twice, "HOME", "/home");
        for (size_t i = 0; once[i] || twice[i]; i++)
            assert_ptr_equal(once[i], twice[i]);
    }
    AUTO_FREE char **from_nothing = edit(PRELOAD_WORKS, NULL);
    assert_value(from_nothing, "LD_PRELOAD", LIBRARY);
}

static enum preload_verdict judge(const char *folder, const void *content, size_t size) {
    static const struct preload_settings settings = {"/proc/self/exe"};
    AUTO_FREE char *path = memory_format("%s/program", folder);
    AUTO_FREE char *search_path = memory_format("/nowhere::%s", folder);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(content, 1, size, file), size);
    assert_int_equal(fclose(file) | chmod(path, 0755), 0);
    enum preload_verdict verdict = preload_judge(&settings, path, NULL);
    assert_int_equal(preload_judge(&settings, "program", search_path), verdict);
    return verdict;
}

/* The settings know no loader, so this test's own is foreign to them. */
static void programs_are_judged_by_their_loader(void **state) {
    uint8_t header[128] = "\177ELF\1";
    assert_int_equal(judge(*state, header, sizeof header), PRELOAD_FOREIGN);
    header[4] = 2;
    assert_int_equal(judge(*state, header, sizeof header), PRELOAD_STATIC);
    const char script[] = "#! /proc/self/exe -x\n";
    assert_int_equal(judge(*state, script, strlen(script)), PRELOAD_FOREIGN);
    AUTO_FREE char *circle = memory_format("#!%s/program\n", (char *)*state);
    assert_int_equal(judge(*state, circle, strlen(circle)), PRELOAD_WORKS);
    uint64_t seed = 3;
    for (int step = 0; step < 300; step++) {
        header[5 + random_below(&seed, sizeof header - 5)] = (uint8_t)random_below(&seed, 256);
        size_t size = 5 + random_below(&seed, sizeof header - 5);
        assert_int_not_equal(judge(*state, header, size), PRELOAD_SETUID);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_gives_the_lowest_room_within_a_word),
        cmocka_unit_test(threads_never_share_a_unit),
        cmocka_unit_test(an_environment_gains_or_loses_the_runtime_and_keeps_the_rest),
        test_in_scratch(programs_are_judged_by_their_loader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
