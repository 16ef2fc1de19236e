/* Names objects and regions: by their variable, or else by where they came from. */
#pragma once

#include "finalize/namer.h"

/* What the journal says of an object beyond its row. */
struct object_clues {
    frame_code variable;
    bool saw_making;
};

/* `clues` is by object, less one. All locations must have been named. */
void object_names_apply(struct namer *namer, const struct object_clues *clues);
