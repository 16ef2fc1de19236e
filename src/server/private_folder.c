#include "server/private_folder.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ELSEWHERE "set XDG_STATE_HOME to a folder of your own"

static char *choose_path(void) {
    const char *state = getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        return memory_format("%s/sonde", state);
    const char *home = getenv("HOME");
    if (!home || *home != '/') {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : NULL;
    }
    return home ? memory_format("%s/.local/state/sonde", home) : NULL;
}

struct error *private_folder_find(char **path) {
    *path = choose_path();
    if (!*path)
        return error_failure("there is no home folder to keep the certificate in; " ELSEWHERE);
    struct stat status;
    if (!file_make_directories(*path, S_IRWXU) || stat(*path, &status) != 0)
        return error_failure("cannot create '%s' (%s); " ELSEWHERE, *path, strerror(errno));
    if (status.st_uid != geteuid())
        return error_failure("'%s' is another user's, and cannot hold your secrets; " ELSEWHERE,
                             *path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return error_failure("'%s' holds the server's key, and is open to other users; delete it, "
                             "or close it with `chmod 700`",
                             *path);
    return NULL;
}

struct error *private_folder_write(const char *path, const char *text) {
    AUTO_FREE char *temporary = memory_format("%s.XXXXXX", path);
    CLEANUP(file_close) int file = mkostemp(temporary, O_CLOEXEC);
    if (file >= 0 && file_write_all(file, text, strlen(text)) && fsync(file) == 0 &&
        rename(temporary, path) == 0)
        return NULL;
    struct error *error = error_failure("cannot write '%s' (%s); make room there, or " ELSEWHERE,
                                        path, strerror(errno));
    if (file >= 0)
        unlink(temporary);
    return error;
}
