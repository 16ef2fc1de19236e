/* The file of a module whose code a result saved. */
#pragma once

#include "binary/elf_image.h"
#include "loops/code_map.h"

/* Finds the file that has the module's build id and the saved code of these functions. */
MUST_USE struct error *original_open(const struct code_map *map, const u32_vector *functions,
                                     const string_vector *search_directories,
                                     struct elf_image **image);
/* Why the runtime cannot patch this module; or NULL. */
const char *original_obstacle(const struct elf_image *image, const struct result_module *module);
/* 0 if it has no dynamic section. */
uint64_t original_dynamic_address(const struct elf_image *image);
/* Bytes by which the loaded module is known: its build id, or else its headers. */
struct elf_section original_identity(const struct elf_image *image);

static inline uint32_t original_module(const struct code_map *map, uint32_t function) {
    return map->result->functions.items[map->functions.items[function].function].module;
}

/* Whether it is the loader or a library of Sonde's, which are never copied. */
bool original_is_out_of_bounds(const struct result_module *module);
