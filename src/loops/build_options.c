#include "loops/build_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static enum build_language language_of(const char *producer, const char *path) {
    const char *dot = strrchr(path, '.'), *extension = dot ? dot + 1 : "";
    if (strstr(producer, "rustc"))
        return LANGUAGE_RUST;
    if (strstr(producer, "Fortran") || strncasecmp(extension, "f9", 2) == 0 ||
        strcasecmp(extension, "f") == 0)
        return LANGUAGE_FORTRAN;
    if (strstr(producer, "GNU C++") || strcmp(extension, "cpp") == 0 ||
        strcmp(extension, "cc") == 0 || strcmp(extension, "cxx") == 0)
        return LANGUAGE_CXX;
    return LANGUAGE_C;
}

static const char *next_word(const char *word) {
    word += strcspn(word, " ");
    return word + strspn(word, " ");
}

static bool is_among(const char *word, const char *words) {
    size_t length = strcspn(word, " ");
    for (; *words; words = next_word(words))
        if (strcspn(words, " ") == length && strncmp(word, words, length) == 0)
            return true;
    return false;
}

/* 1 or -1 as the last option that is in either list is in the first or the second; else 0. */
static int last_choice(const char *producer, const char *for_it, const char *against_it) {
    int choice = 0;
    for (const char *word = producer; *word; word = next_word(word))
        choice = is_among(word, for_it) ? 1 : is_among(word, against_it) ? -1 : choice;
    return choice;
}

/* gcc records its options unless it is told not to, and clang only if it is told to. */
static char level_of(const char *producer) {
    int level = strstr(producer, " -g") ? '0' : 0;
    for (const char *word = producer; *word; word = next_word(word))
        if (strncmp(word, "-O", 2) == 0)
            level = !word[2] || word[2] == ' ' ? '1' : strchr("012gsz", word[2]) ? word[2] : '3';
    return (char)level;
}

static enum build_vectorizer vectorizer_of(const char *producer,
                                           const struct build_options *options) {
    int choice = last_choice(producer, "-ftree-vectorize -ftree-loop-vectorize -fvectorize",
                             "-fno-tree-vectorize -fno-tree-loop-vectorize -fno-vectorize");
    int model = last_choice(
        producer, "-fvect-cost-model=cheap -fvect-cost-model=dynamic -fvect-cost-model=unlimited",
        "-fvect-cost-model=very-cheap");
    if (choice < 0)
        return VECTORIZER_DISABLED;
    if (!options->level || options->level == '3')
        return VECTORIZER_ON;
    if (strchr("0gz", options->level) || (options->level == '1' && !choice))
        return VECTORIZER_OFF_AT_LEVEL;
    if (options->compiler != COMPILER_GCC)
        return VECTORIZER_ON;
    if (options->level == 's')
        return VECTORIZER_OFF_AT_LEVEL;
    if (choice)
        return VECTORIZER_ON;
    long version = strtol(next_word(next_word(producer)), NULL, 10); /* "GNU C17 12.2.0" */
    return version < 12 ? VECTORIZER_OFF_AT_LEVEL
           : model > 0  ? VECTORIZER_ON
                        : VECTORIZER_VERY_CHEAP;
}

struct build_options build_options_read(const char *producer, const char *path) {
    producer = producer ? producer : "";
    struct build_options options = {.language = language_of(producer, path ? path : "")};
    if (strncmp(producer, "GNU ", 4) == 0 && strncmp(producer, "GNU AS", 6) != 0)
        options.compiler = COMPILER_GCC;
    else if (strstr(producer, "clang version"))
        options.compiler = COMPILER_CLANG;
    else
        return options;
    options.level = level_of(producer);
    options.vectorizer = vectorizer_of(producer, &options);
    options.reorders_arithmetic =
        last_choice(producer, "-Ofast -ffast-math -funsafe-math-optimizations -fassociative-math",
                    "-fno-fast-math -fno-unsafe-math-optimizations -fno-associative-math") > 0;
    return options;
}
