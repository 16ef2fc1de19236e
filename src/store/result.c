#include "store/result.h"

#include "store/column_cache.h"
#include "store/result_database.h"
#include "store/result_directory.h"
#include "store/result_table.h"

#include <string.h>

#define FOR_EACH_TABLE()                                                                           \
    for (const struct table_schema *table = result_tables;                                         \
         table < result_tables + result_table_count; table++)

static struct error *load_tables(struct result *result) {
    FOR_EACH_TABLE() {
        TRY(result_table_load(result, table));
    }
    const char *broken = result_find_broken_table(result);
    if (broken) {
        AUTO_FREE char *cause = memory_format("the table %s has an invalid id", broken);
        return database_error(result->database, cause);
    }
    result_seal(result);
    return NULL;
}

static struct error *load_facts(struct result *result) {
    FOR_EACH_TABLE() {
        if (result_rows(result, table) == (void *)&result->facts)
            TRY(result_table_load(result, table));
    }
    result_seal(result);
    return NULL;
}

/* Without `load`, the result is a new one. */
static struct error *start_file(const char *directory, const char *path,
                                struct error *(*load)(struct result *), struct result **result) {
    struct result *fresh = memory_allocate(1, sizeof *fresh);
    fresh->directory = arena_copy_string(&fresh->arena, directory);
    FOR_EACH_TABLE() {
        vector_resize_untyped(result_rows(fresh, table), 1, table->row_size);
    }
    struct error *error = (load ? database_open : database_create)(path, &fresh->database);
    if (!error && load)
        error = load(fresh);
    if (error)
        result_destroy(fresh);
    else
        *result = fresh;
    return error;
}

static struct error *start(const char *directory, struct error *(*load)(struct result *),
                           struct result **result) {
    AUTO_FREE char *path = memory_format("%s/" RESULT_DATABASE_NAME, directory);
    return start_file(directory, path, load, result);
}

struct error *result_create_file(const char *path, struct result **result) {
    return start_file("", path, NULL, result);
}

struct error *result_load_file(const char *path, struct result **result) {
    return start_file("", path, load_tables, result);
}

struct error *result_create(const char *directory, struct result **result) {
    return start(directory, NULL, result);
}

struct error *result_load(const char *directory, struct result **result) {
    return start(directory, load_tables, result);
}

struct error *result_load_facts(const char *directory, struct result **result) {
    return start(directory, load_facts, result);
}

static void copy_table(struct result *copy, const struct result *model,
                       const struct table_schema *table) {
    const struct table_rows *from = result_rows((struct result *)model, table);
    struct table_rows *rows = result_rows(copy, table);
    vector_resize_untyped(rows, from->count, table->row_size);
    memcpy(rows->items, from->items, from->count * table->row_size);
    for (size_t i = 0; i < table->field_count; i++) {
        for (size_t row = 0; table->fields[i].type == FIELD_TEXT && row < rows->count; row++) {
            const char **text = field_in(rows, table, &table->fields[i], row);
            *text = arena_copy_string(&copy->arena, *text);
        }
    }
}

struct error *result_copy(const struct result *model, const char *directory,
                          struct result **result) {
    struct result *copy = NULL;
    TRY(result_create(directory, &copy));
    CLEANUP(buffer_deinit) struct buffer stored = {0};
    struct error *error = NULL;
    for (uint32_t id = 1, same = 0; !error && database_read_stored(model->database, id, &stored);
         id++)
        error = database_add_stored(copy->database, buffer_span(&stored), &same);
    if (error) {
        result_destroy(copy);
        return error;
    }
    FOR_EACH_TABLE() {
        copy_table(copy, model, table);
    }
    *result = copy;
    return NULL;
}

void result_destroy(struct result *result) {
    if (!result)
        return;
    FOR_EACH_TABLE() {
        vector_deinit(result_rows(result, table));
    }
    column_cache_destroy(result->column_cache);
    database_destroy(result->database);
    arena_deinit(&result->arena);
    free(result);
}

void result_seal(struct result *result) {
    FOR_EACH_TABLE() {
        struct table_rows *rows = result_rows(result, table);
        for (size_t i = 0; i < table->field_count; i++) {
            for (size_t row = 0; table->fields[i].type == FIELD_TEXT && row < rows->count; row++) {
                const char **text = field_in(rows, table, &table->fields[i], row);
                *text = *text ? *text : "";
            }
        }
    }
}

struct error *result_save(struct result *result) {
    result_seal(result);
    TRY(result_table_begin_saving(result));
    FOR_EACH_TABLE() {
        TRY(result_table_save(result, table));
    }
    return database_publish(result->database);
}

struct error *result_add_blob(struct result *result, struct span bytes, uint32_t *id) {
    return database_add_blob(result->database, bytes, id);
}

struct error *result_read_blob(const struct result *result, uint32_t id, struct buffer *bytes) {
    return database_read_blob(result->database, id, bytes);
}

static struct result_fact *find_fact(const struct result *result, const char *key) {
    for (size_t i = 1; i < result->facts.count; i++)
        if (strcmp(result->facts.items[i].key, key) == 0)
            return &result->facts.items[i];
    return NULL;
}

void result_set_fact(struct result *result, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = memory_format_list(format, arguments);
    va_end(arguments);
    struct result_fact *fact = find_fact(result, key);
    if (!fact) {
        vector_push(&result->facts,
                    (struct result_fact){arena_copy_string(&result->arena, key), ""});
        fact = vector_last(&result->facts);
    }
    if (strcmp(fact->value, value) != 0)
        fact->value = arena_copy_string(&result->arena, value);
}

const char *result_fact(const struct result *result, const char *key) {
    const struct result_fact *fact = find_fact(result, key);
    return fact ? fact->value : "";
}

uint64_t result_number(const struct result *result, const char *key) {
    return strtoull(result_fact(result, key), NULL, 10);
}

bool result_has_times(const struct result *result) {
    return !*result_fact(result, FACT_IMPORTED_FORMAT) || *result_fact(result, FACT_IMPORTED_EVENT);
}

bool result_is_of(const struct result *result, const char *analysis) {
    return strcmp(result_fact(result, FACT_ANALYSIS), analysis) == 0;
}

bool result_is_survey(const struct result *result) {
    return result_is_of(result, "survey") || *result_fact(result, FACT_COUNTED_JOB_SIZE);
}

void result_add_note(struct result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    for (size_t i = 1; i < result->notes.count; i++)
        if (strcmp(result->notes.items[i].text, text) == 0)
            return;
    vector_push(&result->notes, (struct result_note){arena_copy_string(&result->arena, text)});
}
