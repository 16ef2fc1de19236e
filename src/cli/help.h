/* Help, made from the tables of cli/grammar.h. */
#pragma once

#include "cli/grammar.h"

#include <stdio.h>

void help_print_overview(FILE *out);

/* "-r, --result-dir DIR". The caller frees it. */
char *help_option_label(const struct parameter *option);
/* With its range, if it has one. The caller frees it. */
char *help_knob_summary(const struct parameter *knob);
