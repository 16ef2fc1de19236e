/* What the second of two results calls the modules, files and lines of the first. */
#pragma once

#include "base/interner.h"
#include "store/result.h"

struct renaming {
    struct interner earlier;
    string_vector later; /* by the id of the earlier name, less one */
};

struct compare_names {
    const struct result *results[2];
    struct arena arena;
    struct renaming modules, files;
    struct renaming programs; /* the modules' names, cut as the kernel cuts those of threads */
    struct interner mapped_files;
    VECTOR(u32_vector) line_maps; /* by mapped file, less one */
};

void compare_names_init(struct compare_names *names, const struct result *const results[2]);
void compare_names_deinit(struct compare_names *names);

/* A filter on a renamed module, program or file may give either name. This is the filter as one
 * result needs it. */
const char *compare_names_filter(struct compare_names *names, size_t side, const char *filter);

/* Each takes a name of the first result, and gives that of the second. */
const char *compare_names_module(const struct compare_names *names, const char *name);
const char *compare_names_program(const struct compare_names *names, const char *name);
const char *compare_names_file(const struct compare_names *names, const char *name);
/* 0 if the line is gone. */
uint64_t compare_names_line(struct compare_names *names, const char *file, uint64_t line);
/* For a name that is FILE:LINE, or has " at FILE:LINE". It appends the name to `out`, and returns
 * false if the line is gone. */
bool compare_names_place(struct compare_names *names, const char *name, struct buffer *out);
