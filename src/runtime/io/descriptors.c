/* The calls that open and close descriptors. */
#include "runtime/io/record.h"

#include <dirent.h>
#include <limits.h>
#include <sys/types.h>

/* An `open` without a mode passes on whatever is in that register, which is then ignored. */
#define WRAP_OPEN(name, parameters, arguments)                                                     \
    WRAPPER(int, name, RECORD_UNPACK parameters) {                                                 \
        uint64_t begin_stamp = sonde_runtime_stamp();                                              \
        int file = NEXT(name)(RECORD_UNPACK arguments);                                            \
        record_opening(begin_stamp, file, PROBE_CALLER);                                           \
        return file;                                                                               \
    }

WRAP_OPEN(open, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_OPEN(open64, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_OPEN(openat, (int folder, const char *path, int flags, mode_t mode),
          (folder, path, flags, mode))
WRAP_OPEN(openat64, (int folder, const char *path, int flags, mode_t mode),
          (folder, path, flags, mode))
WRAP_OPEN(__open_2, (const char *path, int flags), (path, flags))
WRAP_OPEN(__open64_2, (const char *path, int flags), (path, flags))
WRAP_OPEN(__openat_2, (int folder, const char *path, int flags), (folder, path, flags))
WRAP_OPEN(__openat64_2, (int folder, const char *path, int flags), (folder, path, flags))
WRAP_OPEN(creat, (const char *path, mode_t mode), (path, mode))
WRAP_OPEN(creat64, (const char *path, mode_t mode), (path, mode))
WRAP_OPEN(mkstemp, (char *pattern), (pattern))
WRAP_OPEN(mkstemp64, (char *pattern), (pattern))
WRAP_OPEN(mkostemp, (char *pattern, int flags), (pattern, flags))
WRAP_OPEN(mkostemp64, (char *pattern, int flags), (pattern, flags))

/* Another thread may get the descriptor before this one is back, or use it until it is gone. So it
 * is forgotten twice. */
WRAPPER(int, close, int file) {
    struct call call = record_begin(file);
    files_forget(file);
    int result = NEXT(close)(file);
    files_forget(file);
    /* Programs close thousands of descriptors, just in case. */
    if (call.number != IO_NUMBER_NOT_OPEN)
        record_end(call, 0, 0, PROBE_CALLER);
    return result;
}

WRAPPER(int, dup2, int from, int to) {
    int result = NEXT(dup2)(from, to);
    files_forget(to);
    return result;
}

WRAPPER(int, dup3, int from, int to, int flags) {
    int result = NEXT(dup3)(from, to, flags);
    files_forget(to);
    return result;
}

WRAPPER(int, close_range, unsigned first, unsigned last, int flags) {
    int result = NEXT(close_range)(first, last, flags);
    files_forget_range(first, last);
    return result;
}

WRAPPER(void, closefrom, int first) {
    NEXT(closefrom)(first);
    files_forget_range(first < 0 ? 0 : (unsigned)first, UINT_MAX);
}

WRAPPER(int, closedir, DIR *folder) {
    if (folder)
        files_forget(dirfd(folder));
    return NEXT(closedir)(folder);
}
