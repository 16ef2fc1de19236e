/* The SQLite file behind a result, and the blobs in it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <pthread.h>
#include <sqlite3.h>

struct result_database {
    sqlite3 *connection;
    char *path; /* of result.db, even while the content is still temporary */
    bool created;
    sqlite3_stmt *insert_blob, *select_blob;
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    pthread_mutex_t blob_lock;
};

/* A temporary database that is to become `path`. */
MUST_USE struct error *database_create(const char *path, struct result_database **database);
MUST_USE struct error *database_open(const char *path, struct result_database **database);
/* Accepts NULL. */
void database_destroy(struct result_database *database);

/* Writes a created database to its path, atomically. */
MUST_USE struct error *database_publish(struct result_database *database);

/* An error for SQLite's last failure, or for `cause` if that is not NULL. */
MUST_USE struct error *database_error(const struct result_database *database, const char *cause)
    __attribute__((returns_nonnull));
MUST_USE struct error *database_execute(struct result_database *database, const char *sql);
MUST_USE struct error *database_prepare(struct result_database *database, const char *sql,
                                        sqlite3_stmt **statement);
/* Suits CLEANUP. */
void database_finish(sqlite3_stmt **statement);

MUST_USE struct error *database_add_blob(struct result_database *database, struct span bytes,
                                         uint32_t *id);
MUST_USE struct error *database_read_blob(struct result_database *database, uint32_t id,
                                          struct buffer *bytes);

/* These move a blob from one database to another, still compressed. Only for a single thread. */
MUST_USE bool database_read_stored(struct result_database *database, uint32_t id,
                                   struct buffer *stored);
MUST_USE struct error *database_add_stored(struct result_database *database, struct span stored,
                                           uint32_t *id);
