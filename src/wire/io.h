/* The events of the I/O wrappers. The program only appends them; the collector sums them.
 *
 * STREAM_IO_CALL is stamped when a call has returned, and its operands are a union io_call.
 * A file has a number, which holds in its process until it is named again. STREAM_IO_NAME carry
 * its name, sixteen bytes each, and STREAM_IO_FILE ends that: its operands are the number and an
 * enum io_file_kind. STREAM_IO_START says that a process has the wrappers, and in its
 * operand whether they see stdio. */
#pragma once

#include <stdint.h>

#define IO_NAME_PIECE_SIZE 16
#define IO_NAME_LIMIT 4096

enum io_file_kind {
    IO_FILE_STORAGE,
    IO_FILE_PIPE,
    IO_FILE_SOCKET,
    IO_FILE_TERMINAL,
    IO_FILE_DEVICE,
    IO_FILE_KERNEL,
    IO_FILE_KIND_COUNT,
};

/* Numbers that need no name. */
enum {
    IO_NUMBER_UNKNOWN,
    IO_NUMBER_NOT_OPEN, /* a failed open, or a descriptor that is none */
    IO_NUMBER_FIRST,
};

enum io_traits {
    IO_READS = 1 << 0,
    IO_WRITES = 1 << 1,
    IO_BYPASSES_TOTALS = 1 << 2, /* the kernel leaves its bytes out of /proc/PID/io */
    IO_CONTINUES = 1 << 3,       /* the other end of a copy, and no call of its own */
};

union io_call {
    struct {
        uint64_t bytes : 44, number : 20;
        uint64_t stamps : 56, traits : 8;
    };
    uint64_t operands[2];
};
