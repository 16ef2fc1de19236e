/* Finds the very files that a perf.data's mappings name. A build id decides; without one, a file
 * must have the recorded inode, and be no newer than the perf.data. */
#pragma once

#include "import/perf_header.h"
#include "track/module_table.h"

struct perf_modules {
    const struct import *import;
    const struct perf_header *header;
    struct module_table *table;
    bool used_program; /* the one that the options name */
};

/* Suits `resolve_recorded` of a module table; `context` is a struct perf_modules. */
const struct mapped_module *perf_modules_resolve(void *context,
                                                 const struct mapping_report *report);
