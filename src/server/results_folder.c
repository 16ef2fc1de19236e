#include "server/results_folder.h"

#include "base/clock.h"
#include "base/file.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

static struct error *check_name(const char *data_directory, const char *name) {
    if (strcmp(name, ".") == 0)
        return NULL;
    if (strlen(name) >= PATH_MAX)
        return error_usage("the result's name is longer than any path");
    for (const char *part = name;;) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length)
            return error_usage("'%s' is not a path below the data directory; name a listed result",
                               name);
        AUTO_FREE char *path =
            memory_format("%s/%.*s", data_directory, (int)(part + length - name), name);
        struct stat status;
        if (lstat(path, &status) != 0)
            return error_failure("there is no result %s in the data directory (%s)", name,
                                 strerror(errno));
        if (!S_ISDIR(status.st_mode))
            return error_failure("%s is not a directory, and the server follows no symbolic link",
                                 name);
        if (!part[length])
            return NULL;
        part += length + 1;
    }
}

static struct error *inspect(const char *directory, const char *name, struct stat *status) {
    AUTO_FREE char *path = memory_format("%s/%s", directory, name);
    if (lstat(path, status) != 0)
        *status = (struct stat){0};
    else if (!S_ISREG(status->st_mode))
        return error_failure("%s is not a plain file, and the server follows no symbolic link",
                             path);
    return NULL;
}

/* A job has a journal for each part. Together they count as one file, which changes with any. */
static struct error *inspect_journals(const char *directory, struct stat *all) {
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, directory);
    VECTOR_FOR_EACH (listed, &parts.list) {
        AUTO_FREE char *path = journal_part_path(directory, listed->number);
        struct stat part;
        TRY(inspect(directory, file_base_name(path), &part));
        if (!all->st_mode) {
            *all = part;
            continue;
        }
        all->st_size += part.st_size;
        if (clock_timespec_ns(part.st_ctim) > clock_timespec_ns(all->st_ctim))
            all->st_ctim = part.st_ctim;
    }
    return NULL;
}

struct error *results_folder_find(const char *data_directory, const char *name, char **path,
                                  struct result_files *files) {
    *files = (struct result_files){0};
    TRY(check_name(data_directory, name));
    *path = strcmp(name, ".") == 0 ? memory_copy_string(data_directory)
                                   : memory_format("%s/%s", data_directory, name);
    TRY(inspect(*path, RESULT_MANIFEST_NAME, &files->manifest));
    TRY(inspect(*path, RESULT_DATABASE_NAME, &files->database));
    TRY(files->database.st_mode ? inspect(*path, RESULT_JOURNAL_NAME, &files->journal)
                                : inspect_journals(*path, &files->journal));
    if (!files->manifest.st_mode)
        return error_failure("%s is not a Sonde result; name a listed one", name);
    AUTO_FREE char *checked = NULL;
    return result_directory_find(*path, &checked);
}

static bool same_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino &&
           one->st_size == other->st_size &&
           clock_timespec_ns(one->st_ctim) == clock_timespec_ns(other->st_ctim);
}

bool results_folder_is_unchanged(const struct result_files *before,
                                 const struct result_files *now) {
    return same_file(&before->database, &now->database) &&
           (now->database.st_mode || same_file(&before->journal, &now->journal));
}
