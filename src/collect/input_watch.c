#include "collect/input_watch.h"

#include "base/file.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static int count_waiting_bytes(void) {
    int count = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &count) == 0 ? count : 0;
}

/* Neither sign is enough alone: a writer may refill a pipe, and a socket gives no events. */
void input_watch_init(struct input_watch *watch) {
    *watch = (struct input_watch){.offset = -1, .events = -1};
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return;
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode) && !isatty(STDIN_FILENO)) {
        watch->offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
        return;
    }
    watch->waiting_bytes = count_waiting_bytes();
    watch->events = inotify_init1(IN_CLOEXEC);
    if (watch->events >= 0)
        inotify_add_watch(watch->events, "/proc/self/fd/0", IN_ACCESS);
}

void input_watch_deinit(struct input_watch *watch) {
    file_close(&watch->events);
}

bool input_watch_rewind(const struct input_watch *watch) {
    if (watch->offset >= 0)
        return lseek(STDIN_FILENO, watch->offset, SEEK_SET) >= 0;
    return poll(&(struct pollfd){watch->events, POLLIN}, 1, 0) <= 0 &&
           count_waiting_bytes() >= watch->waiting_bytes;
}
