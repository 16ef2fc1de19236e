/* What to do about each reason, in the words of the loop's language and compiler. */
#pragma once

#include "loops/build_options.h"
#include "loops/loop_reasons.h"

/* Whether the C library's mathematics has a function of this name. */
bool loop_remedy_is_mathematical(const char *callee);

/* `callee` is NULL unless the reason is a call of a function whose name is known. */
const char *loop_remedy(const struct build_options *options, enum reason_kind kind,
                        const char *callee, struct arena *arena);
