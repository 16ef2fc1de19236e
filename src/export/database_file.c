#include "export/database_file.h"

#include "base/interrupt.h"
#include "export/names.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

static struct error *failure(const struct database_file *file, const char *cause) {
    return error_failure("cannot make the database in '%s': %s; set TMPDIR to a folder with room",
                         file->folder, cause);
}

static void note_status(struct database_file *file, int status) {
    if (!file->status && status != SQLITE_DONE)
        file->status = status;
}

struct error *database_file_init(struct database_file *file) {
    const char *folder = getenv("TMPDIR");
    *file = (struct database_file){.folder = folder && *folder ? folder : "/tmp"};
    AUTO_FREE char *path = memory_format("%s/sonde-XXXXXX", file->folder);
    CLEANUP(interrupt_release) sigset_t mask;
    interrupt_hold(&mask);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return failure(file, strerror(errno));
    file->content = fdopen(descriptor, "r");
    if (!file->content) {
        close(descriptor);
        file->status = SQLITE_NOMEM;
    }
    note_status(file, sqlite3_open_v2(path, &file->connection,
                                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    /* Without a journal, SQLite has no further use for the name. */
    database_file_execute(file, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    unlink(path);
    return file->status ? failure(file, sqlite3_errstr(file->status)) : NULL;
}

void database_file_deinit(struct database_file *file) {
    sqlite3_finalize(file->insert);
    sqlite3_close(file->connection);
    if (file->content)
        fclose(file->content);
    buffer_deinit(&file->scratch);
    *file = (struct database_file){0};
}

void database_file_execute(struct database_file *file, const char *sql) {
    if (!file->status)
        note_status(file, sqlite3_exec(file->connection, sql, NULL, NULL, NULL));
}

void database_file_begin_table(struct database_file *file, const char *name, const char *columns) {
    AUTO_FREE char *create = memory_format("CREATE TABLE %s (%s)", name, columns);
    database_file_execute(file, create);
    if (file->status)
        return;
    CLEANUP(buffer_deinit) struct buffer insert = {0};
    buffer_format(&insert, "INSERT INTO %s VALUES (?", name);
    for (const char *comma = strchr(columns, ','); comma; comma = strchr(comma + 1, ','))
        buffer_append_text(&insert, ", ?");
    buffer_append_text(&insert, ")");
    sqlite3_finalize(file->insert);
    note_status(
        file, sqlite3_prepare_v2(file->connection, buffer_text(&insert), -1, &file->insert, NULL));
}

static void end_value(struct database_file *file, int bind_status) {
    note_status(file, bind_status);
    if (++file->column < sqlite3_bind_parameter_count(file->insert))
        return;
    file->column = 0;
    note_status(file, sqlite3_step(file->insert));
    sqlite3_reset(file->insert);
}

void database_file_put_optional(struct database_file *file, bool is_known, uint64_t number) {
    if (file->status)
        return;
    int column = file->column + 1;
    end_value(file, is_known ? sqlite3_bind_int64(file->insert, column, (sqlite3_int64)number)
                             : sqlite3_bind_null(file->insert, column));
}

void database_file_put_number(struct database_file *file, uint64_t number) {
    database_file_put_optional(file, true, number);
}

void database_file_put_nonzero(struct database_file *file, uint64_t number) {
    database_file_put_optional(file, number != 0, number);
}

void database_file_put_text(struct database_file *file, const char *text) {
    if (file->status)
        return;
    char *copy = *text ? memory_copy_string(names_printable(&file->scratch, text)) : NULL;
    end_value(file, sqlite3_bind_text(file->insert, file->column + 1, copy, -1, free));
}

struct error *database_file_finish(struct database_file *file, FILE *out) {
    database_file_execute(file, "COMMIT");
    if (file->status)
        return failure(file, sqlite3_errstr(file->status));
    char chunk[65536];
    for (size_t size; !ferror(out) && (size = fread(chunk, 1, sizeof chunk, file->content));)
        fwrite(chunk, 1, size, out);
    return ferror(file->content) ? failure(file, strerror(errno)) : NULL;
}
