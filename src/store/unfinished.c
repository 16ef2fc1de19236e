#include "store/unfinished.h"

#include "base/text.h"
#include "store/result_directory.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define SUFFIX ".part"

char *unfinished_path(const char *path) {
    return memory_format("%s.%d" SUFFIX, path, getpid());
}

void unfinished_remove_stale(const char *directory) {
    static const char prefix[] = RESULT_DATABASE_NAME ".";
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!text_starts_with(entry->d_name, prefix))
            continue;
        char *rest = NULL;
        long pid = strtol(entry->d_name + strlen(prefix), &rest, 10);
        if (pid > 0 && pid <= INT32_MAX && strcmp(rest, SUFFIX) == 0 && kill((pid_t)pid, 0) != 0 &&
            errno == ESRCH)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}
