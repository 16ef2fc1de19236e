/* Rules of advice on a result with allocations. */
#pragma once

#include "analysis/advice.h"

void allocations_advise_on_churn(struct advice *advice, const struct overview *overview);
void allocations_advise_on_unfreed(struct advice *advice, const struct overview *overview);
