#include "import/perf_data.h"

#include "base/clock.h"
#include "base/text.h"
#include "import/perf_choice.h"
#include "import/perf_modules.h"
#include "import/perf_stacks.h"
#include "import/perf_stream.h"
#include "track/perf_records.h"

#include <inttypes.h>
#include <sys/utsname.h>

/* The kernel is sampled on a thread's behalf for a moment after it has told of its exit. */
#define EXIT_DELAY_NS (100 * NS_PER_MS)
#define KERNEL_MAPPING_PREFIX "[kernel.kallsyms]"
enum {
    DROPPED_BY_FILTER = 1 << 15
};

struct pending_exit {
    struct task_id task;
    uint64_t time_ns;
};

struct replay {
    struct import *import;
    struct perf_header header;
    struct perf_modules modules;
    struct tracker tracker;
    struct perf_stacks stacks;
    VECTOR(struct pending_exit) exits;
    size_t exits_done;
    size_t chosen; /* an event; SIZE_MAX until the first sample, before which a pipe names them */
    uint64_t samples;
    /* A newer perf tells of the same losses in both ways. */
    uint64_t lost_in_rings, lost_by_events;
};

static void replay_deinit(struct replay *replay) {
    vector_deinit(&replay->exits);
    perf_stacks_deinit(&replay->stacks);
    tracker_deinit(&replay->tracker);
    perf_header_deinit(&replay->header);
}

static void apply_exits(struct replay *replay, uint64_t until_ns) {
    for (; replay->exits_done < replay->exits.count; replay->exits_done++) {
        const struct pending_exit *exit = &replay->exits.items[replay->exits_done];
        if (exit->time_ns > until_ns)
            return;
        tracker_exit(&replay->tracker, exit->task, exit->time_ns);
    }
    replay->exits.count = replay->exits_done = 0;
}

static bool can_unwind(const struct perf_header *header) {
    static const char *const names[] = {ABI_MACHINE_NAMES};
    for (size_t i = 0; header->architecture && i < COUNT_OF(names); i++)
        if (strcmp(header->architecture, names[i]) == 0)
            return true;
    return !header->architecture;
}

static struct error *begin_samples(struct replay *replay) {
    struct utsname system = {0};
    uname(&system);
    /* Then /tmp may have the names of generated code. */
    if (replay->header.host && strcmp(replay->header.host, system.nodename) == 0)
        replay->import->recorder.started_unix_ns = 0;

    return perf_choice_make(replay->import, &replay->header, &replay->chosen);
}

static struct error *take_sample(struct replay *replay, const struct perf_record *record) {
    struct import *import = replay->import;
    if (replay->chosen == SIZE_MAX)
        TRY(begin_samples(replay));
    if (!perf_choice_covers(&replay->header, replay->chosen, record->event))
        return NULL;
    const struct perf_event *event = &replay->header.events.items[record->event];
    struct recorded_sample sample;
    if (!perf_layout_read_sample(event, record->bytes, &sample))
        return import_damage(replay->header.file, record->offset,
                             "a sample is too short for its fields");
    uint64_t weight_ns = perf_choice_weigh_ns(import, event, sample.period);
    if (weight_ns > IMPORT_CPU_LIMIT_S * NS_PER_S - import->totals.cpu_ns)
        return import_damage(replay->header.file, record->offset,
                             "a period of %" PRIu64 " takes the total past %" PRIu64 " s",
                             sample.period, IMPORT_CPU_LIMIT_S);
    if (sample.snapshot.abi && !can_unwind(&replay->header))
        sample.snapshot.abi = NULL;
    unsigned mode = perf_record_header(record->bytes).misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!sample.task.pid && !tracker_has_process(&replay->tracker, 0))
        tracker_exec(&replay->tracker, 0,
                     event->sample_type & PERF_SAMPLE_TID ? "[idle]" : "[unknown]", 0);
    const struct thread *thread = tracker_thread(&replay->tracker, sample.task, record->time_ns);
    perf_stacks_build(&replay->stacks, thread->process, &sample, mode);
    replay->samples++;
    import->totals.system_ns += mode == PERF_RECORD_MISC_KERNEL ? weight_ns : 0;
    struct sample row = {.time_ns = recorder_elapsed_ns(&import->recorder, record->time_ns),
                         .thread = thread->id,
                         .cpu = sample.cpu,
                         .count = 1};
    return import_add_sample(import, row, weight_ns, replay->stacks.frames.items,
                             replay->stacks.frames.count);
}

static void take_mapping(struct replay *replay, struct cursor *in, struct perf_event_header header,
                         uint64_t time_ns) {
    struct mapping_report report = perf_records_read_mapping(in, header);
    unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (in->failed || header.misc & PERF_RECORD_MISC_MMAP_DATA)
        return;
    if (mode == PERF_RECORD_MISC_USER && report.begin_address < report.end_address)
        tracker_map(&replay->tracker, &report, time_ns);
    else if (mode == PERF_RECORD_MISC_KERNEL &&
             text_starts_with(report.path, KERNEL_MAPPING_PREFIX))
        journal_write_fact(replay->import->recorder.journal, FACT_KERNEL_TEXT, "%" PRIu64,
                           report.file_offset);
}

static void take_name(struct replay *replay, struct cursor *in, uint16_t misc, uint64_t time_ns) {
    struct task_id task = perf_records_read_task(in);
    const char *name = cursor_string(in);
    bool is_new = task.pid == task.tid && !tracker_has_process(&replay->tracker, task.pid);
    if (is_new || misc & PERF_RECORD_MISC_COMM_EXEC) {
        apply_exits(replay, is_new ? 0 : time_ns);
        tracker_exec(&replay->tracker, task.pid, name, time_ns);
    } else {
        tracker_rename(&replay->tracker, task, name, time_ns);
    }
}

static void take_fork(struct replay *replay, struct cursor *in, uint16_t misc, uint64_t time_ns) {
    struct perf_kinship kinship = perf_records_read_kinship(in);
    /* Perf makes these up for what ran before it, and their names and mappings follow. */
    if (misc & PERF_RECORD_MISC_FORK_EXEC)
        return;
    if (tracker_find_thread(&replay->tracker, kinship.task.tid))
        apply_exits(replay, time_ns);
    tracker_fork(&replay->tracker, kinship.parent, kinship.task, time_ns);
}

static void take_other(struct replay *replay, struct cursor *in, struct perf_event_header header,
                       uint64_t time_ns) {
    if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2) {
        take_mapping(replay, in, header, time_ns);
    } else if (header.type == PERF_RECORD_COMM) {
        take_name(replay, in, header.misc, time_ns);
    } else if (header.type == PERF_RECORD_FORK) {
        take_fork(replay, in, header.misc, time_ns);
    } else if (header.type == PERF_RECORD_EXIT) {
        vector_push(&replay->exits,
                    (struct pending_exit){perf_records_read_kinship(in).task, time_ns});
    } else if (header.type == PERF_RECORD_LOST) {
        cursor_bytes(in, 8);
        replay->lost_in_rings += cursor_unsigned(in, 8);
    } else if (header.type == PERF_RECORD_LOST_SAMPLES && !(header.misc & DROPPED_BY_FILTER)) {
        replay->lost_by_events += cursor_unsigned(in, 8);
    } else if (header.type == PERF_RECORD_THROTTLE) {
        recorder_note(&replay->import->recorder, "The kernel throttled sampling, so some time is "
                                                 "missing; record at a lower frequency.");
    }
}

static struct error *take_record(void *context, const struct perf_record *record) {
    struct replay *replay = context;
    struct import *import = replay->import;
    if (!import->recorder.origin_ns)
        import->recorder.origin_ns = record->time_ns;
    import->totals.time_ns =
        MAX(import->totals.time_ns, recorder_elapsed_ns(&import->recorder, record->time_ns));
    if (import->totals.time_ns > IMPORT_CPU_LIMIT_S * NS_PER_S)
        return import_damage(replay->header.file, record->offset,
                             "a record comes more than %" PRIu64 " s after the first",
                             IMPORT_CPU_LIMIT_S);
    if (record->time_ns > EXIT_DELAY_NS)
        apply_exits(replay, record->time_ns - EXIT_DELAY_NS);
    struct perf_event_header header = perf_record_header(record->bytes);
    if (header.type == PERF_RECORD_SAMPLE)
        return take_sample(replay, record);
    struct cursor in = cursor_at(record->bytes, sizeof header);
    take_other(replay, &in, header, record->time_ns);
    return in.failed ? import_damage(replay->header.file, record->offset,
                                     "a record is too short for its fields")
                     : NULL;
}

static void describe_stacks(struct replay *replay, const struct perf_event *event) {
    struct recorder *recorder = &replay->import->recorder;
    bool has_copies = event->sample_type & PERF_SAMPLE_STACK_USER;
    if (has_copies && can_unwind(&replay->header))
        journal_write_fact(recorder->journal, FACT_IMPORTED_UNWOUND, "1");
    else if (has_copies)
        recorder_note(recorder,
                      "Sonde cannot unwind the stacks of %s; record with `perf record -g`.",
                      replay->header.architecture);
    else if (event->sample_type & PERF_SAMPLE_CALLCHAIN)
        recorder_note(recorder, "The stacks follow frame pointers, so code without one hides its "
                                "callers; `perf record --call-graph dwarf` needs none.");
    else
        recorder_note(recorder, "The file has no stacks, so callers are unknown; record with `perf "
                                "record --call-graph dwarf`.");
}

static void describe_run(struct replay *replay) {
    const struct perf_header *header = &replay->header;
    struct import *import = replay->import;
    struct journal_writer *journal = import->recorder.journal;
    const struct perf_event *event = &header->events.items[replay->chosen];
    const char *const facts[][2] = {
        {FACT_HOST, header->host},
        {FACT_KERNEL, header->kernel},
        {FACT_CPU_MODEL, header->cpu_model},
        {FACT_COMMAND, header->command},
        {FACT_SAMPLER, "perf"},
        {FACT_IMPORTED_EVENT, event->name},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i][1])
            journal_write_fact(journal, facts[i][0], "%s", facts[i][1]);
    if (header->cpu_count && header->cpu_count < CPU_UNKNOWN)
        journal_write_fact(journal, FACT_CPU_COUNT, "%" PRIu32, header->cpu_count);
    journal_write_fact(journal, FACT_INTERVAL_NS, "%" PRIu64,
                       import->totals.cpu_ns / replay->samples);
    import->totals.lost_samples = MAX(replay->lost_in_rings, replay->lost_by_events);
    perf_choice_explain(import, header, replay->chosen);
    describe_stacks(replay, event);
}

static struct error *read_perf_data(struct import *import) {
    CLEANUP(replay_deinit) struct replay replay = {import, {import->files}, .chosen = SIZE_MAX};
    tracker_init(&replay.tracker, &import->recorder);
    struct module_table *table = replay.stacks.modules = &replay.tracker.modules;
    replay.modules = (struct perf_modules){import, &replay.header, table};
    table->resolve_recorded = perf_modules_resolve;
    table->context = &replay.modules;
    import->recorder.started_unix_ns = UINT64_MAX;

    TRY(perf_header_read(&replay.header));
    TRY(perf_stream_read(&replay.header, take_record, &replay));
    const char *path = import->files->path;
    if (!replay.samples)
        return error_failure(
            "%s has no samples%s%s up to its end at offset %zu; record for longer, "
            "or another event",
            path, replay.chosen == SIZE_MAX ? "" : " of ",
            replay.chosen == SIZE_MAX ? "" : replay.header.events.items[replay.chosen].name,
            replay.header.records_end);
    if (import->options->program && !replay.modules.used_program)
        return error_failure("%s is not among the files that %s recorded, by build id or else by "
                             "name; name the very file that ran, or leave out --program",
                             import->options->program, path);
    apply_exits(&replay, UINT64_MAX);
    tracker_conclude(&replay.tracker);
    describe_run(&replay);
    return NULL;
}

const struct import_format perf_data_format = {
    .name = "perf.data",
    .suffix = "pf",
    .analysis = "hotspots",
    .recognizes = perf_header_recognizes,
    .read = read_perf_data,
};
