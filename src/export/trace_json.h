/* The run in time, in the trace event format that Perfetto and chrome://tracing open. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

MUST_USE struct error *trace_json_write(struct profile *profile, FILE *out);
