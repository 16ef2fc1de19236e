/* The table of data objects, for the report and for the summary. */
#pragma once

#include "analysis/data_objects.h"
#include "report/table.h"

void data_table_add_columns(struct table *table);
/* As table_add. */
bool data_table_add_row(struct table *table, const struct result *result,
                        const struct data_object *entry);
void data_table_add_notes(struct table *table, const struct data_objects *data, size_t hidden_rows,
                          uint64_t hidden_ns);
