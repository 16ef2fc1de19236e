#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open_regular(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool file_read(const char *path, size_t limit, struct buffer *content) {
    enum {
        STEP = 16384
    };
    CLEANUP(file_close) int descriptor = file_open_regular(path);
    if (descriptor < 0)
        return false;
    for (size_t start = content->size; content->size - start <= limit;) {
        ssize_t got = read(descriptor, buffer_reserve(content, STEP), STEP);
        if (got == 0)
            return true;
        if (got > 0)
            content->size += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    errno = EFBIG;
    return false;
}

bool file_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

long file_read_number(const char *path, long fallback) {
    CLEANUP(buffer_deinit) struct buffer content = {0};
    if (!file_read(path, 4096, &content))
        return fallback;
    char *text = buffer_text(&content), *end;
    long number = strtol(text, &end, 10);
    return end == text ? fallback : number;
}

bool file_make_directories(const char *path, unsigned mode) {
    AUTO_FREE char *parent = memory_copy_string(path);
    for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, mode); /* if this matters, the last one fails too */
        *slash = '/';
    }
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

void file_close(int *descriptor) {
    int saved_errno = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = saved_errno;
}

char *file_cache_folder(void) {
    const char *cache = getenv("XDG_CACHE_HOME");
    if (cache && *cache == '/')
        return memory_format("%s/sonde", cache);
    const char *home = getenv("HOME");
    return home && *home == '/' ? memory_format("%s/.cache/sonde", home) : NULL;
}

const char *file_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
