/* The lines of the source files that a result holds. A zeroed cache is empty. */
#pragma once

#include "base/map.h"
#include "store/result.h"

struct source_file {
    struct buffer text;         /* tabs are expanded, and each line ends with a zero */
    VECTOR(size_t) line_starts; /* that of line N is at N - 1 */
};

struct source_cache {
    struct map indexes; /* by the result's file id */
    VECTOR(struct source_file) files;
};

void source_cache_deinit(struct source_cache *cache);

/* A file whose text was not saved has no lines. `*file` is valid until the next call. */
MUST_USE struct error *source_cache_open(struct source_cache *cache, const struct result *result,
                                         uint32_t id, const struct source_file **file);

/* Empty for a line that the file does not have. Valid until the cache is released. */
const char *source_file_line(const struct source_file *file, uint32_t line);
