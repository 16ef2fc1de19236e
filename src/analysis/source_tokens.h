/* The words and signs of a source file in C, C++ or Fortran, without its comments, strings and
 * preprocessor lines. Macros are not expanded. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

enum source_syntax {
    SYNTAX_C,
    SYNTAX_FORTRAN, /* a statement is given a ";" at its end, as in C */
    SYNTAX_FIXED_FORTRAN,
};

struct source_token {
    const char *text; /* in the source, and so not terminated */
    uint32_t size, line;
    bool is_name;
};

struct source_tokens {
    enum source_syntax syntax;
    VECTOR(struct source_token) list;
};

/* The text must outlive them. */
void source_tokens_init(struct source_tokens *tokens, struct span text, enum source_syntax syntax);
void source_tokens_deinit(struct source_tokens *tokens);

/* Whether the token is one of the words, which are parted by spaces. Any index may be asked for. */
bool source_token_is(const struct source_tokens *tokens, size_t index, const char *words);
bool source_token_is_name(const struct source_tokens *tokens, size_t index);
bool source_tokens_match(const struct source_tokens *tokens, size_t first, size_t second);
/* The index after a token; for an opening bracket, after the one that closes it. */
size_t source_tokens_skip(const struct source_tokens *tokens, size_t index);
