/* Moves one table between struct result and its database. */
#pragma once

#include "store/result_schema.h"

/* Creates the catalogue, which has every table's length and checksum. */
MUST_USE struct error *result_table_begin_saving(struct result *result);
MUST_USE struct error *result_table_save(struct result *result, const struct table_schema *table);
MUST_USE struct error *result_table_load(struct result *result, const struct table_schema *table);
