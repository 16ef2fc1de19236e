#include "compat/job_naming.h"

#include "base/file.h"
#include "base/notice.h"
#include "collect/launcher.h"
#include "store/job_manifest.h"
#include "store/journal_parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* For another rank to rename a result. */
    WAITING_STEPS = 6000,
    WAITING_STEP_US = 10000,
};

static enum seat_state seat_in(const char *path) {
    struct launcher_place place = launcher_peek_place();
    struct result_seat seat = {place.key, place.rank};
    return place.key ? job_manifest_read(path, &seat).state : SEAT_FOREIGN;
}

bool job_naming_is_ours(const char *path) {
    return seat_in(path) == SEAT_FREE;
}

static bool is_occupied(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno != ENOENT;
    const struct dirent *entry = readdir(folder);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        entry = readdir(folder);
    bool has_entry = entry != NULL;
    closedir(folder);
    return has_entry;
}

/* In this order, since the manifest is the first file that another rank may add meanwhile. */
bool job_naming_is_available(const char *path) {
    return !is_occupied(path) || job_naming_is_ours(path);
}

static void rename_to_number(const char *path, const char *stem, const char *extension) {
    for (unsigned number = 0;; number++) {
        AUTO_FREE char *target = memory_format("%s.%03u.%s", stem, number, extension);
        if (mkdir(target, 0777) != 0) {
            if (errno == EEXIST)
                continue;
            return;
        }
        if (rename(path, target) == 0)
            notice("the earlier %s is now %s", path, target);
        else
            rmdir(target);
        return;
    }
}

static bool is_at(int folder, const char *path) {
    struct stat held, named;
    return fstat(folder, &held) == 0 && stat(path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

/* The rank that renames is chosen by a file in the old result itself, which each holds open. So a
 * late rank cannot take the job's new result for the old one. */
void job_naming_set_aside(const char *path, const char *stem, const char *extension) {
    CLEANUP(file_close) int old = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (old < 0 || faccessat(old, RESULT_MANIFEST_NAME, F_OK, 0) != 0 ||
        seat_in(path) != SEAT_FOREIGN || journal_parts_being_written(path))
        return;
    uint64_t key = launcher_peek_place().key;
    if (!key) {
        rename_to_number(path, stem, extension);
        return;
    }
    AUTO_FREE char *name = memory_format(".set-aside-%016" PRIx64, key);
    CLEANUP(file_close)
    int claim = openat(old, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim >= 0) {
        if (is_at(old, path))
            rename_to_number(path, stem, extension);
        unlinkat(old, name, 0);
        return;
    }
    for (int step = 0; step < WAITING_STEPS && faccessat(old, name, F_OK, 0) == 0; step++)
        usleep(WAITING_STEP_US);
}
