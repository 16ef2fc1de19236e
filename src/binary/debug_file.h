/* Finds the files that hold a module's debug information. It looks only at local files, and accepts
 * one only if its build id or checksum is the expected one. */
#pragma once

#include "binary/elf_image.h"

struct debug_search {
    const char *path; /* of the module, as the program saw it */
    const char *root; /* where the program's root directory can be reached, or empty */
    const string_vector *directories;
};

struct debug_file {
    struct elf_image *image; /* NULL if none was found */
    char *path;
};

void debug_file_deinit(struct debug_file *file);

/* True if the image holds DWARF itself. */
bool debug_file_has_dwarf(const struct elf_image *image);

/* The separate debug file of a stripped module. */
struct debug_file debug_file_find(const struct elf_image *image, const struct debug_search *search);
/* The file that dwz made of what `image` shares with others. `search->path` is that of `image`. */
struct debug_file debug_file_find_shared(const struct elf_image *image,
                                         const struct debug_search *search);
