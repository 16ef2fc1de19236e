/* Names the locations in generated code. A map file is read as its process ends, so this comes
 * last. */
#pragma once

#include "finalize/namer.h"

/* A zeroed one is empty. */
struct code_names {
    struct arena arena;
    VECTOR(struct journal_code) ranges;
};

void code_names_deinit(struct code_names *names);
void code_names_add(struct code_names *names, const struct journal_code *code);

/* `frames` has the frame of each of the result's locations. */
void code_names_apply(const struct code_names *names, struct namer *namer,
                      const u64_vector *frames);
