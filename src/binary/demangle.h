/* From the linker's name of a function to the source's. */
#pragma once

#include "base/arena.h"

struct source_name {
    const char *name;      /* qualified, without parameters or return type */
    const char *full_name; /* with them; equal to `name` where the symbol does not tell them */
};

/* The length of a symbol without its version and its clone suffixes, such as ".isra.0.cold". */
size_t demangle_stem_length(const char *symbol);
/* True if the name is in a C++ or Rust encoding. */
bool demangle_is_mangled(const char *symbol);

/* Understands C++, Rust and gfortran's module procedures. Any other name is kept as its stem. */
struct source_name demangle(struct arena *arena, const char *symbol);
/* The full name of a C++ or Rust symbol, with its clone suffixes. Any other is left as it is. */
const char *demangle_verbatim(struct arena *arena, const char *symbol);
