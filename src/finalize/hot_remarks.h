/* Saves what the compilers' records say of the loops in a result's saved code. */
#pragma once

#include "finalize/namer.h"

/* Call it once, after all code is saved. A record that cannot be trusted leaves rows that say so.
 */
void hot_remarks_save(struct namer *namer);
