/* A plain table is an SQL table with an `id` and a column for each field. A packed one is an SQL
 * table of the same columns with a single row, whose values are the ids of packed columns. Row 0 is
 * not stored. SQLite does not notice a flipped bit in a value, so the catalogue has a checksum over
 * the column names and values. Columns that this version does not know are skipped. */
#include "store/result_table.h"

#include "store/packed_column.h"
#include "store/result_database.h"

#include <string.h>
#include <zlib.h>

static void add_to_checksum(uint32_t *checksum, const void *bytes, size_t size) {
    *checksum = (uint32_t)crc32_z(*checksum, bytes, size);
}

static struct column_view view_of(struct table_rows *rows, const struct table_schema *table,
                                  const struct field *field) {
    return (struct column_view){field_in(rows, table, field, rows->count > 1), rows->count - 1,
                                field->type == FIELD_U32 ? 4 : 8, table->row_size};
}

struct error *result_table_begin_saving(struct result *result) {
    return database_execute(result->database,
                            "CREATE TABLE catalogue (name TEXT, row_count INT, checksum INT)");
}

static struct error *create_table(struct result *result, const struct table_schema *table,
                                  sqlite3_stmt **insert, uint32_t *checksum) {
    CLEANUP(buffer_deinit) struct buffer create = {0};
    CLEANUP(buffer_deinit) struct buffer values = {0};
    buffer_format(&create, "CREATE TABLE %s (id INTEGER PRIMARY KEY", table->name);
    buffer_format(&values, "INSERT INTO %s VALUES (NULL", table->name);
    for (const struct field *field = table->fields; field < table->fields + table->field_count;
         field++) {
        buffer_format(&create, ", %s %s", field->name, field->type == FIELD_TEXT ? "TEXT" : "INT");
        buffer_append_text(&values, ", ?");
        add_to_checksum(checksum, field->name, strlen(field->name));
    }
    buffer_append_text(&create, ")");
    buffer_append_text(&values, ")");
    TRY(database_execute(result->database, buffer_text(&create)));
    return database_prepare(result->database, buffer_text(&values), insert);
}

static struct error *save_row(struct result *result, const struct table_schema *table, size_t row,
                              sqlite3_stmt *insert, uint32_t *checksum) {
    struct table_rows *rows = result_rows(result, table);
    for (size_t i = 0; i < table->field_count; i++) {
        const struct field *field = &table->fields[i];
        uint64_t number;
        if (table->packed) {
            CLEANUP(buffer_deinit) struct buffer packed = {0};
            uint32_t blob = 0;
            packed_column_encode(view_of(rows, table, field), &packed);
            TRY(result_add_blob(result, buffer_span(&packed), &blob));
            number = blob;
        } else if (field->type == FIELD_TEXT) {
            const char *text = *(const char **)field_in(rows, table, field, row);
            sqlite3_bind_text(insert, (int)i + 1, text, -1, SQLITE_STATIC);
            add_to_checksum(checksum, text, strlen(text) + 1);
            continue;
        } else {
            const void *value = field_in(rows, table, field, row);
            number = field->type == FIELD_U32 ? *(const uint32_t *)value : *(const uint64_t *)value;
        }
        sqlite3_bind_int64(insert, (int)i + 1, (int64_t)number);
        add_to_checksum(checksum, &number, sizeof number);
    }
    sqlite3_step(insert);
    return sqlite3_reset(insert) == SQLITE_OK ? NULL : database_error(result->database, NULL);
}

struct error *result_table_save(struct result *result, const struct table_schema *table) {
    CLEANUP(database_finish) sqlite3_stmt *insert = NULL;
    size_t count = result_rows(result, table)->count - 1;
    uint32_t checksum = 0;
    add_to_checksum(&checksum, &(uint64_t){count}, sizeof(uint64_t));
    TRY(create_table(result, table, &insert, &checksum));
    for (size_t row = 1; row <= (table->packed ? 1 : count); row++)
        TRY(save_row(result, table, row, insert, &checksum));
    AUTO_FREE char *entry =
        memory_format("INSERT INTO catalogue VALUES ('%s', %zu, %u)", table->name, count, checksum);
    return database_execute(result->database, entry);
}

typedef VECTOR(const struct field *) field_vector;

/* The field of each column after `id`, or NULL for an unknown one. */
static void match_columns(const struct table_schema *table, sqlite3_stmt *select,
                          field_vector *fields, uint32_t *checksum) {
    for (int column = 1; column < sqlite3_column_count(select); column++) {
        const char *name = sqlite3_column_name(select, column);
        const struct field *match = NULL;
        for (size_t i = 0; i < table->field_count; i++)
            if (strcmp(table->fields[i].name, name) == 0)
                match = &table->fields[i];
        add_to_checksum(checksum, name, strlen(name));
        vector_push(fields, match);
    }
}

/* Reads the statement's row into a new row, or for a packed table, its blob ids into `blobs`. */
static void load_row(struct result *result, const struct table_schema *table, sqlite3_stmt *select,
                     const field_vector *fields, u32_vector *blobs, uint32_t *checksum) {
    struct table_rows *rows = result_rows(result, table);
    if (!table->packed)
        vector_resize_untyped(rows, rows->count + 1, table->row_size);
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = fields->items[i];
        void *value = field ? field_in(rows, table, field, rows->count - 1) : NULL;
        int column = (int)i + 1;
        if (field ? field->type == FIELD_TEXT
                  : sqlite3_column_type(select, column) == SQLITE_TEXT) {
            const char *text = (const char *)sqlite3_column_text(select, column);
            text = text ? text : "";
            add_to_checksum(checksum, text, strlen(text) + 1);
            if (value)
                *(const char **)value = *text ? arena_copy_string(&result->arena, text) : "";
            continue;
        }
        uint64_t number = (uint64_t)sqlite3_column_int64(select, column);
        add_to_checksum(checksum, &number, sizeof number);
        if (table->packed)
            vector_push(blobs, (uint32_t)number);
        else if (field && field->type == FIELD_U32)
            *(uint32_t *)value = (uint32_t)number;
        else if (field)
            *(uint64_t *)value = number;
    }
}

static struct error *unpack(struct result *result, const struct table_schema *table,
                            const field_vector *fields, const u32_vector *blobs, size_t count) {
    struct table_rows *rows = result_rows(result, table);
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    vector_resize_untyped(rows, count + 1, table->row_size);
    for (size_t i = 0; i < MIN(fields->count, blobs->count); i++) {
        if (!fields->items[i])
            continue;
        TRY(result_read_blob(result, blobs->items[i], &packed));
        if (!packed_column_decode(buffer_span(&packed), view_of(rows, table, fields->items[i])))
            return database_error(result->database, "a packed column has the wrong length");
    }
    return NULL;
}

/* A result from before a table was added has neither it nor its entry. With one of them, it is
 * damaged. */
static struct error *check_absent(struct result *result, const struct table_schema *table) {
    CLEANUP(database_finish) sqlite3_stmt *search = NULL;
    AUTO_FREE char *sql = memory_format(
        "SELECT count(*) FILTER (WHERE name = '%s'), count(*) - (SELECT count(*) FROM catalogue) "
        "FROM sqlite_master WHERE type = 'table' AND name NOT IN ('blobs', 'catalogue')",
        table->name);
    TRY(database_prepare(result->database, sql, &search));
    bool is_absent = sqlite3_step(search) == SQLITE_ROW && !sqlite3_column_int(search, 0) &&
                     !sqlite3_column_int(search, 1);
    return is_absent ? NULL : database_error(result->database, "its catalogue lacks a table");
}

struct error *result_table_load(struct result *result, const struct table_schema *table) {
    CLEANUP(database_finish) sqlite3_stmt *entry = NULL;
    AUTO_FREE char *entry_sql =
        memory_format("SELECT row_count, checksum FROM catalogue WHERE name = '%s'", table->name);
    TRY(database_prepare(result->database, entry_sql, &entry));
    if (sqlite3_step(entry) != SQLITE_ROW)
        return check_absent(result, table);
    uint64_t count = (uint64_t)sqlite3_column_int64(entry, 0);

    CLEANUP(database_finish) sqlite3_stmt *select = NULL;
    AUTO_FREE char *select_sql = memory_format("SELECT * FROM %s ORDER BY id", table->name);
    TRY(database_prepare(result->database, select_sql, &select));
    CLEANUP(vector_deinit) field_vector fields = {0};
    CLEANUP(vector_deinit) u32_vector blobs = {0};
    uint32_t checksum = 0;
    add_to_checksum(&checksum, &count, sizeof count);
    match_columns(table, select, &fields, &checksum);
    for (uint64_t row = 0; row < count + table->packed && sqlite3_step(select) == SQLITE_ROW; row++)
        load_row(result, table, select, &fields, &blobs, &checksum);
    if (checksum != sqlite3_column_int64(entry, 1) || count >= TABLE_ROW_LIMIT) {
        AUTO_FREE char *cause = memory_format("the table %s fails its checksum", table->name);
        return database_error(result->database, cause);
    }
    return table->packed ? unpack(result, table, &fields, &blobs, count) : NULL;
}
