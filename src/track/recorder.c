#include "track/recorder.h"

#include "base/clock.h"
#include "base/notice.h"
#include "wire/time_namespace.h"

enum {
    NOTE_LIMIT = 16
};

struct error *recorder_init(struct recorder *recorder, const char *directory, uint32_t part) {
    *recorder = (struct recorder){.namespace_offset_ns = time_namespace_offset_ns(),
                                  .origin_ns = UINT64_MAX};
    return journal_writer_create_part(directory, part, &recorder->journal);
}

void recorder_deinit(struct recorder *recorder) {
    journal_writer_destroy(recorder->journal);
    interner_deinit(&recorder->notes);
}

uint64_t recorder_now_ns(const struct recorder *recorder) {
    return clock_now_ns() - (uint64_t)recorder->namespace_offset_ns;
}

void recorder_note(struct recorder *recorder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    if (recorder->notes.strings.count < NOTE_LIMIT && !interner_find(&recorder->notes, text)) {
        interner_add(&recorder->notes, text);
        journal_write_note(recorder->journal, text);
    }
}

void recorder_flush(struct recorder *recorder, const struct journal_totals *totals) {
    recorder->flushed = *totals;
    struct error *error = journal_flush(recorder->journal, totals);
    if (error && !recorder->write_failed) {
        recorder->write_failed = true;
        notice("%s (the program goes on)", error->message);
        recorder_note(recorder, "Samples are missing: %s.", error->message);
    }
    error_destroy(error);
}

void recorder_make_room(struct recorder *recorder, uint64_t time_ns) {
    struct journal_totals totals = recorder->flushed;
    totals.time_ns = MAX(totals.time_ns, recorder_elapsed_ns(recorder, time_ns));
    totals.paused_ns = recorder_paused_ns(recorder, totals.time_ns);
    recorder_flush(recorder, &totals);
}

uint64_t recorder_paused_ns(const struct recorder *recorder, uint64_t elapsed_ns) {
    bool goes_on = recorder->paused && elapsed_ns > recorder->paused_at_ns;
    return recorder->earlier_paused_ns + (goes_on ? elapsed_ns - recorder->paused_at_ns : 0);
}

void recorder_set_paused(struct recorder *recorder, bool paused, uint64_t time_ns) {
    if (paused == recorder->paused)
        return;
    if (recorder->on_pause)
        recorder->on_pause(recorder->listener, paused, time_ns);
    uint64_t elapsed_ns = recorder_elapsed_ns(recorder, time_ns);
    recorder->earlier_paused_ns = recorder_paused_ns(recorder, elapsed_ns);
    recorder->paused = paused;
    if (paused) {
        recorder->pause_count++;
        recorder->paused_at_ns = elapsed_ns;
    }
}

uint32_t recorder_add_object(struct recorder *recorder, struct journal_object object) {
    object.id = ++recorder->object_count;
    journal_write_object(recorder->journal, &object);
    return object.id;
}

void recorder_add_span(struct recorder *recorder, enum series series, struct sample row,
                       uint64_t duration_ns) {
    row.time_ns = recorder_elapsed_ns(recorder, row.time_ns);
    do {
        row.weight_ns = (uint32_t)MIN(duration_ns, SPAN_LIMIT_NS);
        journal_write_row(recorder->journal, series, &row);
        row.time_ns += row.weight_ns;
        duration_ns -= row.weight_ns;
        if (series == SERIES_WAITS || series == SERIES_REGIONS)
            row.count = 0;
    } while (duration_ns);
}

void recorder_add_calls(struct recorder *recorder, enum series series, struct sample row,
                        uint64_t count, uint64_t duration_ns, uint64_t bytes) {
    do {
        row.count = (uint32_t)MIN(count, UINT32_MAX);
        row.weight_ns = (uint32_t)MIN(duration_ns, SPAN_LIMIT_NS);
        row.value = (uint32_t)bytes;
        row.value_high = (uint32_t)(bytes >> 32);
        journal_write_row(recorder->journal, series, &row);
        count -= row.count;
        duration_ns -= row.weight_ns;
        bytes = 0;
    } while (count || duration_ns);
}
