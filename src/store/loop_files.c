#include "store/loop_files.h"

#include "base/file.h"
#include "base/text.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SURVEY_FOLDER "survey"
#define NAME_START "loops-"

enum {
    COPY_STEP_BYTES = 1 << 18
};

char *loop_file_path(const char *directory, struct loop_file file) {
    if (file.rank == LOOP_FILE_MACHINE)
        return memory_format("%s/" NAME_START "%" PRIu32 "-machine.db", directory, file.round);
    return memory_format("%s/" NAME_START "%" PRIu32 "-%" PRIu32 ".db", directory, file.round,
                         file.rank);
}

static bool read_name(const char *name, struct loop_file *file) {
    char *rest = NULL;
    if (!text_starts_with(name, NAME_START))
        return false;
    file->round = (uint32_t)strtoul(name + strlen(NAME_START), &rest, 10);
    if (*rest++ != '-')
        return false;
    file->rank = *rest == 'm' ? LOOP_FILE_MACHINE : (uint32_t)strtoul(rest, NULL, 10);
    AUTO_FREE char *path = loop_file_path("", *file);
    return strcmp(path + 1, name) == 0;
}

static int compare_files(const void *left, const void *right) {
    const struct loop_file *first = left, *second = right;
    return first->round != second->round ? COMPARE(first->round, second->round)
                                         : COMPARE(first->rank, second->rank);
}

loop_file_vector loop_files_list(const char *directory) {
    loop_file_vector files = {0};
    DIR *listing = opendir(directory);
    if (!listing)
        return files;
    struct loop_file file;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (read_name(entry->d_name, &file))
            vector_push(&files, file);
    closedir(listing);
    vector_sort(&files, compare_files);
    return files;
}

static char *folder_of(const char *directory) {
    return memory_format("%s/" SURVEY_FOLDER, directory);
}

char *loop_files_find_journals(const char *directory) {
    AUTO_FREE char *folder = folder_of(directory);
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, folder);
    /* With a manifest, it is another result that happens to have this name. */
    bool is_ours = access(folder, F_OK) == 0 && access(manifest, F_OK) != 0;
    return memory_copy_string(is_ours ? folder : directory);
}

static struct error *explain(const char *directory) {
    return error_failure("cannot put the survey into %s: %s; check the room and the permissions",
                         directory, strerror(errno));
}

struct error *loop_files_set_aside(const char *directory) {
    AUTO_FREE char *folder = folder_of(directory);
    AUTO_FREE char *from = journal_part_path(directory, 0);
    AUTO_FREE char *to = journal_part_path(folder, 0);
    AUTO_FREE char *database = memory_format("%s/" RESULT_DATABASE_NAME, directory);
    if (mkdir(folder, 0777) != 0 || rename(from, to) != 0) {
        struct error *error = explain(directory);
        rmdir(folder);
        return error;
    }
    unlink(database);
    return NULL;
}

/* A link would share any later damage with the original. */
static bool copy_file(const char *from, const char *to) {
    CLEANUP(file_close) int source = file_open_regular(from);
    if (source < 0)
        return false;
    CLEANUP(file_close) int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    AUTO_FREE char *bytes = memory_allocate(COPY_STEP_BYTES, 1);
    ssize_t size = -1;
    while (target >= 0 && (size = read(source, bytes, COPY_STEP_BYTES)) > 0)
        if (!file_write_all(target, bytes, (size_t)size))
            return false;
    return size == 0;
}

struct error *loop_files_inherit(const char *earlier, const char *directory) {
    AUTO_FREE char *journals = loop_files_find_journals(earlier);
    AUTO_FREE char *folder = folder_of(directory);
    if (mkdir(folder, 0777) != 0)
        return explain(directory);
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, journals);
    VECTOR_FOR_EACH (part, &parts.list) {
        AUTO_FREE char *from = journal_part_path(journals, part->number);
        AUTO_FREE char *to = journal_part_path(folder, part->number);
        if (!copy_file(from, to))
            return explain(directory);
    }
    CLEANUP(vector_deinit) loop_file_vector files = loop_files_list(earlier);
    VECTOR_FOR_EACH (file, &files) {
        AUTO_FREE char *from = loop_file_path(earlier, *file);
        AUTO_FREE char *to = loop_file_path(directory, *file);
        if (!copy_file(from, to))
            return explain(directory);
    }
    return NULL;
}

void loop_files_discard(const char *directory) {
    AUTO_FREE char *folder = folder_of(directory);
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, folder);
    VECTOR_FOR_EACH (part, &parts.list) {
        AUTO_FREE char *path = journal_part_path(folder, part->number);
        unlink(path);
    }
    rmdir(folder);
    CLEANUP(vector_deinit) loop_file_vector files = loop_files_list(directory);
    VECTOR_FOR_EACH (file, &files) {
        AUTO_FREE char *path = loop_file_path(directory, *file);
        unlink(path);
    }
}
