/* Writes the copies of one function: one that counts and, in a plan with watches, one that also
 * logs. Both have the same stretches, and a thread changes over between any two. */
#pragma once

#include "instrument/assembler.h"
#include "instrument/subject.h"

/* `watch_count` is the plan's, with number 0. This also sets the targets of the subject's patches.
 */
void copy_write(struct assembler *out, struct instrument_subject *subject, uint32_t watch_count);
