/* Templates for the names of results, such as "r@@@{at}": a run of @ stands for a number, and {at}
 * for the analysis's suffix. The caller frees every path. */
#pragma once

#include "base/interner.h"

/* A template, split around its run of @. */
struct name_template {
    char *parent;      /* with its final slash, or empty */
    char *before;      /* the name up to the number */
    int digits;        /* 0 if there is no @ */
    const char *after; /* the rest of the template */
};

/* The text must outlive it. */
struct name_template name_template_parse(const char *template);
void name_template_deinit(struct name_template *numbering);

/* The number in a name that the template could have made, or -1. */
long name_template_number(const struct name_template *numbering, const char *name);
char *name_template_path(const struct name_template *numbering, long number, const char *suffix);
/* Replaces only {at}. */
char *name_template_fill(const char *template, const char *suffix);

/* Without its final slashes. */
char *name_template_trim(const char *path);
/* Adds the entries of a template's parent, where an empty path is the current directory. */
bool name_template_list(const char *path, struct interner *names);
