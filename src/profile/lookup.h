/* Finds what a user named, or says what they may have meant. */
#pragma once

#include "store/result.h"

/* Ignores case, and takes a space, hyphen and underscore as the same. `kind` is for the message. */
MUST_USE struct error *lookup_name(const char *kind, const char *typed, const char *const *names,
                                   size_t count, size_t *index);

/* "#12" is the function or thread in row 12 of the result, whatever shares its name. */
#define LOOKUP_ID_SIGN '#'
/* The row, or 0 if the text has another form. */
uint32_t lookup_id(const char *typed);

enum lookup_match {
    MATCH_NONE,
    MATCH_LOOSE, /* a C++ name without its template arguments or its leading scopes */
    MATCH_EXACT, /* the name, or the name with parameters */
};
enum lookup_match lookup_match_function(const struct result_function *function, const char *typed);
/* A name stands for the functions that match it best. */
enum lookup_match lookup_best_match(const struct result *result, const char *typed);

/* The error for a function that the result does not have. */
MUST_USE struct error *lookup_unknown_function(const struct result *result, const char *typed);
