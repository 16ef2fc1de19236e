/* Sonde's reports under VTune's titles, and in its order of columns. */
#pragma once

#include "compat/vtune_grid.h"
#include "report/report.h"

/* `results[1]` is NULL unless two are compared. A report whose layout in VTune is not known keeps
 * Sonde's columns. */
MUST_USE struct error *vtune_layout_fill(struct vtune_grid *grid,
                                         const struct result *const results[2],
                                         const struct report_request *request);

/* Sonde's title of a column of a tree, by which the report itself can sort. */
const char *vtune_layout_own_title(const char *title);
