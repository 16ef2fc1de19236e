/* Finds every place at which a function's original can be entered. Once it is patched, nothing else
 * of it runs, so a door that is missed would break the program: in doubt, a place is one. */
#pragma once

#include "binary/frame_index.h"
#include "binary/symbol_table.h"
#include "instrument/subject.h"

/* From the function's own code and its exception handlers. Gives NULL, or why they cannot be known.
 */
const char *doors_find_own(struct instrument_subject *subject, const struct elf_image *image,
                           struct frame_index *frames, const struct symbol_table *symbols);
/* From the rest of the module: its jumps and its symbols. The subjects are all of that module. */
void doors_find_foreign(struct instrument_subject *subjects, size_t count,
                        const struct elf_image *image, const struct symbol_table *symbols);

/* False if it was such a door already, or if no instruction starts there. */
bool doors_open(struct instrument_subject *subject, uint64_t address, enum door door);
