/* The rule of advice on the data that code touched. */
#pragma once

#include "analysis/advice.h"

advice_rule data_advise;
