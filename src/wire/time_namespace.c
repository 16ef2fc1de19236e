#include "wire/time_namespace.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Not strtoll, which needs a locale: the runtime starts before the C library does. */
static int64_t next_number(const char **text) {
    while (**text && **text != '-' && (**text < '0' || **text > '9'))
        ++*text;
    bool negative = **text == '-';
    int64_t value = 0;
    for (*text += negative; **text >= '0' && **text <= '9'; ++*text)
        value = value * 10 + (**text - '0');
    return negative ? -value : value;
}

/* The first line is: monotonic SECONDS NANOSECONDS. */
int64_t time_namespace_offset_ns(void) {
    char content[128] = "";
    long descriptor =
        syscall(SYS_openat, AT_FDCWD, "/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    syscall(SYS_read, descriptor, content, sizeof content - 1);
    syscall(SYS_close, descriptor);
    const char *text = content;
    int64_t seconds = next_number(&text);
    return seconds * 1000000000 + next_number(&text);
}
