/* What libFuzzer calls. Usage: fuzzer --target=NAME [LIBFUZZER'S OPTIONS] [FOLDERS OR INPUTS] */
#include "target.h"

#include <string.h>

#define OPTION "--target="

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    const char *first = *argc > 1 ? (*argv)[1] : "";
    const char *name = strncmp(first, OPTION, strlen(OPTION)) == 0 ? first + strlen(OPTION) : "";
    for (size_t i = 0; i < fuzz_target_count; i++)
        if (strcmp(fuzz_targets[i].name, name) == 0)
            target = &fuzz_targets[i];
    if (target)
        return 0;
    fputs("Give " OPTION "NAME first, with one of:", stderr);
    for (size_t i = 0; i < fuzz_target_count; i++)
        fprintf(stderr, " %s", fuzz_targets[i].name);
    fputs("\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_run(target, (struct span){bytes, size});
    return 0;
}
