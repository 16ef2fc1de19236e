/* The ways in which people type and paste the words of a command line. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Turns the dashes of web pages and word processors into '-', and trims spaces of any kind. */
const char *spelling_plain(struct arena *arena, const char *typed);
/* Likewise, and in lower case: the form in which names stand in the tables. */
const char *spelling_name(struct arena *arena, const char *typed);

/* The length in bytes of the dash that `text` starts with, or 0. */
size_t spelling_dash_length(const char *text);
/* Likewise for a no-break space, at which a shell does not split words. */
size_t spelling_pasted_space_length(const char *text);

/* Expands a leading "~/", which shells leave alone after '='. */
const char *spelling_path(struct arena *arena, const char *typed);

enum number_form {
    NUMBER_VALID,
    NUMBER_MALFORMED,
    NUMBER_AMBIGUOUS, /* "1,000" is one to some and a thousand to others */
};
/* Reads a decimal number with a point or a comma. What is too large for a double is infinite. */
enum number_form spelling_number(struct arena *arena, const char *typed, double *number);
/* Likewise, with a usage error for any other form, or a number out of bounds. */
MUST_USE struct error *spelling_number_within(struct arena *arena, const char *typed,
                                              double minimum, double maximum, double *number);

/* Finds the candidate that a mistyped word most likely meant. Set `typed`, and zero the rest. */
struct nearest {
    const char *typed;
    const char *best; /* NULL while no candidate is near enough */
    size_t distance;
};
/* The candidate must outlive `nearest`. */
void spelling_consider(struct nearest *nearest, const char *candidate);
