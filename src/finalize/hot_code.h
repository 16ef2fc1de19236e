/* Saves the machine code of hot functions, with its lines and the names of what it calls. */
#pragma once

#include "finalize/allowance.h"
#include "finalize/namer.h"

/* Zeroed before the first round. */
struct hot_code {
    uint64_t spent_bytes;
    struct map pieces;    /* by module and address: those that were saved or refused */
    struct map functions; /* those that were saved */
    struct map labels;    /* by module and address */
};

void hot_code_deinit(struct hot_code *code);

/* Adds to what earlier rounds saved. */
MUST_USE struct error *hot_code_save(struct hot_code *code, struct namer *namer,
                                     const struct heat_map *heat,
                                     const struct allowance *allowance);
