/* Compilers' records. Every reader takes plain text as well as gzip, and each gets the input. */
#include "records/record.h"
#include "target.h"

void fuzz_records(struct span input) {
    AUTO_FREE char *path = fuzz_write("record", input);
    for (enum record_format format = RECORD_GCC_JSON; format <= RECORD_CLANG_YAML; format++) {
        CLEANUP(record_deinit) struct record record = {0};
        if (!fuzz_succeeds(record_read(&record, path, format)))
            continue;
        VECTOR_FOR_EACH (loop, &record.loops)
            fprintf(fuzz_sink(), "%s %s %s", loop->function, loop->file, loop->messages);
    }
}
