#include "runtime/io/record.h"

#include "runtime/io/streams.h"
#include "runtime/link.h"
#include "runtime/start.h"

#include <string.h>

enum {
    DEFERRED_LIMIT = 16
};

/* A signal handler cannot append to the stream while the code that it interrupted does. Its calls
 * wait here, summed where they are alike, and that code sends them, without a stack. */
static THREAD_LOCAL struct {
    volatile bool is_sending;
    _Atomic uint32_t count;
    struct deferred_call {
        union io_call call;
        int descriptor;
        uint32_t repeats; /* 0 in a free entry */
    } calls[DEFERRED_LIMIT];
} deferred;

static void set_sending(bool is_sending) {
    atomic_signal_fence(memory_order_seq_cst);
    deferred.is_sending = is_sending;
    atomic_signal_fence(memory_order_seq_cst);
}

bool record_name(uint32_t number, enum io_file_kind kind, const char *name) {
    if (deferred.is_sending)
        return false;
    set_sending(true);
    bool is_sent = true;
    for (size_t done = 0, length = strlen(name); done < length; done += IO_NAME_PIECE_SIZE) {
        uint64_t piece[2] = {0};
        system_copy(piece, name + done,
                    length - done < sizeof piece ? length - done : sizeof piece);
        is_sent &= sonde_runtime_event(STREAM_IO_NAME, SITE_NONE, piece[0], piece[1]);
    }
    is_sent &= sonde_runtime_event(STREAM_IO_FILE, SITE_NONE, number, kind);
    set_sending(false);
    return is_sent;
}

/* Without a caller, it has no stack. */
static void send_call(union io_call call, const void *caller) {
    set_sending(true);
    unsigned site = caller ? sonde_runtime_weighty_site(caller) : SITE_NONE;
    sonde_runtime_event(STREAM_IO_CALL, site, call.operands[0], call.operands[1]);
    set_sending(false);
}

/* A call is taken only if no handler has added one since it was copied. */
__attribute__((noinline)) static void send_deferred(void) {
    for (uint32_t count; (count = deferred.count);) {
        struct deferred_call last = deferred.calls[count - 1];
        if (!atomic_compare_exchange_strong(&deferred.count, &count, count - 1))
            continue;
        deferred.calls[count - 1].repeats = 0;
        if (last.call.number == IO_NUMBER_UNKNOWN)
            last.call.number = record_begin(last.descriptor).number;
        for (; last.repeats; last.repeats--) {
            send_call(last.call, NULL);
            last.call.bytes = last.call.stamps = 0;
        }
    }
}

static void defer(union io_call call, int descriptor) {
    uint32_t count = deferred.count;
    for (struct deferred_call *like = deferred.calls; like < deferred.calls + count; like++) {
        if (like->repeats && like->descriptor == descriptor && like->call.number == call.number &&
            like->call.traits == call.traits) {
            like->call.bytes += call.bytes;
            like->call.stamps += call.stamps;
            like->repeats++;
            return;
        }
    }
    while (count < DEFERRED_LIMIT &&
           !atomic_compare_exchange_weak(&deferred.count, &count, count + 1))
        continue;
    if (count < DEFERRED_LIMIT)
        deferred.calls[count] = (struct deferred_call){call, descriptor, 1};
}

struct call record_begin(int descriptor) {
    uint64_t stamp = sonde_runtime_stamp();
    uint32_t number = files_number(descriptor, &stamp);
    return (struct call){descriptor, number, stamp};
}

static void finish(struct call call, uint64_t end_stamp, unsigned traits, long bytes,
                   const void *caller) {
    union io_call event = {.bytes = bytes > 0 ? (uint64_t)bytes : 0,
                           .number = call.number,
                           .stamps = end_stamp > call.begin_stamp && !(traits & IO_CONTINUES)
                                         ? end_stamp - call.begin_stamp
                                         : 0,
                           .traits = traits};
    if (deferred.is_sending) {
        defer(event, call.descriptor);
        return;
    }
    send_call(event, caller);
    if (deferred.count)
        send_deferred();
}

void record_end(struct call call, unsigned traits, long bytes, const void *caller) {
    finish(call, sonde_runtime_stamp(), traits, bytes, caller);
}

void record_opening(uint64_t begin_stamp, int descriptor, const void *caller) {
    uint64_t end_stamp = sonde_runtime_stamp();
    files_forget(descriptor);
    struct call call = record_begin(descriptor);
    call.begin_stamp = begin_stamp;
    finish(call, end_stamp, 0, 0, caller);
}

static void restart_after_fork(void) {
    deferred.count = 0;
    files_start();
}

void sonde_io_start(void) {
    files_start();
    pthread_atfork(NULL, NULL, restart_after_fork);
    sonde_runtime_event(STREAM_IO_START, SITE_NONE, streams_intercept(), 0);
}
