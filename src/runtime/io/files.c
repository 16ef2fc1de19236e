/* A descriptor is named when it is first used, by asking the kernel. So it does not matter how it
 * was made. Wrappers tell when one is closed; against the closes that they miss, a descriptor's
 * inode is checked again after some time. */
#include "runtime/io/files.h"

#include "arch/system.h"
#include "runtime/io/record.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SLOT_COUNT = 1 << 14,
    GENERATIONS = 32,         /* so that a call that is under way keeps its file's number */
    RECHECK_STAMPS = 1 << 20, /* at most a millisecond */
    USUAL_NAME_SIZE = 256,
};

struct slot {
    _Atomic uint64_t known; /* the descriptor times 2^32 plus its number, or 0 */
    _Atomic uint64_t identity, checked_stamp;
    _Atomic uint32_t generation;
};

static struct slot slots[SLOT_COUNT];
static _Atomic uint32_t slots_used;
static long owner_pid;

void files_start(void) {
    owner_pid = system_call(SYS_getpid);
    files_forget_range(0, UINT32_MAX);
}

void files_forget_range(unsigned first, unsigned last) {
    if (first == last) {
        atomic_store_explicit(&slots[first % SLOT_COUNT].known, 0, memory_order_release);
        return;
    }
    for (uint32_t i = 0; i < slots_used; i++) {
        uint64_t known = slots[i].known;
        if (known && known >> 32 >= first && known >> 32 <= last)
            slots[i].known = 0;
    }
}

struct status {
    bool is_open, is_deleted;
    uint32_t mode, major;
    uint64_t identity;
};

/* Unlike fstat, this never makes a network file system write back or ask its server. */
__attribute__((noinline)) static struct status read_status(int descriptor) {
    struct statx status = {0};
    long failure = system_call(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                               STATX_TYPE | STATX_INO | STATX_NLINK, &status);
    uint64_t device = (uint64_t)status.stx_dev_major << 52 | (uint64_t)status.stx_dev_minor << 32;
    return (struct status){failure != -EBADF, !status.stx_nlink, status.stx_mode,
                           status.stx_rdev_major, status.stx_ino ^ device};
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static enum io_file_kind kind_of(const struct status *status, const char *name) {
    enum {
        CONSOLE_MAJOR = 4,
        TTY_MAJOR = 5,
        PSEUDO_TERMINAL_MAJOR = 136,
    };
    if (S_ISFIFO(status->mode) || starts_with(name, "pipe:"))
        return IO_FILE_PIPE;
    if (S_ISSOCK(status->mode) || starts_with(name, "socket:"))
        return IO_FILE_SOCKET;
    if (S_ISCHR(status->mode))
        return status->major == CONSOLE_MAJOR || status->major == TTY_MAJOR ||
                       status->major == PSEUDO_TERMINAL_MAJOR
                   ? IO_FILE_TERMINAL
                   : IO_FILE_DEVICE;
    return starts_with(name, "anon_inode:") || starts_with(name, "/proc/") ||
                   starts_with(name, "/sys/")
               ? IO_FILE_KERNEL
               : IO_FILE_STORAGE;
}

/* Returns the length, which is `size` less one if the name may have been cut. */
static size_t read_name(int descriptor, char *name, size_t size) {
    char link[40] = "/proc/thread-self/fd/";
    char *end = link + strlen(link) + 1;
    for (int rest = descriptor; rest >= 10; rest /= 10)
        end++;
    for (int rest = descriptor; end[-1] != '/'; rest /= 10)
        *--end = (char)('0' + rest % 10);
    long length = system_call(SYS_readlinkat, AT_FDCWD, link, name, size - 1);
    length = length < 0 ? 0 : length;
    name[length] = 0;
    return (size_t)length;
}

static bool send_name(int descriptor, uint32_t number, const struct status *status, char *name,
                      size_t length) {
    static const char deleted[] = " (deleted)";
    static const char *const streams[] = {"[standard input]", "[standard output]",
                                          "[standard error]"};
    size_t suffix = sizeof deleted - 1;
    if (status->is_deleted && length > suffix && strcmp(name + length - suffix, deleted) == 0)
        name[length - suffix] = 0;
    enum io_file_kind kind = kind_of(status, name);
    /* The number in "pipe:[1234]" tells a user nothing, and differs in each run. */
    bool is_nameless = *name != '/' && kind != IO_FILE_KERNEL;
    return record_name(number, kind,
                       !is_nameless      ? name
                       : descriptor <= 2 ? streams[descriptor]
                                         : "");
}

/* Apart, as a signal handler or a fiber may have little stack. */
__attribute__((noinline)) static bool send_long_name(int descriptor, uint32_t number,
                                                     const struct status *status) {
    char name[IO_NAME_LIMIT];
    return send_name(descriptor, number, status, name, read_name(descriptor, name, sizeof name));
}

__attribute__((noinline)) static uint32_t name_descriptor(int descriptor,
                                                          const struct status *status) {
    uint32_t index = (uint32_t)descriptor % SLOT_COUNT;
    struct slot *slot = &slots[index];
    uint32_t number = IO_NUMBER_FIRST + index * GENERATIONS + slot->generation++ % GENERATIONS;
    char name[USUAL_NAME_SIZE];
    size_t length = read_name(descriptor, name, sizeof name);
    if (!(length < sizeof name - 1 ? send_name(descriptor, number, status, name, length)
                                   : send_long_name(descriptor, number, status)))
        return IO_NUMBER_UNKNOWN;
    /* A child of vfork shares this table, but not the descriptors. */
    if (system_call(SYS_getpid) != owner_pid)
        return number;
    for (uint32_t used = slots_used;
         used <= index && !atomic_compare_exchange_weak(&slots_used, &used, index + 1);)
        continue;
    slot->identity = status->identity;
    slot->known = (uint64_t)descriptor << 32 | number;
    return number;
}

uint32_t files_number(int descriptor, uint64_t *stamp) {
    if (descriptor < 0)
        return IO_NUMBER_NOT_OPEN;
    struct slot *slot = &slots[descriptor % SLOT_COUNT];
    uint64_t known = slot->known;
    bool is_known = known && known >> 32 == (uint64_t)descriptor;
    if (LIKELY(is_known && (int64_t)(*stamp - slot->checked_stamp) < RECHECK_STAMPS))
        return (uint32_t)known;
    struct status status = read_status(descriptor);
    if (!status.is_open)
        return is_known ? (uint32_t)known : IO_NUMBER_NOT_OPEN;
    uint32_t number = is_known && status.identity == slot->identity
                          ? (uint32_t)known
                          : name_descriptor(descriptor, &status);
    slot->checked_stamp = *stamp = sonde_runtime_stamp();
    return number;
}
