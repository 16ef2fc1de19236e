#include "binary/source_path.h"

#include <string.h>

static void simplify(char *path) {
    char *start = path + (*path == '/');
    char *out = start;
    size_t depth = 0;
    for (const char *part = start; *part;) {
        size_t length = strcspn(part, "/");
        const char *next = part + length + (part[length] == '/');
        bool is_parent = length == 2 && memcmp(part, "..", 2) == 0;
        if (is_parent && depth) {
            depth--;
            while (out > start && *--out != '/')
                continue;
        } else if (length > 1 || (length == 1 && *part != '.')) {
            depth += !is_parent;
            if (out > start)
                *out++ = '/';
            memmove(out, part, length);
            out += length;
        }
        part = next;
    }
    *out = '\0';
}

char *source_path_join(const char *base, const char *folder, const char *name) {
    if (*name == '/')
        folder = "";
    if (*name == '/' || *folder == '/')
        base = "";
    char *path =
        memory_format("%s%s%s%s%s", base, *base ? "/" : "", folder, *folder ? "/" : "", name);
    /* After a symbolic link, ".." leads elsewhere than it seems to. */
    char *real = *path == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    if (real) {
        free(path);
        return real;
    }
    simplify(path);
    return path;
}
