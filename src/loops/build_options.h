/* How a function was compiled, as far as that bears on vectorizing its loops. */
#pragma once

#include "base/macros.h"

enum build_compiler {
    COMPILER_UNKNOWN,
    COMPILER_GCC,
    COMPILER_CLANG,
};

enum build_language {
    LANGUAGE_C, /* or unknown */
    LANGUAGE_CXX,
    LANGUAGE_FORTRAN,
    LANGUAGE_RUST,
};

enum build_vectorizer {
    VECTORIZER_ON,         /* or unknown */
    VECTORIZER_VERY_CHEAP, /* only where that takes no remainder and no test at run time */
    VECTORIZER_OFF_AT_LEVEL,
    VECTORIZER_DISABLED,
};

struct build_options {
    enum build_compiler compiler;
    enum build_language language;
    char level; /* what follows -O, with '3' for all that is higher; 0 if it was not recorded */
    enum build_vectorizer vectorizer;
    bool reorders_arithmetic;
};

/* From DW_AT_producer and the path of the source, either of which may be NULL. */
struct build_options build_options_read(const char *producer, const char *path);
