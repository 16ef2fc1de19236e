/* Advice from the counts of a uarch-exploration. */
#pragma once

#include "analysis/advice.h"

void event_advise(struct advice *advice, const struct overview *overview);
