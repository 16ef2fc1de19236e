/* The calls that move bytes through a descriptor, or wait until they have arrived. */
#include "runtime/io/record.h"

#include <sys/socket.h>
#include <sys/uio.h>

#define WRAP_READ(name, ...) WRAP_IO(IO_READS, result, ssize_t, name, __VA_ARGS__)
#define WRAP_WRITE(name, ...) WRAP_IO(IO_WRITES, result, ssize_t, name, __VA_ARGS__)
#define WRAP_SEND(name, ...)                                                                       \
    WRAP_IO(IO_WRITES | IO_BYPASSES_TOTALS, result, ssize_t, name, __VA_ARGS__)
/* What is only peeked at will be received again. */
#define WRAP_RECEIVE(name, ...)                                                                    \
    WRAP_IO(IO_READS | IO_BYPASSES_TOTALS, flags & MSG_PEEK ? 0 : result, ssize_t, name,           \
            __VA_ARGS__)
#define WRAP_OTHER(name, ...) WRAP_IO(0, 0, int, name, __VA_ARGS__)

WRAP_READ(read, (void *bytes, size_t size), (bytes, size))
WRAP_READ(__read_chk, (void *bytes, size_t size, size_t room), (bytes, size, room))
WRAP_READ(pread, (void *bytes, size_t size, off_t offset), (bytes, size, offset))
WRAP_READ(pread64, (void *bytes, size_t size, off_t offset), (bytes, size, offset))
WRAP_READ(__pread_chk, (void *bytes, size_t size, off_t offset, size_t room),
          (bytes, size, offset, room))
WRAP_READ(__pread64_chk, (void *bytes, size_t size, off_t offset, size_t room),
          (bytes, size, offset, room))
WRAP_READ(readv, (const struct iovec *parts, int count), (parts, count))
WRAP_READ(preadv, (const struct iovec *parts, int count, off_t offset), (parts, count, offset))
WRAP_READ(preadv64, (const struct iovec *parts, int count, off_t offset), (parts, count, offset))
WRAP_READ(preadv2, (const struct iovec *parts, int count, off_t offset, int flags),
          (parts, count, offset, flags))
WRAP_READ(preadv64v2, (const struct iovec *parts, int count, off_t offset, int flags),
          (parts, count, offset, flags))
WRAP_IO(IO_READS, result ? 0 : 8, int, eventfd_read, (void *value), (value))

WRAP_WRITE(write, (const void *bytes, size_t size), (bytes, size))
WRAP_WRITE(pwrite, (const void *bytes, size_t size, off_t offset), (bytes, size, offset))
WRAP_WRITE(pwrite64, (const void *bytes, size_t size, off_t offset), (bytes, size, offset))
WRAP_WRITE(writev, (const struct iovec *parts, int count), (parts, count))
WRAP_WRITE(pwritev, (const struct iovec *parts, int count, off_t offset), (parts, count, offset))
WRAP_WRITE(pwritev64, (const struct iovec *parts, int count, off_t offset), (parts, count, offset))
WRAP_WRITE(pwritev2, (const struct iovec *parts, int count, off_t offset, int flags),
           (parts, count, offset, flags))
WRAP_WRITE(pwritev64v2, (const struct iovec *parts, int count, off_t offset, int flags),
           (parts, count, offset, flags))
WRAP_IO(IO_WRITES, result ? 0 : 8, int, eventfd_write, (uint64_t value), (value))

WRAP_RECEIVE(recv, (void *bytes, size_t size, int flags), (bytes, size, flags))
WRAP_RECEIVE(__recv_chk, (void *bytes, size_t size, size_t room, int flags),
             (bytes, size, room, flags))
WRAP_RECEIVE(recvfrom,
             (void *bytes, size_t size, int flags, struct sockaddr *peer, socklen_t *peer_size),
             (bytes, size, flags, peer, peer_size))
WRAP_RECEIVE(__recvfrom_chk,
             (void *bytes, size_t size, size_t room, int flags, struct sockaddr *peer,
              socklen_t *peer_size),
             (bytes, size, room, flags, peer, peer_size))
WRAP_RECEIVE(recvmsg, (struct msghdr * message, int flags), (message, flags))
WRAP_SEND(send, (const void *bytes, size_t size, int flags), (bytes, size, flags))
WRAP_SEND(sendto,
          (const void *bytes, size_t size, int flags, const struct sockaddr *peer,
           socklen_t peer_size),
          (bytes, size, flags, peer, peer_size))
WRAP_SEND(sendmsg, (const struct msghdr *message, int flags), (message, flags))

static long sum_messages(const struct mmsghdr *messages, int count) {
    long bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += messages[i].msg_len;
    return bytes;
}

WRAP_IO(IO_READS | IO_BYPASSES_TOTALS, flags &MSG_PEEK ? 0 : sum_messages(messages, result), int,
        recvmmsg, (struct mmsghdr * messages, unsigned count, int flags, struct timespec *timeout),
        (messages, count, flags, timeout))
WRAP_IO(IO_WRITES | IO_BYPASSES_TOTALS, sum_messages(messages, result), int, sendmmsg,
        (struct mmsghdr * messages, unsigned count, int flags), (messages, count, flags))

/* A copy is one call, whose time is the destination's. Its bytes count at both ends. */
#define WRAP_COPY(traits, name, parameters, arguments)                                             \
    WRAPPER(ssize_t, name, RECORD_UNPACK parameters) {                                             \
        struct call reading = record_begin(from), writing = record_begin(to);                      \
        ssize_t result = NEXT(name)(RECORD_UNPACK arguments);                                      \
        record_end(writing, IO_WRITES | (traits), result, PROBE_CALLER);                           \
        if (result > 0)                                                                            \
            record_end(reading, IO_READS | IO_CONTINUES | (traits), result, PROBE_CALLER);         \
        return result;                                                                             \
    }

WRAP_COPY(0, sendfile, (int to, int from, off_t *offset, size_t size), (to, from, offset, size))
WRAP_COPY(0, sendfile64, (int to, int from, off_t *offset, size_t size), (to, from, offset, size))
WRAP_COPY(0, copy_file_range,
          (int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned flags),
          (from, from_offset, to, to_offset, size, flags))
WRAP_COPY(IO_BYPASSES_TOTALS, splice,
          (int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned flags),
          (from, from_offset, to, to_offset, size, flags))

#define WRAP_SYNC(name)                                                                            \
    WRAPPER(int, name, int file) {                                                                 \
        struct call call = record_begin(file);                                                     \
        int result = NEXT(name)(file);                                                             \
        record_end(call, 0, 0, PROBE_CALLER);                                                      \
        return result;                                                                             \
    }

WRAP_SYNC(fsync)
WRAP_SYNC(fdatasync)
WRAP_SYNC(syncfs)
WRAP_OTHER(sync_file_range, (off_t offset, off_t size, unsigned flags), (offset, size, flags))
WRAP_OTHER(ftruncate, (off_t size), (size))
WRAP_OTHER(ftruncate64, (off_t size), (size))
WRAP_OTHER(fallocate, (int mode, off_t offset, off_t size), (mode, offset, size))
WRAP_OTHER(fallocate64, (int mode, off_t offset, off_t size), (mode, offset, size))
WRAP_OTHER(posix_fallocate, (off_t offset, off_t size), (offset, size))
WRAP_OTHER(posix_fallocate64, (off_t offset, off_t size), (offset, size))
