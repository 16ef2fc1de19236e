/* An SQLite database of plain tables. docs/export-sqlite.md describes them. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

MUST_USE struct error *database_write(struct profile *profile, FILE *out);
