/* CPU quotas, in made-up trees of control groups. */
#include "collect/cpu_quota.h"
#include "support.h"

#include <sys/stat.h>

static void set(const char *root, const char *group, const char *name, const char *text) {
    AUTO_FREE char *folder = memory_format("%s/%s", root, group);
    AUTO_FREE char *path = memory_format("%s/%s", folder, name);
    mkdir(folder, S_IRWXU);
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void the_least_quota_above_a_group_binds_it(void **state) {
    set(*state, "job", "cpu.max", "250000 100000\n");
    set(*state, "job/free", "cpu.max", "max 100000\n");
    set(*state, "job/small", "cpu.max", "5000 100000\n");
    assert_int_equal(cpu_quota_cores("0::/job/free\n", *state), 3);
    assert_int_equal(cpu_quota_cores("0::/job/small\n", *state), 1);
    assert_int_equal(cpu_quota_cores("0::/\n", *state), UINT32_MAX);
    assert_int_equal(cpu_quota_cores("nonsense\n:\n", *state), UINT32_MAX);
}

static void version_1_counts_where_the_group_is_seen_as_the_root(void **state) {
    set(*state, "cpu", "cpu.cfs_period_us", "100000\n");
    set(*state, "cpu", "cpu.cfs_quota_us", "200000\n");
    assert_int_equal(cpu_quota_cores("5:memory:/a\n4:cpuacct,cpu:/a/b\n", *state), 2);
    assert_int_equal(cpu_quota_cores("3:cpuset:/\n", *state), UINT32_MAX);
    set(*state, "cpu", "cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cpu_quota_cores("4:cpu:/\n", *state), UINT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(the_least_quota_above_a_group_binds_it),
        test_in_scratch(version_1_counts_where_the_group_is_seen_as_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
