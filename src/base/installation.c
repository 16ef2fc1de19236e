#include "base/installation.h"

#include "base/text.h"

#include <libgen.h>

char *installation_prefix(void) {
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return NULL;
    /* The server is in lib/sonde, and Sonde itself in bin. */
    char *folder = dirname(program);
    return memory_copy_string(
        dirname(text_ends_with(folder, "/lib/sonde") ? dirname(folder) : folder));
}

char *installation_path(const char *below) {
    AUTO_FREE char *prefix = installation_prefix();
    return memory_format("%s/%s", prefix ? prefix : "..", below);
}
