/* What the journal and result.db have in common. docs/result-format.md describes both. */
#pragma once

#include "base/macros.h"

#define FORMAT_VERSION 1

/* All stored times count nanoseconds from the launch or attach. */

enum module_kind {
    MODULE_MARKERS,   /* module 0: a frame's offset is an enum marker */
    MODULE_FILE,      /* an offset is a file offset */
    MODULE_VDSO,      /* likewise, into the image that the journal carries */
    MODULE_ANONYMOUS, /* generated code: the address is `base` plus the offset */
    MODULE_KERNEL,    /* likewise */
};

/* The path of a MODULE_ANONYMOUS that stands for functions of which only the names are known. */
#define MODULE_IMPORTED_PATH "[imported]"

/* Frames that stand for something other than code. */
enum marker {
    MARKER_INCOMPLETE = 1, /* root of a stack whose outer frames could not be recovered */
    MARKER_UNKNOWN,        /* an address in no known mapping */
    MARKER_KERNEL,         /* leaf: time in the kernel on behalf of the stack above */
    MARKER_UNATTRIBUTED,   /* CPU time that the kernel counted and no sample saw */
    MARKER_DAMAGED,        /* a stack whose definition was in a damaged part of the journal */
    MARKER_THREAD_EXIT,    /* root of the kernel's work to end a thread */
    MARKER_CALL_HOOKS,     /* root of the work to count calls */
    MARKER_LIMIT,
};
/* Such as "[incomplete]". */
const char *marker_name(enum marker marker);

/* A frame is a module and an offset in one word. The offset of a caller is its return address less
 * one, so that every frame lies inside the instruction that was running. */
typedef uint64_t frame_code;
#define FRAME_OFFSET_BITS 40
#define FRAME_OFFSET_MASK ((UINT64_C(1) << FRAME_OFFSET_BITS) - 1)
#define FRAME_MODULE_LIMIT (UINT32_C(1) << (64 - FRAME_OFFSET_BITS))

static inline frame_code frame_make(uint32_t module, uint64_t offset) {
    return (uint64_t)module << FRAME_OFFSET_BITS | (offset & FRAME_OFFSET_MASK);
}
static inline uint32_t frame_module(frame_code frame) {
    return (uint32_t)(frame >> FRAME_OFFSET_BITS);
}
static inline uint64_t frame_offset(frame_code frame) {
    return frame & FRAME_OFFSET_MASK;
}

/* Moments that the user or the program singled out. */
enum mark_kind {
    MARK_PLAIN,
    MARK_PAUSE,
    MARK_RESUME,
};

/* A program may pause millions of times. Only so many of its pauses have marks. */
#define MARKED_PAUSE_LIMIT 1000

#define CPU_UNKNOWN UINT16_MAX

/* A result has several series of rows, which all have the fields of a sample. Fields that a series
 * does not mention are 0, and cost nothing. A span of more than SPAN_LIMIT_NS is several rows. */
enum series {
    /* CPU time. With an `object`, it was spent in a wait for that: it is spin time. */
    SERIES_SAMPLES,
    /* `count` waits of `weight_ns` in all, from `time_ns` on, at `stack`, for `object`, while
     * `holder` had it. A row that only continues a wait has a count of 0. */
    SERIES_WAITS,
    /* A thread spent `weight_ns` from `time_ns` on in the enum thread_state `value`. Within a short
     * slice of time, only the sum of each state is kept, and not their order. */
    SERIES_STATES,
    /* Likewise, for `weight_ns` there were `value` threads at work, and `count` more that were
     * ready but had no CPU. It has no thread. */
    SERIES_CONCURRENCY,
    /* A thread was in `region` for `weight_ns` from `time_ns` on. `count` is the number of
     * instances that it opened, with teams of `value` threads. In other threads' rows both are 0.
     * `stack` opened the region, and an opener's `object` is the region in which this one is
     * nested. */
    SERIES_REGIONS,
    /* When the run ended, a thread was still waiting at `stack` for `object`, since `time_ns`. */
    SERIES_BLOCKED,
    /* And a thread still held `object`, which it had taken at `stack`. */
    SERIES_HELD,
    /* MPI's totals, each row since the last of its kind. From `time_ns` on, a thread made `count`
     * calls of the function `object` at `stack`, which took `weight_ns` and moved `value` bytes. */
    SERIES_MPI_CALLS,
    /* It sent `count` point-to-point messages of `value` bytes in all to `peer`, in calls that took
     * `weight_ns`. */
    SERIES_MPI_MESSAGES,
    /* `count` of its calls of `object` moved from 2^(`peer` - 1) to below 2^`peer` bytes each, or
     * with 0, none. They took `weight_ns` and moved `value` bytes. */
    SERIES_MPI_SIZES,
    /* With a `count` of 1, a thread has been in the function `object` at `stack` since `time_ns`,
     * waiting for `peer` with the tag `value` less one, each 0 for any or none. A later row with a
     * count of 0 says that it has left. */
    SERIES_MPI_STANDING,
    /* From `time_ns` on, a thread made `value` calls along one arc. The leaf of `stack` is in the
     * callee, at or near its entry, and the root is the call site, if that is known. Where inlined
     * calls are counted too, a frame between them is the place of the hook. */
    SERIES_CALLS,
    /* In the next four, `weight_ns` is an amount and no time. More than 32 bits is several rows.
     *
     * A sample at `stack` that stands for so many of the sampled event number `value`, from 0. */
    SERIES_EVENTS,
    /* So many bytes in `count` blocks were allocated at `stack`. Where they are an estimate,
     * `value` is its standard error; those of several rows add up as squares. */
    SERIES_ALLOCATED,
    /* Likewise, of the blocks that were live when their process had the most. */
    SERIES_AT_PEAK,
    /* And of those that were never freed. */
    SERIES_AT_EXIT,
    /* At `time_ns`, the process of `thread` had `value` and `value_high` bytes of the enum
     * footprint_kind `count`. */
    SERIES_FOOTPRINT,
    /* From `time_ns` on, a thread made `count` calls of the enum io_direction `peer` on the file
     * `object` at `stack`, which took `weight_ns` and moved `value` bytes. */
    SERIES_IO,

    /* In the `weight_ns` from `time_ns` on, a thread ran or was ready to for `value` ms, and had no
     * CPU for `value_high` of them. It was allowed `count` CPUs, of which `peer` is the first. */
    SERIES_SCHEDULE,
    /* By looks at it now and then, a thread slept for `weight_ns` at `stack`, within the last
     * seconds. With a `value` of 1, it was reading or writing a file. */
    SERIES_SIGHTINGS,
    SERIES_COUNT,
};

#define SAMPLED_EVENT_LIMIT 12

enum count_flags {
    COUNT_ON_SOME_CORES = 1 << 0, /* of a hybrid CPU */
    COUNT_ESTIMATED = 1 << 1, /* shared out by CPU time between the program's pauses and the rest */
    COUNT_WITH_KERNEL = 1 << 2,
};

enum footprint_kind {
    FOOTPRINT_HEAP, /* live blocks */
    FOOTPRINT_RESIDENT,
    FOOTPRINT_VIRTUAL,
    FOOTPRINT_KIND_COUNT,
};

enum io_direction {
    IO_OTHER,
    IO_READ,
    IO_WRITE,
    IO_DIRECTION_COUNT,
};

#define SPAN_LIMIT_NS UINT64_C(4000000000)

enum thread_state {
    STATE_RUNNING,
    STATE_SPINNING,  /* on a CPU, within a wait */
    STATE_PREEMPTED, /* ready, but without a CPU */
    STATE_WAITING,
    STATE_COUNT,
};

/* What it means to wait for an object. */
enum object_role {
    ROLE_OTHER,   /* nothing more is known */
    ROLE_LOCK,    /* contention: another thread has it */
    ROLE_BARRIER, /* imbalance: other threads have not arrived */
    ROLE_SIGNAL,  /* another thread has yet to deliver something, or to end */
    ROLE_IO,
    ROLE_SLEEP,
    ROLE_IDLE,   /* a worker has no work */
    ROLE_REGION, /* not waited for: a parallel region */
    ROLE_MPI,    /* a function of MPI. Its kind is one of the MPI_KIND_ names */
    /* Its `address` is a number that all its members, and no others, have for it. Its name lists
     * their world ranks in its own order, as runs: "0-3", "7-4,0". An intercommunicator has two
     * lists, local|remote. */
    ROLE_COMMUNICATOR,
    ROLE_DATA, /* not waited for: memory that code touches. Its kind is a DATA_KIND_ name */
    ROLE_COUNT,
};

/* The kinds of the objects of SERIES_IO. */
#define FILE_KIND_STORAGE "File" /* a regular file, a directory or a disk */
#define FILE_KIND_PIPE "Pipe"
#define FILE_KIND_SOCKET "Socket"
#define FILE_KIND_TERMINAL "Terminal"
#define FILE_KIND_DEVICE "Device"
#define FILE_KIND_KERNEL "Kernel" /* /proc, /sys, and descriptors of events and timers */
#define FILE_KIND_UNSEEN "Unseen" /* what the kernel's totals have beyond the other rows */

#define MPI_KIND_POINT_TO_POINT "Point-to-Point" /* probes, waits and tests too */
#define MPI_KIND_COLLECTIVE "Collective"
#define MPI_KIND_ONE_SIDED "One-Sided"
#define MPI_KIND_FILE "MPI-IO"
#define MPI_KIND_SETUP "Setup" /* initializing, finalizing, and making communicators */

#define DATA_KIND_HEAP "Heap block"
#define DATA_KIND_MAPPING "Mapping"
#define DATA_KIND_GLOBAL "Global"
#define DATA_KIND_FILE "Mapped file"
#define DATA_KIND_STACK "Stack"
#define DATA_KIND_OTHER "Other memory"
#define DATA_KIND_NONE "None" /* stands for time that touched no data of the program's */

struct sample {
    uint64_t time_ns;   /* stored to the microsecond */
    uint32_t weight_ns; /* the CPU time that it stands for */
    uint32_t thread;
    uint32_t stack;
    uint32_t cpu;    /* or CPU_UNKNOWN */
    uint32_t task;   /* the innermost, or 0 */
    uint32_t frame;  /* the program's own: an event or iteration, counted from 1; or 0 */
    uint32_t region; /* an object of ROLE_REGION, or 0 */
    uint32_t object; /* or 0 */
    uint32_t holder; /* a stack, or 0 */
    uint32_t count, value;
    uint32_t value_high; /* where a value has 64 bits */
    uint32_t peer;       /* a world rank plus one, or 0 */
    uint32_t data;       /* the object of ROLE_DATA that the sampled code touched; 0 if unknown */
};

/* The fields of a sample, in their order. */
enum sample_column {
    SAMPLE_TIME,
    SAMPLE_WEIGHT,
    SAMPLE_THREAD,
    SAMPLE_STACK,
    SAMPLE_CPU,
    SAMPLE_TASK,
    SAMPLE_FRAME,
    SAMPLE_REGION,
    SAMPLE_OBJECT,
    SAMPLE_HOLDER,
    SAMPLE_COUNT,
    SAMPLE_VALUE,
    SAMPLE_VALUE_HIGH,
    SAMPLE_PEER,
    SAMPLE_DATA,
    SAMPLE_COLUMN_COUNT,
};

/* Of any column but the time. */
static inline size_t sample_field_offset(enum sample_column column) {
    return offsetof(struct sample, weight_ns) + (column - SAMPLE_WEIGHT) * sizeof(uint32_t);
}
static inline uint32_t sample_get(const struct sample *sample, enum sample_column column) {
    return *(const uint32_t *)((const char *)sample + sample_field_offset(column));
}
static inline void sample_set(struct sample *sample, enum sample_column column, uint32_t value) {
    *(uint32_t *)((char *)sample + sample_field_offset(column)) = value;
}

#define FRAME_NUMBER_LIMIT 100000000

/* One run of a task, or with task 0, of a frame. */
struct task_run {
    uint64_t begin_ns; /* stored to the microsecond */
    uint64_t duration_ns;
    uint32_t thread, task, frame;
};

/* Where a double is stored as an integer. */
static inline uint64_t real_to_bits(double real) {
    return (union {
               double real;
               uint64_t bits;
           }){.real = real}
        .bits;
}
static inline double real_from_bits(uint64_t bits) {
    return (union {
               double real;
               uint64_t bits;
           }){.bits = bits}
        .real;
}

/* Facts about a run are pairs of strings, and numbers are in decimal. The collector writes these:
 */
#define FACT_ANALYSIS "analysis"
#define FACT_COMMAND "command" /* quoted as for a shell */
#define FACT_DIRECTORY "directory"
#define FACT_HOST "host"
#define FACT_KERNEL "kernel"
#define FACT_CPU_MODEL "cpu_model"
#define FACT_CPU_FEATURES "cpu_features"     /* as in /proc/cpuinfo */
#define FACT_CPU_COUNT "cpu_count"           /* those that the program may use */
#define FACT_HOST_CPU_COUNT "host_cpu_count" /* in a snapshot: those that it could be pinned to */
#define FACT_START_UNIX_NS "start_unix_ns"
#define FACT_ORIGIN_UNIX_NS "origin_unix_ns" /* time 0, exactly */
#define FACT_RANK "rank"                     /* as the launcher told it; absent outside a job */
#define FACT_JOB_SIZE "job_size"             /* likewise, or as MPI did; 0 if neither did */
#define FACT_LAUNCHED_RANK "launched_rank."  /* and a pid: the rank that its environment told */
#define FACT_CPU_LIST "cpu_list"             /* the CPUs of a sampled rank, as in "0-3,8" */
#define FACT_SAMPLED_RANKS "sampled_ranks"   /* likewise a list; absent if all were */
#define FACT_SONDE_VERSION "sonde_version"
#define FACT_SAMPLER "sampler" /* perf, timer or perf+timer */
#define FACT_INTERVAL_NS "interval_ns"
#define FACT_TICK_INTERVAL_NS "tick_interval_ns" /* absent without the timer sampler */
#define FACT_COUNT_NS "count_ns"          /* what one count of imported folded stacks weighs */
#define FACT_EVENT "event."               /* and the number of a sampled event, from 0: its name */
#define FACT_EVENT_PERIOD "event_period." /* likewise: how many events lay between its samples */
/* And a rank, or 0: a line for each counted event and kind of core, with the name, the kind's
 * number, enum count_flags, the count, and the nanoseconds for which it was enabled and had a
 * counter. */
#define FACT_EVENT_COUNTS "event_counts."
#define FACT_NO_HARDWARE_EVENTS "no_hardware_events" /* why, if they were wanted */
#define FACT_PACED_BY "paced_by" /* the event behind perf's samples; absent for the clock */
#define FACT_ATTACHED_PID "attached_pid"
#define FACT_STATES_ESTIMATED "states_estimated" /* 1 if thread states were read without perf */
#define FACT_EXIT_STATUS "exit_status" /* 128 + N for signal N; absent if the program went on */
#define FACT_ANNOTATION_FAULTS "annotation_faults." /* and the kind; absent if there were none */
#define FACT_IO_RECORDED "io_recorded" /* 1 if the wrappers of I/O ran in the program */
/* An import writes these, and of the others what its file tells. Its CPU time is the sum of its
 * samples, and its elapsed time is 0 if the file has no times. */
#define FACT_IMPORTED_FORMAT "imported_format"
#define FACT_IMPORTED_FILES "imported_files" /* quoted as for a shell */
/* An import of a gmon.out adds these: */
#define FACT_LACKS_STACKS "lacks_stacks" /* 1: a sample knows only its own address */
#define FACT_BIN_SIZE "bin_size"         /* and that only to so many bytes */
/* And one of a perf.data these. With them, a sample's first row has a `count` of 1. */
#define FACT_IMPORTED_EVENT "imported_event"
#define FACT_IMPORTED_UNWOUND "imported_unwound" /* 1 if Sonde knows which stacks are complete */
#define FACT_KERNEL_TEXT "kernel_text"           /* the address at which the kernel's code began */
/* Finalizing adds these: */
#define FACT_LAST_FRAME "last_frame"
#define FACT_TRACE_EVENTS "trace_events"
#define FACT_TASK_RUNS "task_runs"
#define FACT_FRAME_RUNS "frame_runs"
#define FACT_FORK_JOIN_NS "fork_join_ns." /* and a number of threads: one empty parallel region */
/* Why the loops' counts and the survey's times do not cover the same work, as a clause such as "the
 * survey ran another command". Empty if they do, and only then may one be divided by the other. */
#define FACT_COUNTS_MISMATCH "counts_mismatch"
#define FACT_COUNTED_JOB_SIZE "counted_job_size" /* the ranks of the run that counted, or 1 */
#define FACT_LOOP_NS "loop_ns"                   /* beside counts: the self time of all loops */
#define FACT_COUNTED_LOOP_NS "counted_loop_ns"   /* and of those that have counts */
#define FACT_ELAPSED_NS "elapsed_ns"
#define FACT_PAUSED_NS "paused_ns"
#define FACT_CPU_NS "cpu_ns"               /* the kernel's total */
#define FACT_SYSTEM_NS "system_ns"         /* the part of it spent in the kernel */
#define FACT_ATTRIBUTED_NS "attributed_ns" /* the weight of all real samples */
#define FACT_COMPLETE_NS "complete_ns"     /* the weight of those whose stacks are whole */
#define FACT_SAMPLES "samples"
#define FACT_LOST_SAMPLES "lost_samples"
#define FACT_ENDED_CLEANLY "ended_cleanly" /* 1 if the journal is whole and has its end record */
/* Where the hosts' clocks had to be aligned: how far apart they were at most, how fast they parted,
 * and by how much an effect still precedes its cause. */
#define FACT_CLOCK_OFFSET_NS "clock_offset_ns"
#define FACT_CLOCK_DRIFT_PPM "clock_drift_ppm"
#define FACT_CLOCK_ERROR_NS "clock_error_ns"
