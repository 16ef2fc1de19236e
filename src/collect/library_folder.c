#include "collect/library_folder.h"

#include "base/file.h"
#include "base/installation.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRELOAD_SEPARATORS ": "

/* Whoever can write there chooses the code that the program loads. */
static bool make_own_folder(const char *path) {
    struct stat status;
    return file_make_directories(path, 0700) && lstat(path, &status) == 0 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* NULL if `place` will not do. Many ranks may do this at once. */
static char *link_from(const char *place, const char *target) {
    if (!place || strpbrk(place, PRELOAD_SEPARATORS) || !make_own_folder(place))
        return NULL;
    char *link = memory_format("%s/%016" PRIx64, place, text_hash(target));
    if (symlink(target, link) == 0)
        return link;
    AUTO_FREE char *present = realpath(link, NULL);
    AUTO_FREE char *wanted = realpath(target, NULL);
    if (present && wanted && strcmp(present, wanted) == 0)
        return link;
    free(link);
    return NULL;
}

struct error *library_folder_find(char **folder) {
    AUTO_FREE char *real = installation_path("lib/sonde");
    if (!strpbrk(real, PRELOAD_SEPARATORS)) {
        *folder = memory_copy_string(real);
        return NULL;
    }
    AUTO_FREE char *cache = file_cache_folder();
    AUTO_FREE char *in_cache = cache ? memory_format("%s/links", cache) : NULL;
    AUTO_FREE char *in_tmp = memory_format("/tmp/sonde-links-%u", (unsigned)geteuid());
    *folder = link_from(in_cache, real);
    if (!*folder)
        *folder = link_from(in_tmp, real);
    if (!*folder)
        return error_failure(
            "%s has a space or colon, which LD_PRELOAD cannot hold, and no link to "
            "it can be made; move Sonde, or set XDG_CACHE_HOME to a folder of "
            "your own that has neither",
            real);
    return NULL;
}
