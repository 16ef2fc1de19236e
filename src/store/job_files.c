/* Ranks meet in pairs, in a binary tree over their numbers. The first at a node leaves a file and
 * is done; the second goes up. So a rank touches two files on average, whatever the job's size. */
#include "store/job_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "store/journal_parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_INTERVAL_US 50000
#define REMOVAL_ROUNDS 8

void job_files_create(const char *directory) {
    AUTO_FREE char *folder = memory_format("%s/" JOB_FOLDER_NAME, directory);
    mkdir(folder, 0777);
}

void job_files_remove(const char *directory) {
    AUTO_FREE char *folder = memory_format("%s/" JOB_FOLDER_NAME, directory);
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    /* A late rank may add a file meanwhile. */
    for (int round = 0; round < REMOVAL_ROUNDS && rmdir(folder) != 0; round++) {
        rewinddir(listing);
        for (const struct dirent *entry; (entry = readdir(listing));)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}

/* Returns 0 or an errno. */
static int create_file(const char *directory, const char *name) {
    AUTO_FREE char *path = memory_format("%s/" JOB_FOLDER_NAME "/%s", directory, name);
    CLEANUP(file_close) int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file < 0 ? errno : 0;
}

bool job_files_claim(const char *directory, const char *name) {
    return create_file(directory, name) == 0;
}

bool job_files_has(const char *directory, const char *name) {
    AUTO_FREE char *path = memory_format("%s/" JOB_FOLDER_NAME "/%s", directory, name);
    return access(path, F_OK) == 0;
}

/* The other half of a node: `width` ranks from `first` on. */
struct half {
    uint32_t first, width;
};

static bool has_journal(const char *directory, struct half half) {
    AUTO_FREE char *path = journal_part_path(directory, half.first);
    if (access(path, F_OK) == 0)
        return true;
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, directory);
    VECTOR_FOR_EACH (part, &parts.list)
        if (part->number >= half.first && part->number - half.first < half.width)
            return true;
    return false;
}

static bool stays_absent(const char *directory, struct half half, uint64_t patience_ns) {
    for (; !has_journal(directory, half); usleep(POLL_INTERVAL_US))
        if (clock_now_ns() >= patience_ns)
            return true;
    return false;
}

/* With a `patience_ns` of 0, no rank counts as absent. */
static bool climb(const struct job_member *member, const char *event, uint64_t patience_ns) {
    uint32_t size = member->size ? member->size : INT32_MAX;
    for (uint32_t width = 1; width < size; width *= 2) {
        struct half other = {(member->rank ^ width) & ~(width - 1), width};
        if (other.first >= size)
            continue;
        /* Asked first: a half that begins and ends meanwhile must not find the file and pass. */
        bool is_alone = patience_ns && stays_absent(member->directory, other, patience_ns);
        AUTO_FREE char *node = memory_format("%s-%" PRIu32, event, other.first | width);
        if (create_file(member->directory, node) != EEXIST && !is_alone)
            return false;
    }
    return true;
}

bool job_files_arrive(const struct job_member *member, const char *event) {
    return climb(member, event, 0);
}

bool job_files_end(const struct job_member *member, uint64_t patience_ns) {
    return climb(member, "ended", patience_ns);
}
