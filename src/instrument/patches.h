/* Fits a jump into each door of a function. The calls stay as they are; any other byte is free.
 *
 * A door with less than 5 bytes of room gets a short jump to a long one nearby. Where even that
 * fails, its few instructions stay in the original, and whatever they lead to becomes a door. */
#pragma once

#include "instrument/subject.h"

/* Gives NULL, or why it cannot be done. A long jump's target is left for the copy to fill in. */
const char *patches_fit(struct instrument_subject *subject);
