/* The one function that a report is about. */
#pragma once

#include "profile/profile.h"
#include "report/table.h"

struct focus {
    uint32_t function; /* 0 if none has time in the selection */
    uint64_t self_ns, total_ns;
};

/* Gives the NAME in "function=NAME", or NULL for NULL. */
MUST_USE struct error *focus_parse(const char *source_object, const char **name);

/* Takes the hottest function of those that --source-object names, or of all. Writes the table's
 * title, and warns of other candidates or of there being none. */
MUST_USE struct error *focus_find(struct focus *focus, struct profile *profile,
                                  const struct report_request *request, struct table *table);
