/* The rule of advice.c on input and output. */
#pragma once

#include "analysis/advice.h"

void io_advise(struct advice *advice, const struct overview *overview);
