/* `sonde report --format html`: one page that needs no server and no network. */
#pragma once

#include "report/report.h"

/* As report_check, and it refuses if Sonde was built without the page's files. */
MUST_USE struct error *html_check(const struct report_request *request);

/* After an error nothing has been written. The caller flushes `out` and checks it for errors. */
MUST_USE struct error *html_write(const struct result *result, const struct report_request *request,
                                  FILE *out);
MUST_USE struct error *html_write_comparison(const struct result *const results[2],
                                             const struct report_request *request, FILE *out);
