/* Advice from the loops' counts and dependences, and on collecting those. */
#pragma once

#include "analysis/advice.h"

void loop_advise_on_threads(struct advice *advice, const struct overview *overview);
void loop_advise_on_roofs(struct advice *advice, const struct overview *overview);
void loop_advise_on_dependences(struct advice *advice, const struct overview *overview);
void loop_advise_on_short_trips(struct advice *advice, const struct overview *overview);
void loop_advise_on_next_analyses(struct advice *advice, const struct overview *overview);
