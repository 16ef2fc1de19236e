#include "store/result_database.h"

#include "store/format.h"
#include "store/unfinished.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define APPLICATION_ID 0x536e6465 /* "Snde" */
#define BLOB_SIZE_LIMIT (UINT64_C(1) << 30)

struct error *database_error(const struct result_database *database, const char *cause) {
    cause = cause ? cause : sqlite3_errmsg(database->connection);
    if (database->created)
        return error_failure("cannot write %s: %s; check the permissions and the free space, there "
                             "and in TMPDIR",
                             database->path, cause);
    return error_damaged("%s is damaged (%s); `sonde finalize` rebuilds it from the journal",
                         database->path, cause);
}

struct error *database_execute(struct result_database *database, const char *sql) {
    bool done = sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK;
    return done ? NULL : database_error(database, NULL);
}

struct error *database_prepare(struct result_database *database, const char *sql,
                               sqlite3_stmt **statement) {
    bool done = sqlite3_prepare_v2(database->connection, sql, -1, statement, NULL) == SQLITE_OK;
    return done ? NULL : database_error(database, NULL);
}

void database_finish(sqlite3_stmt **statement) {
    sqlite3_finalize(*statement);
}

/* Any path, as a URI that SQLite takes literally. */
static char *uri_of(const char *path, const char *query) {
    struct buffer uri = {0};
    buffer_append_text(&uri, "file:");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        buffer_format(&uri, *c < 0x80 && isalnum(*c) ? "%c" : "%%%02X", *c);
    buffer_format(&uri, "?%s", query);
    return buffer_text(&uri);
}

static struct error *start_created(struct result_database *database) {
    if (sqlite3_open_v2("", &database->connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL))
        return database_error(database, NULL);
    AUTO_FREE char *setup = memory_format(
        "PRAGMA page_size = 4096; PRAGMA journal_mode = OFF; PRAGMA cache_size = -8192;"
        "PRAGMA application_id = %d; PRAGMA user_version = %d;"
        "BEGIN; CREATE TABLE blobs (id INTEGER PRIMARY KEY, data BLOB)",
        APPLICATION_ID, FORMAT_VERSION);
    TRY(database_execute(database, setup));
    database->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(database->compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(database->compressor, ZSTD_c_compressionLevel, 2);
    return database_prepare(database, "INSERT INTO blobs (data) VALUES (?)",
                            &database->insert_blob);
}

static struct error *start_opened(struct result_database *database) {
    struct stat status;
    if (stat(database->path, &status) != 0 || !S_ISREG(status.st_mode))
        return database_error(database, "it is missing");
    /* Immutable: no locks, which network file systems do badly. */
    AUTO_FREE char *uri = uri_of(database->path, "immutable=1");
    if (sqlite3_open_v2(uri, &database->connection,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL))
        return database_error(database, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    TRY(database_execute(database, "PRAGMA cell_size_check = ON"));
    CLEANUP(database_finish) sqlite3_stmt *version = NULL;
    TRY(database_prepare(database, "PRAGMA user_version", &version));
    if (sqlite3_step(version) != SQLITE_ROW)
        return database_error(database, NULL);
    if (sqlite3_column_int(version, 0) != FORMAT_VERSION)
        return database_error(database, "its format version is not the manifest's");
    return NULL;
}

static struct error *start(const char *path, bool created, struct result_database **database) {
    struct result_database *fresh = memory_allocate(1, sizeof *fresh);
    fresh->path = memory_copy_string(path);
    fresh->created = created;
    fresh->decompressor = ZSTD_createDCtx();
    pthread_mutex_init(&fresh->blob_lock, NULL);
    struct error *error = created ? start_created(fresh) : start_opened(fresh);
    if (!error)
        error = database_prepare(fresh, "SELECT data FROM blobs WHERE id = ?", &fresh->select_blob);
    if (error)
        database_destroy(fresh);
    else
        *database = fresh;
    return error;
}

struct error *database_create(const char *path, struct result_database **database) {
    return start(path, true, database);
}

struct error *database_open(const char *path, struct result_database **database) {
    return start(path, false, database);
}

void database_destroy(struct result_database *database) {
    if (!database)
        return;
    sqlite3_finalize(database->insert_blob);
    sqlite3_finalize(database->select_blob);
    sqlite3_close(database->connection);
    ZSTD_freeCCtx(database->compressor);
    ZSTD_freeDCtx(database->decompressor);
    pthread_mutex_destroy(&database->blob_lock);
    free(database->path);
    free(database);
}

static int copy_to(struct result_database *database, const char *path) {
    AUTO_FREE char *uri = uri_of(path, "nolock=1");
    sqlite3 *copy = NULL;
    int status = sqlite3_open_v2(
        uri, &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL);
    /* No fsync: a torn file fails its checksums, and is rebuilt from the journal. */
    if (status == SQLITE_OK)
        status = sqlite3_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL,
                              NULL, NULL);
    if (status == SQLITE_OK) {
        sqlite3_backup *backup = sqlite3_backup_init(copy, "main", database->connection, "main");
        status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
        sqlite3_backup_finish(backup);
    }
    sqlite3_close(copy);
    return status;
}

struct error *database_publish(struct result_database *database) {
    TRY(database_execute(database, "COMMIT"));
    AUTO_FREE char *temporary = unfinished_path(database->path);
    unlink(temporary);
    /* SQLite would not say why it cannot create the file. */
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return database_error(database, strerror(errno));
    close(descriptor);
    int status = copy_to(database, temporary);
    if (status == SQLITE_DONE && rename(temporary, database->path) == 0)
        return NULL;
    struct error *error =
        database_error(database, status == SQLITE_DONE ? strerror(errno) : sqlite3_errstr(status));
    unlink(temporary);
    return error;
}

struct error *database_add_blob(struct result_database *database, struct span bytes, uint32_t *id) {
    size_t room = ZSTD_compressBound(bytes.size);
    AUTO_FREE uint8_t *stored = memory_resize(NULL, room, 1);
    size_t size = ZSTD_compress2(database->compressor, stored, room, bytes.bytes, bytes.size);
    if (ZSTD_isError(size))
        return database_error(database, ZSTD_getErrorName(size));
    return database_add_stored(database, (struct span){stored, size}, id);
}

bool database_read_stored(struct result_database *database, uint32_t id, struct buffer *stored) {
    stored->size = 0;
    sqlite3_bind_int64(database->select_blob, 1, id);
    if (sqlite3_step(database->select_blob) == SQLITE_ROW) {
        const void *bytes = sqlite3_column_blob(database->select_blob, 0);
        buffer_append(stored, bytes, (size_t)sqlite3_column_bytes(database->select_blob, 0));
    }
    sqlite3_reset(database->select_blob);
    return stored->size > 0;
}

struct error *database_add_stored(struct result_database *database, struct span stored,
                                  uint32_t *id) {
    sqlite3_bind_blob64(database->insert_blob, 1, stored.bytes, stored.size, SQLITE_STATIC);
    sqlite3_step(database->insert_blob);
    if (sqlite3_reset(database->insert_blob) != SQLITE_OK)
        return database_error(database, NULL);
    *id = (uint32_t)sqlite3_last_insert_rowid(database->connection);
    return NULL;
}

static struct error *read_blob_locked(struct result_database *database, struct buffer *bytes) {
    if (sqlite3_step(database->select_blob) != SQLITE_ROW)
        return database_error(database, "a blob is missing");
    const void *stored = sqlite3_column_blob(database->select_blob, 0);
    size_t stored_size = (size_t)sqlite3_column_bytes(database->select_blob, 0);
    uint64_t size = stored ? ZSTD_getFrameContentSize(stored, stored_size) : UINT64_MAX;
    if (size > BLOB_SIZE_LIMIT ||
        ZSTD_decompressDCtx(database->decompressor, buffer_reserve(bytes, size), size, stored,
                            stored_size) != size)
        return database_error(database, "a blob fails its checksum");
    bytes->size = size;
    return NULL;
}

struct error *database_read_blob(struct result_database *database, uint32_t id,
                                 struct buffer *bytes) {
    bytes->size = 0;
    pthread_mutex_lock(&database->blob_lock);
    sqlite3_bind_int64(database->select_blob, 1, id);
    struct error *error = read_blob_locked(database, bytes);
    sqlite3_reset(database->select_blob);
    pthread_mutex_unlock(&database->blob_lock);
    return error;
}
