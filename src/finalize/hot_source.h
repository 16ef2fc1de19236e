/* Saves the text of the source files in which time was spent. */
#pragma once

#include "finalize/allowance.h"
#include "finalize/namer.h"

/* Nothing is spent before the first round. */
struct hot_source {
    uint64_t spent_bytes;
    bool omits_text; /* no file is read */
};

/* Adds to what earlier rounds saved. After the last round, every file has its text or a note. */
MUST_USE struct error *hot_source_save(struct hot_source *source, struct namer *namer,
                                       const struct heat_map *heat,
                                       const struct allowance *allowance);
