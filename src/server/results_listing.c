#include "server/results_listing.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/results_folder.h"
#include "store/journal_parts.h"
#include "store/journal_reader.h"
#include "store/result_directory.h"
#include "view/query.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#define DEPTH_LIMIT 4
#define FOLDER_LIMIT 10000
#define ENTRY_LIMIT 500000
#define LISTED_LIMIT 1000

struct folder {
    char *name;
    unsigned depth;
    uint64_t start_ns; /* of a result */
};

struct search {
    const char *data_directory;
    VECTOR(struct folder) folders, results; /* the names belong to `folders` */
    size_t entries;
};

static void add_subfolders(struct search *search, struct folder parent) {
    AUTO_FREE char *path = memory_format("%s/%s", search->data_directory, parent.name);
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *entry; search->folders.count < FOLDER_LIMIT &&
                                     search->entries++ < ENTRY_LIMIT &&
                                     (entry = readdir(listing));) {
        struct stat status;
        bool is_folder = entry->d_type == DT_DIR || (entry->d_type == DT_UNKNOWN &&
                                                     fstatat(dirfd(listing), entry->d_name, &status,
                                                             AT_SYMLINK_NOFOLLOW) == 0 &&
                                                     S_ISDIR(status.st_mode));
        if (!is_folder || entry->d_name[0] == '.')
            continue;
        char *name = parent.depth ? memory_format("%s/%s", parent.name, entry->d_name)
                                  : memory_copy_string(entry->d_name);
        vector_push(&search->folders, (struct folder){name, parent.depth + 1});
    }
    closedir(listing);
}

static bool has_file(const char *directory, const char *name, struct stat *status) {
    AUTO_FREE char *path = memory_format("%s/%s", directory, name);
    return lstat(path, status) == 0 && !S_ISDIR(status->st_mode);
}

/* Other software has files called "manifest" too. */
static bool is_result(const struct search *search, struct folder *folder) {
    AUTO_FREE char *directory = memory_format("%s/%s", search->data_directory, folder->name);
    struct stat status;
    if (!has_file(directory, RESULT_MANIFEST_NAME, &status))
        return false;
    folder->start_ns = clock_timespec_ns(status.st_mtim);
    return has_file(directory, RESULT_DATABASE_NAME, &status) || journal_parts_exist(directory);
}

static int compare_newest_first(const void *left, const void *right) {
    const struct folder *first = left, *second = right;
    int order = COMPARE(second->start_ns, first->start_ns);
    return order ? order : strverscmp(second->name, first->name);
}

static struct error *put_facts(struct buffer *json, const char *path) {
    static const char *const texts[] = {FACT_ANALYSIS, FACT_COMMAND, FACT_HOST};
    struct result *result = NULL;
    TRY(result_load_facts(path, &result));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_put_text(json, texts[i], result_fact(result, texts[i]));
    json_put_seconds(json, "start_unix_s", result_number(result, FACT_START_UNIX_NS));
    if (result_has_times(result))
        json_put_seconds(json, "elapsed_s", result_number(result, FACT_ELAPSED_NS));
    json_put_seconds(json, "cpu_s", result_number(result, FACT_CPU_NS));
    json_put_text(json, "state", "ready");
    result_destroy(result);
    return NULL;
}

static struct error *put_journal_state(struct buffer *json, const char *path) {
    struct journal_reader *reader = NULL;
    struct journal_visitor visitor = {0};
    TRY(journal_reader_create(path, &visitor, &reader));
    json_put_text(json, "state", journal_parts_being_written(path) ? "collecting" : "unfinalized");
    journal_reader_destroy(reader);
    return NULL;
}

static struct error *put_state(struct buffer *json, const char *data_directory, const char *name,
                               struct result_files *files) {
    AUTO_FREE char *path = NULL;
    TRY(results_folder_find(data_directory, name, &path, files));
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_append_printable(&printable, name);
    if (strcmp(buffer_text(&printable), name) != 0)
        return error_failure("its name is not printable text; rename the directory");
    return files->database.st_mode ? put_facts(json, path) : put_journal_state(json, path);
}

static void put_entry(struct buffer *json, const char *data_directory,
                      const struct folder *folder) {
    json_open(json, NULL, '{');
    json_put_cut_text(json, "name", folder->name, PATH_MAX);
    struct result_files files;
    struct error *error = put_state(json, data_directory, folder->name, &files);
    if (error) {
        json_put_text(json, "state", "unreadable");
        json_put_text(json, "error", error->message);
    }
    if (error || !files.database.st_mode)
        json_put_seconds(json, "start_unix_s", folder->start_ns);
    error_destroy(error);
    json_put_integer(json, "size_bytes",
                     files.manifest.st_size + files.database.st_size + files.journal.st_size);
    json_close(json, '}');
}

void results_listing_write(const char *data_directory, const char *only, struct buffer *json) {
    struct search search = {data_directory};
    vector_push(&search.folders, (struct folder){memory_copy_string(only ? only : ".")});
    for (size_t i = 0; i < search.folders.count; i++) {
        struct folder folder = search.folders.items[i];
        if (is_result(&search, &folder))
            vector_push(&search.results, folder);
        else if (!only && folder.depth < DEPTH_LIMIT)
            add_subfolders(&search, folder);
    }
    vector_sort(&search.results, compare_newest_first);
    json_open(json, NULL, '{');
    json_open(json, "results", '[');
    size_t listed = 0;
    while (listed < MIN(search.results.count, LISTED_LIMIT) && json->size < QUERY_SIZE_BUDGET)
        put_entry(json, data_directory, &search.results.items[listed++]);
    json_close(json, ']');
    json_put_integer(json, "more", (int64_t)(search.results.count - listed));
    json_close(json, '}');
    VECTOR_FOR_EACH (folder, &search.folders)
        free(folder->name);
    vector_deinit(&search.folders);
    vector_deinit(&search.results);
}
