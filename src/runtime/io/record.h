/* Recording a call. All of this keeps errno, and is safe in a signal handler. Nothing is held
 * during the call itself, so a thread may be cancelled in it or jump out of it. */
#pragma once

#include "runtime/io/files.h"
#include "runtime/probe.h"

struct call {
    int descriptor;
    uint32_t number;
    uint64_t begin_stamp;
};

/* The file is looked up first, since another thread may close it during the call. */
INTERNAL struct call record_begin(int descriptor);
/* `traits` is a set of enum io_traits. A negative `bytes` is a failure, and counts as none. */
INTERNAL void record_end(struct call call, unsigned traits, long bytes, const void *caller);
/* Of a call that has made `descriptor`, or with a negative one has failed to. */
INTERNAL void record_opening(uint64_t begin_stamp, int descriptor, const void *caller);

/* For files.c. False if it cannot be sent now. */
INTERNAL bool record_name(uint32_t number, enum io_file_kind kind, const char *name);

#define RECORD_UNPACK(...) __VA_ARGS__

/* Defines the wrapper of a function whose first parameter is a descriptor, `file`. `bytes` may use
 * the parameters and `result`. */
#define WRAP_IO(traits, bytes, type, name, parameters, arguments)                                  \
    WRAPPER(type, name, int file, RECORD_UNPACK parameters) {                                      \
        struct call call = record_begin(file);                                                     \
        type result = NEXT(name)(file, RECORD_UNPACK arguments);                                   \
        record_end(call, traits, bytes, PROBE_CALLER);                                             \
        return result;                                                                             \
    }
