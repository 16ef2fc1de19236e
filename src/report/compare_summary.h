/* What a comparison's summary shows of each result. */
#pragma once

#include "report/compare_rows.h"

/* A row for each of the run's times, blank where the result or the selection lacks it. */
MUST_USE compare_source compare_summary_fill;
