/* The rows among which gprof divides a program. Each lasts until the next, whatever its size. */
#pragma once

#include "binary/binary.h"
#include "import/gmon_file.h"

struct gmon_symbol {
    uint64_t address;
    const char *name; /* as the linker has it; points into the image */
    const char *file; /* of a source line; else NULL */
    uint32_t line;
    uint32_t position; /* in the program's symbol table */
    bool is_local, is_function;
    bool continues; /* a later line of the function before it */
};
typedef VECTOR(struct gmon_symbol) gmon_symbols; /* sorted, and one for an address */

enum gmon_symbol_choice {
    GMON_SYMBOLS_USUAL,  /* gprof's: without local names like solve.part.0 and solve.cold */
    GMON_SYMBOLS_GLOBAL, /* without any local name */
    GMON_SYMBOLS_ALL,
};

void gmon_symbols_read(gmon_symbols *symbols, const struct elf_image *image,
                       enum gmon_symbol_choice choice);
/* Makes a row of each stretch of code that has one source line. */
void gmon_symbols_split_lines(gmon_symbols *symbols, struct binary *binary);

/* NULL below the first. */
const struct gmon_symbol *gmon_symbols_find(const gmon_symbols *symbols, uint64_t address);

/* The part of one bin that lies in one symbol. */
struct gmon_share {
    size_t symbol;
    uint64_t address;
    double samples;
};
typedef VECTOR(struct gmon_share) gmon_shares;

/* Appends the shares of all bins that have samples. */
void gmon_symbols_apportion(const gmon_symbols *symbols, const struct gmon *gmon,
                            gmon_shares *shares);
