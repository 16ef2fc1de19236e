/* Names as the exports of stacks write them: valid UTF-8 on one line, spelled as in reports. */
#pragma once

#include "base/buffer.h"
#include "store/result.h"

/* Replaces the content of `scratch`, and returns it. */
const char *names_printable(struct buffer *scratch, const char *text);

/* Neither is ever empty. The full name has the parameters. */
const char *names_of_function(const struct result_function *function);
const char *names_in_full(const struct result_function *function);

/* What was profiled: the command, or else the result's folder. */
const char *names_of_run(const struct result *result);
