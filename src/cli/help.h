/* Help, made from the tables of cli/grammar.h. */
#pragma once

#include <stdio.h>

void help_print_overview(FILE *out);
