/* Advice from the survey of loops. */
#pragma once

#include "analysis/advice.h"

advice_rule survey_advise_on_scalar_loops, survey_advise_on_isa;
