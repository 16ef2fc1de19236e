#include "store/journal_start.h"

#include "store/journal_reader.h"

#include <stdlib.h>
#include <string.h>

static void take_fact(void *context, const char *key, const char *value) {
    if (strcmp(key, FACT_START_UNIX_NS) == 0)
        *(uint64_t *)context = strtoull(value, NULL, 10);
}

uint64_t journal_start_unix_ns(const char *directory) {
    uint64_t start_ns = 0;
    struct journal_visitor visitor = {&start_ns, take_fact};
    struct journal_reader *reader = NULL;
    struct error *error = journal_reader_create(directory, &visitor, &reader);
    for (bool goes_on = !error; goes_on && !start_ns;)
        goes_on = journal_read_chunk(reader);
    journal_reader_destroy(reader);
    error_destroy(error);
    return start_ns;
}
