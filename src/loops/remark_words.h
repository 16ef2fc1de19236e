/* What the compilers' messages mean. */
#pragma once

#include "loops/loop_reasons.h"

struct telling_message {
    enum reason_kind kind;
    const char *text; /* within the messages; not terminated */
    size_t length;
};

/* Of a loop's messages, a line each, the one that tells most. The first, if none is understood. */
struct telling_message remark_words_choose(const char *messages);
