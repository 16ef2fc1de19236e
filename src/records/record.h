/* What a compiler wrote down about the loops of a source file. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

#define RECORD_SIZE_LIMIT (512 << 20) /* unpacked */
#define RECORD_PIECE_LIMIT (1 << 20)  /* of a line, or of a YAML document */

enum record_format {
    RECORD_GCC_JSON,
    RECORD_GCC_TEXT,
    RECORD_CLANG_YAML,
};

/* One outcome of the vectorizer. A loop has several if it was copied or versioned. */
struct recorded_loop {
    const char *function; /* the linker's name; empty if the record does not tell it */
    const char *file;     /* as the compiler was given it */
    uint32_t line;
    uint32_t host_line; /* of the call in `function` that it was inlined at, or 0 */
    bool is_vectorized;
    double gain;          /* scalar over vector cost, or 0 */
    const char *messages; /* a line each; empty if none tells anything */
};

/* A zeroed record is empty. */
struct record {
    struct arena arena;
    const char *compiler_version; /* or NULL */
    VECTOR(struct recorded_loop) loops;
};

void record_deinit(struct record *record);

/* An error's message is a predicate of the file, such as "is cut short". After one, the record is
 * of no use, and must still be released. */
MUST_USE struct error *record_read(struct record *record, const char *path,
                                   enum record_format format);
