/* What libFuzzer calls. Usage: fuzzer --target=NAME [LIBFUZZER'S OPTIONS] [FOLDERS OR INPUTS] */
#include "base/cursor.h"
#include "target.h"

#include <string.h>

#define OPTION "--target="

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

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

/* The size and body of one of a journal's records, by number; empty if there is none. */
static struct span find_record(struct span input, unsigned number) {
    CLEANUP(vector_deinit) VECTOR(struct span) found = {0};
    for (struct span chunks; fuzz_take_part(&input, FUZZ_RANK_MARK, &chunks);) {
        for (struct span records; fuzz_take_part(&chunks, FUZZ_MARK, &records);) {
            for (struct cursor in = cursor_at(records, 0); cursor_uleb(&in);) {
                size_t begin = in.offset;
                if (cursor_span(&in).size)
                    vector_push(&found, (struct span){records.bytes + begin, in.offset - begin});
            }
        }
    }
    return found.count ? found.items[number % found.count] : (struct span){0};
}

/* Most mutations of a journal change one record and mend its size. So a field can grow without
 * breaking all that follows, and a small record is met as often as a module's image. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    enum {
        GROWTH = 24
    };
    bool is_aimed = target->run == fuzz_journal && seed % 4;
    struct span record = find_record((struct span){bytes, is_aimed ? size : 0}, seed / 4);
    if (!record.size || size + 2 * (size_t)GROWTH > room)
        return LLVMFuzzerMutate(bytes, size, room);
    struct cursor in = cursor_at(record, 0);
    struct span old = cursor_span(&in);
    AUTO_FREE uint8_t *body = memory_allocate(old.size + GROWTH, 1);
    size_t body_size =
        LLVMFuzzerMutate(memcpy(body, old.bytes, old.size), old.size, old.size + GROWTH);
    size_t begin = (size_t)(record.bytes - bytes), end = begin + record.size;
    CLEANUP(buffer_deinit) struct buffer tail = {0};
    buffer_put_span(&tail, (struct span){body, body_size});
    buffer_append(&tail, bytes + end, size - end);
    memcpy(bytes + begin, tail.bytes, tail.size);
    return begin + tail.size;
}
