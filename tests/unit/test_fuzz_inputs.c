/* Replays the fuzzers' seeds, and the inputs with which they once found a fault. */
#include "../fuzz/target.h"
#include "base/file.h"
#include "support.h"

#include <glob.h>

static void replay(void **state) {
    const struct fuzz_target *target = *state;
    AUTO_FREE char *pattern = memory_format(FUZZ_INPUTS "/%s/*", target->name);
    CLEANUP(globfree) glob_t paths = {0};
    assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        CLEANUP(buffer_deinit) struct buffer input = {0};
        assert_true(file_read(paths.gl_pathv[i], SIZE_MAX, &input));
        fprintf(stderr, "%s\n", paths.gl_pathv[i]);
        fuzz_run(target, buffer_span(&input));
    }
}

int main(void) {
    AUTO_FREE struct CMUnitTest *tests = memory_allocate(fuzz_target_count, sizeof *tests);
    for (size_t i = 0; i < fuzz_target_count; i++)
        tests[i] = (struct CMUnitTest){fuzz_targets[i].name, replay,
                                       .initial_state = (void *)&fuzz_targets[i]};
    return _cmocka_run_group_tests("fuzz_inputs", tests, fuzz_target_count, NULL, NULL);
}
