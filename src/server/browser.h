/* Opens the user's browser. */
#pragma once

/* Does nothing if there is no $BROWSER and no display. Any user can read a command line, so the
 * browser gets a private file at `page_path` that leads to the address. The caller deletes it.
 * Call this before there are threads. */
void browser_open(const char *url, const char *page_path);
