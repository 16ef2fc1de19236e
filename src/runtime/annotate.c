/* The hooks of sonde.h. Each appends an event to the calling thread's stream. */
#include "runtime/annotate.h"

#include "runtime/pause.h"
#include "runtime/stream.h"
#define SONDE_DISABLE /* only its table is needed */
#include "sonde.h"

#include <string.h>

STREAM_INLINE unsigned slot_of(const char *name) {
    return (unsigned)((uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >> 56);
}

/* Returns the name's slot, with room left for the event; or -1. */
__attribute__((noinline)) static int send_name(struct stream *stream, const char *name,
                                               bool is_lasting) {
    size_t length = strnlen(name, STREAM_NAME_LIMIT + 1), words = 1 + (length + 7) / 8;
    if (!stream_has_room(stream, words + 3))
        return -1;
    unsigned slot = slot_of(name);
    struct remembered_name *remembered = &stream->names[slot];
    bool fits = length < sizeof remembered->text;
    if (fits || is_lasting) {
        remembered->address = name;
        system_copy(remembered->text, name, fits ? length : 0);
        remembered->text[fits ? length : 0] = 0;
    } else {
        slot = STREAM_SPARE_SLOT;
    }
    uint32_t used = stream->used;
    stream->block->words[used] = stream_word(STREAM_NAME, slot, length);
    system_copy(&stream->block->words[used + 1], name, length);
    stream_publish(stream, used + (uint32_t)words);
    return (int)slot;
}

STREAM_INLINE void append_named(struct stream *stream, enum stream_kind kind, const char *name,
                                bool is_lasting, uint64_t first, uint64_t second) {
    if (!stream_has_room(stream, 1 + stream_operand_count(kind)))
        return;
    int slot = name ? (int)slot_of(name) : STREAM_NULL_SLOT;
    if (name && (stream->names[slot].address != name ||
                 (!is_lasting && strcmp(stream->names[slot].text, name) != 0)))
        slot = send_name(stream, name, is_lasting);
    if (slot >= 0)
        stream_append(stream, kind, (unsigned)slot, stream_stamp(stream), first, second);
}

STREAM_INLINE void annotate(enum stream_kind kind, const char *name, bool is_lasting,
                            uint64_t first, uint64_t second) {
    struct stream *stream = &this_stream;
    if (!stream_enter(stream))
        return;
    append_named(stream, kind, name, is_lasting, first, second);
    stream_leave(stream);
}

static void hook_pause(void) {
    pause_note(true, false);
    annotate(STREAM_PAUSE, NULL, false, 0, 0);
}

/* If the samplers were stopped, only the collector can start them. SIGURG does no harm should its
 * pid have passed to another process. */
static void hook_resume(void) {
    pause_note(false, false);
    annotate(STREAM_RESUME, NULL, false, 0, 0);
    struct channel *channel = link_to_collector.channel;
    if (channel && channel->wants_waking && atomic_exchange(&channel->wants_waking, false))
        system_call(SYS_kill, channel->collector_pid, SIGURG);
}

static void hook_task_begin(const char *name) {
    annotate(STREAM_BEGIN, name, false, 0, 0);
}

static void hook_task_end(void) {
    annotate(STREAM_END, NULL, false, 0, 0);
}

void sonde_runtime_annotate(enum stream_kind kind, const char *name, bool is_lasting,
                            uint64_t first, uint64_t second) {
    if (kind == STREAM_PAUSE || kind == STREAM_DETACH)
        pause_note(true, kind == STREAM_DETACH);
    if (kind == STREAM_RESUME)
        hook_resume();
    else
        annotate(kind, name, is_lasting, first, second);
}

static void hook_frame_begin(void) {
    annotate(STREAM_FRAME_BEGIN, NULL, false, 0, 0);
}

static void hook_frame_end(void) {
    annotate(STREAM_FRAME_END, NULL, false, 0, 0);
}

static void hook_mark(const char *name) {
    annotate(STREAM_MARK, name, false, 0, 0);
}

static void hook_thread_name(const char *name) {
    annotate(STREAM_THREAD_NAME, name, false, 0, 0);
}

/* Without perf, nothing else says when a process ends. */
__attribute__((destructor)) static void note_exit(void) {
    if (this_stream.block)
        annotate(STREAM_EXIT, NULL, false, 0, 0);
}

const struct sonde_hooks sonde_runtime_hooks = {
    sizeof(struct sonde_hooks), hook_pause,     hook_resume, hook_task_begin,  hook_task_end,
    hook_frame_begin,           hook_frame_end, hook_mark,   hook_thread_name,
};
