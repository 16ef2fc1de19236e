/* Input, output and polls. A timeout behind a pointer is not read here: the kernel answers a bad
 * one with EFAULT, and a call that does not sleep is dropped anyway. */
#include "runtime/waits/wait.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* Defines the wrapper of a function whose first parameter is a descriptor, `file`. */
#define WRAP_FILE(kind, type, name, parameters, arguments)                                         \
    WRAP_CALL(type, name, (int file, WAIT_UNPACK parameters), (file, WAIT_UNPACK arguments), kind, \
              file, true)
/* And of one that also has `flags` for a message. */
#define WRAP_MESSAGE(kind, type, name, parameters, arguments)                                      \
    WRAP_CALL(type, name, (int file, WAIT_UNPACK parameters), (file, WAIT_UNPACK arguments), kind, \
              file, !(flags & MSG_DONTWAIT))

WRAP_FILE(WAIT_INPUT, ssize_t, read, (void *bytes, size_t size), (bytes, size))
WRAP_FILE(WAIT_INPUT, ssize_t, __read_chk, (void *bytes, size_t size, size_t room),
          (bytes, size, room))
WRAP_FILE(WAIT_INPUT, ssize_t, pread, (void *bytes, size_t size, off_t offset),
          (bytes, size, offset))
WRAP_FILE(WAIT_INPUT, ssize_t, pread64, (void *bytes, size_t size, off_t offset),
          (bytes, size, offset))
WRAP_FILE(WAIT_INPUT, ssize_t, __pread_chk, (void *bytes, size_t size, off_t offset, size_t room),
          (bytes, size, offset, room))
WRAP_FILE(WAIT_INPUT, ssize_t, __pread64_chk, (void *bytes, size_t size, off_t offset, size_t room),
          (bytes, size, offset, room))
WRAP_FILE(WAIT_INPUT, ssize_t, readv, (const struct iovec *parts, int count), (parts, count))
WRAP_FILE(WAIT_INPUT, ssize_t, preadv, (const struct iovec *parts, int count, off_t offset),
          (parts, count, offset))
WRAP_FILE(WAIT_INPUT, ssize_t, preadv64, (const struct iovec *parts, int count, off_t offset),
          (parts, count, offset))
WRAP_FILE(WAIT_INPUT, ssize_t, preadv2,
          (const struct iovec *parts, int count, off_t offset, int flags),
          (parts, count, offset, flags))
WRAP_FILE(WAIT_INPUT, ssize_t, preadv64v2,
          (const struct iovec *parts, int count, off_t offset, int flags),
          (parts, count, offset, flags))
WRAP_FILE(WAIT_INPUT, int, eventfd_read, (uint64_t * value), (value))
WRAP_FILE(WAIT_INPUT, int, accept, (struct sockaddr * peer, socklen_t *peer_size),
          (peer, peer_size))
WRAP_FILE(WAIT_INPUT, int, accept4, (struct sockaddr * peer, socklen_t *peer_size, int flags),
          (peer, peer_size, flags))
WRAP_MESSAGE(WAIT_INPUT, ssize_t, recv, (void *bytes, size_t size, int flags), (bytes, size, flags))
WRAP_MESSAGE(WAIT_INPUT, ssize_t, __recv_chk, (void *bytes, size_t size, size_t room, int flags),
             (bytes, size, room, flags))
WRAP_MESSAGE(WAIT_INPUT, ssize_t, recvfrom,
             (void *bytes, size_t size, int flags, struct sockaddr *peer, socklen_t *peer_size),
             (bytes, size, flags, peer, peer_size))
WRAP_MESSAGE(WAIT_INPUT, ssize_t, __recvfrom_chk,
             (void *bytes, size_t size, size_t room, int flags, struct sockaddr *peer,
              socklen_t *peer_size),
             (bytes, size, room, flags, peer, peer_size))
WRAP_MESSAGE(WAIT_INPUT, ssize_t, recvmsg, (struct msghdr * message, int flags), (message, flags))
WRAP_MESSAGE(WAIT_INPUT, int, recvmmsg,
             (struct mmsghdr * messages, unsigned count, int flags, struct timespec *timeout),
             (messages, count, flags, timeout))

WRAP_FILE(WAIT_OUTPUT, ssize_t, write, (const void *bytes, size_t size), (bytes, size))
WRAP_FILE(WAIT_OUTPUT, ssize_t, pwrite, (const void *bytes, size_t size, off_t offset),
          (bytes, size, offset))
WRAP_FILE(WAIT_OUTPUT, ssize_t, pwrite64, (const void *bytes, size_t size, off_t offset),
          (bytes, size, offset))
WRAP_FILE(WAIT_OUTPUT, ssize_t, writev, (const struct iovec *parts, int count), (parts, count))
WRAP_FILE(WAIT_OUTPUT, ssize_t, pwritev, (const struct iovec *parts, int count, off_t offset),
          (parts, count, offset))
WRAP_FILE(WAIT_OUTPUT, ssize_t, pwritev64, (const struct iovec *parts, int count, off_t offset),
          (parts, count, offset))
WRAP_FILE(WAIT_OUTPUT, ssize_t, pwritev2,
          (const struct iovec *parts, int count, off_t offset, int flags),
          (parts, count, offset, flags))
WRAP_FILE(WAIT_OUTPUT, ssize_t, pwritev64v2,
          (const struct iovec *parts, int count, off_t offset, int flags),
          (parts, count, offset, flags))
WRAP_FILE(WAIT_OUTPUT, ssize_t, sendfile, (int source, off_t *offset, size_t size),
          (source, offset, size))
WRAP_FILE(WAIT_OUTPUT, ssize_t, sendfile64, (int source, off_t *offset, size_t size),
          (source, offset, size))
WRAP_FILE(WAIT_OUTPUT, int, connect, (const struct sockaddr *peer, socklen_t peer_size),
          (peer, peer_size))
WRAP_MESSAGE(WAIT_OUTPUT, ssize_t, send, (const void *bytes, size_t size, int flags),
             (bytes, size, flags))
WRAP_MESSAGE(WAIT_OUTPUT, ssize_t, sendto,
             (const void *bytes, size_t size, int flags, const struct sockaddr *peer,
              socklen_t peer_size),
             (bytes, size, flags, peer, peer_size))
WRAP_MESSAGE(WAIT_OUTPUT, ssize_t, sendmsg, (const struct msghdr *message, int flags),
             (message, flags))
WRAP_MESSAGE(WAIT_OUTPUT, int, sendmmsg, (struct mmsghdr * messages, unsigned count, int flags),
             (messages, count, flags))
WRAP_CALL(int, fsync, (int file), (file), WAIT_OUTPUT, file, true)
WRAP_CALL(int, fdatasync, (int file), (file), WAIT_OUTPUT, file, true)

WRAP_CALL(int, flock, (int file, int operation), (file, operation), WAIT_INPUT, file,
          !(operation & (LOCK_NB | LOCK_UN)))
WRAP_CALL(int, lockf, (int file, int command, off_t size), (file, command, size), WAIT_INPUT, file,
          command == F_LOCK)
WRAP_CALL(int, lockf64, (int file, int command, off_t size), (file, command, size), WAIT_INPUT,
          file, command == F_LOCK)
WRAP_CALL(int, fcntl, (int file, int command, void *argument), (file, command, argument),
          WAIT_INPUT, file, command == F_SETLKW || command == F_OFD_SETLKW)
WRAP_CALL(int, fcntl64, (int file, int command, void *argument), (file, command, argument),
          WAIT_INPUT, file, command == F_SETLKW || command == F_OFD_SETLKW)

WRAP_CALL(int, poll, (struct pollfd * files, nfds_t count, int timeout_ms),
          (files, count, timeout_ms), WAIT_POLL, 0, timeout_ms)
WRAP_CALL(int, __poll_chk, (struct pollfd * files, nfds_t count, int timeout_ms, size_t room),
          (files, count, timeout_ms, room), WAIT_POLL, 0, timeout_ms)
WRAP_CALL(int, ppoll,
          (struct pollfd * files, nfds_t count, const struct timespec *timeout,
           const sigset_t *mask),
          (files, count, timeout, mask), WAIT_POLL, 0, true)
WRAP_CALL(int, __ppoll_chk,
          (struct pollfd * files, nfds_t count, const struct timespec *timeout,
           const sigset_t *mask, size_t room),
          (files, count, timeout, mask, room), WAIT_POLL, 0, true)
WRAP_CALL(int, select,
          (int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout),
          (count, readable, writable, failed, timeout), WAIT_POLL, 0, true)
WRAP_CALL(int, pselect,
          (int count, fd_set *readable, fd_set *writable, fd_set *failed,
           const struct timespec *timeout, const sigset_t *mask),
          (count, readable, writable, failed, timeout, mask), WAIT_POLL, 0, true)
WRAP_CALL(int, epoll_wait, (int file, struct epoll_event *events, int count, int timeout_ms),
          (file, events, count, timeout_ms), WAIT_POLL, 0, timeout_ms)
WRAP_CALL(int, epoll_pwait,
          (int file, struct epoll_event *events, int count, int timeout_ms, const sigset_t *mask),
          (file, events, count, timeout_ms, mask), WAIT_POLL, 0, timeout_ms)
WRAP_CALL(int, epoll_pwait2,
          (int file, struct epoll_event *events, int count, const struct timespec *timeout,
           const sigset_t *mask),
          (file, events, count, timeout, mask), WAIT_POLL, 0, true)
