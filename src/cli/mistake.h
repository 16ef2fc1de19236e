/* Words the errors of a command line, with a guess at what was meant. */
#pragma once

#include "cli/grammar.h"
#include "cli/words.h"

MUST_USE struct error *mistake_unknown_action(struct word word);
/* `action` is NULL if none is named. */
MUST_USE struct error *mistake_unknown_option(struct word word, const struct action *action);
MUST_USE struct error *mistake_extra_word(const char *typed, const struct action *action);
/* Takes the error about an unknown subject, and gives it back or a more helpful one. */
MUST_USE struct error *mistake_explain_subject(struct error *error, const char *typed,
                                               const struct action *action);
