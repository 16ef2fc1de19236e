/* A program, and the sum of the gmon.out files that it wrote. A file does not name its program, so
 * its addresses are held against the code. */
#pragma once

#include "import/gmon_symbols.h"

struct gmon_program {
    const char *path;
    struct binary *binary;
    const struct elf_image *named_image; /* has the symbols: the program, or its debug file */
    gmon_symbols symbols;                /* all of them; none if it is stripped */
    struct gmon sum;
};

/* `directories` are searched for a debug file. Release the program even after an error. */
MUST_USE struct error *gmon_program_init(struct gmon_program *program, const char *path,
                                         const string_vector *directories);
void gmon_program_deinit(struct gmon_program *program);

/* `path` is for messages. */
MUST_USE struct error *gmon_program_add(struct gmon_program *program, const char *path,
                                        struct span file);
