/* What the build makes from the tables of the command line. */
#pragma once

#include "cli/grammar.h"

#include <stdio.h>

/* sonde-ACTION(1), or sonde(1) for NULL. */
void manual_write_page(const struct action *action, FILE *out);

/* The function `_sonde_table`, for bash and zsh alike. packaging/completion/words.sh reads it. */
void manual_write_completion_table(FILE *out);
