#include "store/journal_parts.h"

#include "base/file.h"
#include "base/text.h"
#include "store/chunk_reader.h"
#include "store/result_directory.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

char *journal_part_path(const char *directory, uint32_t number) {
    return memory_format("%s/" RESULT_JOURNAL_PREFIX "%" PRIu32, directory, number);
}

bool journal_part_number(const char *name, uint32_t *number) {
    if (!text_starts_with(name, RESULT_JOURNAL_PREFIX))
        return false;
    const char *digits = name + strlen(RESULT_JOURNAL_PREFIX);
    size_t length = strspn(digits, "0123456789");
    *number = (uint32_t)strtoul(digits, NULL, 10);
    return length && length < 10 && !digits[length] && (length == 1 || *digits != '0');
}

/* A number among the facts of a part, or 0. */
static uint64_t read_fact(const char *directory, uint32_t number, const char *key) {
    AUTO_FREE char *path = journal_part_path(directory, number);
    CLEANUP(chunk_reader_deinit) struct chunk_reader chunks;
    struct error *error = chunk_reader_init(&chunks, path);
    bool is_open = !error;
    error_destroy(error);
    while (is_open && chunk_reader_next(&chunks)) {
        for (struct cursor records = cursor_at(buffer_span(&chunks.records), 0);
             cursor_left(&records);) {
            uint64_t kind = cursor_uleb(&records);
            struct cursor body = cursor_at(cursor_span(&records), 0);
            if (kind == RECORD_FACT && strcmp(cursor_string(&body), key) == 0)
                return strtoull(cursor_string(&body), NULL, 10);
        }
    }
    return 0;
}

static int compare_parts(const void *left, const void *right) {
    return COMPARE(((const struct journal_part *)left)->number,
                   ((const struct journal_part *)right)->number);
}

void journal_parts_list(struct journal_parts *parts, const char *directory) {
    *parts = (struct journal_parts){0};
    DIR *listing = opendir(directory);
    uint32_t number = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (journal_part_number(entry->d_name, &number))
            vector_push(&parts->list, (struct journal_part){number});
    if (listing)
        closedir(listing);
    vector_sort(&parts->list, compare_parts);
}

static bool is_readable(const char *directory, uint32_t number) {
    AUTO_FREE char *path = journal_part_path(directory, number);
    CLEANUP(file_close) int descriptor = file_open_regular(path);
    return descriptor >= 0;
}

/* Reading fails with the first part, so the list starts at one that can be read. */
static void list_parts(struct journal_parts *parts, const char *directory) {
    journal_parts_list(parts, directory);
    size_t first = 0;
    while (first < parts->list.count && !is_readable(directory, parts->list.items[first].number))
        first++;
    if (first && first < parts->list.count) {
        parts->list.count -= first;
        memmove(parts->list.items, parts->list.items + first,
                parts->list.count * sizeof *parts->list.items);
    }
    if (!parts->list.count)
        vector_push(&parts->list, (struct journal_part){0});
}

uint32_t journal_first_part(const char *directory) {
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    list_parts(&parts, directory);
    return parts.list.items[0].number;
}

uint64_t journal_start_unix_ns(const char *directory) {
    return read_fact(directory, journal_first_part(directory), FACT_START_UNIX_NS);
}

void journal_parts_init(struct journal_parts *parts, const char *directory) {
    list_parts(parts, directory);
    if (parts->list.count == 1)
        return;
    uint64_t earliest_ns = UINT64_MAX;
    VECTOR_FOR_EACH (part, &parts->list) {
        part->origin_unix_ns = read_fact(directory, part->number, FACT_ORIGIN_UNIX_NS);
        earliest_ns = part->origin_unix_ns ? MIN(earliest_ns, part->origin_unix_ns) : earliest_ns;
    }
    VECTOR_FOR_EACH (part, &parts->list)
        if (part->origin_unix_ns)
            vector_push(&part->clock.knots,
                        (struct clock_knot){0, (int64_t)MIN(part->origin_unix_ns - earliest_ns,
                                                            UINT64_C(1) << 60)});
}

void journal_parts_deinit(struct journal_parts *parts) {
    VECTOR_FOR_EACH (part, &parts->list)
        vector_deinit(&part->clock.knots);
    vector_deinit(&parts->list);
}

bool journal_parts_being_written(const char *directory) {
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, directory);
    VECTOR_FOR_EACH (part, &parts.list) {
        AUTO_FREE char *path = journal_part_path(directory, part->number);
        CLEANUP(chunk_reader_deinit) struct chunk_reader chunks;
        struct error *error = chunk_reader_init(&chunks, path);
        bool is_open = !error;
        error_destroy(error);
        if (is_open && chunk_reader_status(&chunks).being_written)
            return true;
    }
    return false;
}

bool journal_parts_exist(const char *directory) {
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, directory);
    return parts.list.count > 0;
}
