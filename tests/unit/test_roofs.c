/* Kernels, the cache of roofs, and the choice of a loop's roof. Nothing here is timed. */
#include "analysis/roofline_roofs.h"
#include "base/clock.h"
#include "base/file.h"
#include "roofs/roof_cache.h"
#include "roofs/roofs.h"
#include "support.h"

#include <string.h>
#include <sys/mman.h>
#include <utime.h>

#define GIGA UINT64_C(1000000000)

static void kernels_keep_to_their_bytes_and_leave_them_as_they_were(void **state) {
    (void)state;
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    const size_t page = KERNEL_ALIGNMENT, size = 3 * page;
    uint8_t *guard = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint8_t *bytes = guard + page;
    assert_int_equal(mprotect(bytes, size, PROT_READ | PROT_WRITE), 0);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i % 251);
    assert_true(machine.kernels.count >= 7);
    VECTOR_FOR_EACH (kernel, &machine.kernels)
        kernel->run(bytes, size, 3);
    for (size_t i = 0; i < size; i++)
        assert_int_equal(bytes[i], i % 251);
    munmap(guard, size + 2 * page);
}

static bool is_cached(const char *path, const struct machine *machine) {
    CLEANUP(vector_deinit) roof_vector roofs = {0};
    bool is_read = roof_cache_read(path, machine, &roofs);
    assert_int_equal(roofs.count, is_read ? 1 : 0);
    return is_read;
}

static char *cache_one_roof(const char *folder, const struct machine *machine, bool is_disturbed) {
    setenv("XDG_CACHE_HOME", folder, 1);
    char *path = roof_cache_path(machine);
    struct result_roof roof = {ROOF_L2, 1, 123, 4096, is_disturbed, machine->kernels.items->name};
    assert_true(roof_cache_write(path, &(roof_vector){&roof, 1}));
    return path;
}

static void a_result_gets_the_cached_roofs(void **state) {
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    free(cache_one_roof(*state, &machine, false));
    struct result *result;
    assert_succeeds(result_create(*state, &result));
    roofs_record(result, false);
    assert_int_equal(result->roofs.count, 2);
    const struct result_roof *roof = &result->roofs.items[1];
    assert_true(roof->kind == ROOF_L2 && roof->rate == 123 && roof->working_set_bytes == 4096);
    result_destroy(result);
}

static void another_model_or_count_of_cpus_has_another_cache(void **state) {
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    AUTO_FREE char *path = cache_one_roof(*state, &machine, false);
    vector_push(&machine.cpus, machine.cpus.items[0]);
    AUTO_FREE char *of_more = roof_cache_path(&machine);
    machine.cpus.count--;
    free(machine.model);
    machine.model = memory_copy_string("Another CPU");
    AUTO_FREE char *of_another = roof_cache_path(&machine);
    assert_true(is_cached(path, &machine));
    assert_false(is_cached(of_more, &machine) || is_cached(of_another, &machine));
}

static void only_disturbed_roofs_expire(void **state) {
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    for (int is_disturbed = 0; is_disturbed < 2; is_disturbed++) {
        AUTO_FREE char *path = cache_one_roof(*state, &machine, is_disturbed);
        assert_true(is_cached(path, &machine));
        time_t then = time(NULL) - (time_t)2 * ROOF_CACHE_DISTURBED_S;
        assert_int_equal(utime(path, &(struct utimbuf){then, then}), 0);
        assert_int_equal(is_cached(path, &machine), !is_disturbed);
    }
}

static void overwrite(const char *path, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "w");
    assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void a_cut_or_changed_cache_is_not_used(void **state) {
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    AUTO_FREE char *path = cache_one_roof(*state, &machine, false);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    assert_true(file_read(path, SIZE_MAX / 2, &text));
    for (size_t i = 0; i < text.size; i++) {
        overwrite(path, text.bytes, i);
        assert_false(is_cached(path, &machine));
        text.bytes[i] ^= 1;
        overwrite(path, text.bytes, text.size);
        assert_false(is_cached(path, &machine));
        text.bytes[i] ^= 1;
    }
}

static void a_cache_that_cannot_be_written_is_no_obstacle(void **state) {
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    AUTO_FREE char *file = cache_one_roof(*state, &machine, false);
    AUTO_FREE char *path = memory_format("%s/sonde/roofs", file);
    assert_int_equal(roof_cache_lock(path), -1);
    assert_false(roof_cache_write(path, &(roof_vector){0}) || is_cached(path, &machine));
}

static struct result_roof made_up_roofs[] = {
    {0},
    {ROOF_SINGLE_SCALAR, 1, 10 * GIGA},
    {ROOF_SINGLE_VECTOR, 1, 40 * GIGA},
    {ROOF_SINGLE_FMA, 1, 80 * GIGA},
    {ROOF_DOUBLE_SCALAR, 1, 10 * GIGA},
    {ROOF_DOUBLE_VECTOR, 1, 20 * GIGA},
    {ROOF_DOUBLE_FMA, 1, 40 * GIGA},
    {ROOF_L1, 1, 200 * GIGA},
    {ROOF_L2, 1, 100 * GIGA},
    {ROOF_DRAM, 1, 20 * GIGA},
    {ROOF_DRAM, 8, 40 * GIGA},
    {ROOF_KIND_COUNT, 1, 1},
};

static void the_nearest_roof_above_binds(void **state) {
    (void)state;
    /* The work of one second, in billions. */
    static const struct {
        uint64_t single_flop, double_flop, bytes;
        enum roofline_code code;
        uint32_t threads;
        const char *name;
        double headroom, peak_headroom;
    } cases[] = {
        {0, 1, 10, CODE_VECTOR, 1, "DRAM", 2, 20},
        {0, 1, 10, CODE_VECTOR, 2, "DRAM", 2, 20},
        {0, 0, 4, CODE_VECTOR, 4, "DRAM", 2.5, 50},
        {0, 0, 4, CODE_VECTOR, 8, "DRAM", 1.25, 50},
        {0, 0, 4, CODE_VECTOR, 64, "DRAM", 1.25, 50},
        {0, 1, 21, CODE_VECTOR, 1, "DRAM", 20.0 / 21, 200.0 / 21},
        {0, 1, 50, CODE_VECTOR, 1, "L2", 2, 4},
        {0, 1, 400, CODE_VECTOR, 1, "L1", 0.5, 0.5},
        {0, 8, 1, CODE_SCALAR, 1, "DP Scalar", 1.25, 5},
        {0, 8, 1, CODE_VECTOR, 1, "DP Vector", 2.5, 5},
        {0, 8, 0, CODE_VECTOR_FMA, 1, "DP Vector FMA", 5, 5},
        {0, 16, 1, CODE_SCALAR, 1, "DP Vector", 1.25, 2.5},
        {16, 2, 1, CODE_VECTOR, 1, "SP Vector", 2, 4},
    };
    struct result result = {.roofs = {made_up_roofs, COUNT_OF(made_up_roofs)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct work_count work = {cases[i].single_flop * GIGA, cases[i].double_flop * GIGA,
                                  cases[i].bytes * GIGA};
        struct roofline_bound bound =
            roofline_find_bound(&result, &work, cases[i].code, NS_PER_S, cases[i].threads, 0);
        assert_string_equal(bound.name, cases[i].name);
        assert_float_equal(bound.headroom, cases[i].headroom, 1e-4);
        assert_float_equal(bound.peak_headroom, cases[i].peak_headroom, 1e-4);
    }
    assert_null(roofline_find_bound(&result, &(struct work_count){0}, CODE_SCALAR, 1, 1, 0).name);
}

static void data_come_from_no_further_than_they_fit(void **state) {
    (void)state;
    struct result_roof roofs[] = {{0},
                                  {ROOF_L1, 1, 200 * GIGA, 100},
                                  {ROOF_L3, 1, 50 * GIGA, 1000},
                                  {ROOF_DRAM, 1, 20 * GIGA, 9000}};
    static const struct {
        uint64_t data_bytes;
        uint32_t threads;
        const char *name;
    } cases[] = {
        {0, 1, "DRAM"}, {150, 4, "L1"}, {151, 1, "L3"}, {500, 4, "DRAM"}, {1501, 1, "DRAM"}};
    struct result result = {.roofs = {roofs, COUNT_OF(roofs)}};
    struct work_count work = {.loaded_bytes = GIGA};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(roofline_find_bound(&result, &work, CODE_SCALAR, NS_PER_S,
                                                cases[i].threads, cases[i].data_bytes)
                                .name,
                            cases[i].name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_keep_to_their_bytes_and_leave_them_as_they_were),
        test_in_scratch(a_result_gets_the_cached_roofs),
        test_in_scratch(another_model_or_count_of_cpus_has_another_cache),
        test_in_scratch(only_disturbed_roofs_expire),
        test_in_scratch(a_cut_or_changed_cache_is_not_used),
        test_in_scratch(a_cache_that_cannot_be_written_is_no_obstacle),
        cmocka_unit_test(the_nearest_roof_above_binds),
        cmocka_unit_test(data_come_from_no_further_than_they_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
