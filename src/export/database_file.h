/* An SQLite database that is filled row by row in a nameless temporary file, and then copied to a
 * stream. After a failure the calls do nothing, and database_file_finish reports it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

struct database_file {
    struct sqlite3 *connection;
    struct sqlite3_stmt *insert;
    FILE *content;
    const char *folder;
    int column; /* how many values the current row has */
    int status; /* the first failure, as SQLite's code */
    struct buffer scratch;
};

/* Release the file even if this fails. */
MUST_USE struct error *database_file_init(struct database_file *file);
void database_file_deinit(struct database_file *file);

void database_file_execute(struct database_file *file, const char *sql);
/* Later values go to this table. `columns` are as in CREATE TABLE, with no commas but between them.
 */
void database_file_begin_table(struct database_file *file, const char *name, const char *columns);

/* Each gives the next column its value. The last column ends the row. */
void database_file_put_number(struct database_file *file, uint64_t number);
void database_file_put_optional(struct database_file *file, bool is_known, uint64_t number);
/* 0 is NULL. */
void database_file_put_nonzero(struct database_file *file, uint64_t number);
/* It is made printable. The empty text is NULL. */
void database_file_put_text(struct database_file *file, const char *text);

MUST_USE struct error *database_file_finish(struct database_file *file, FILE *out);
