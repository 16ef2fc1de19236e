/* The records of a journal, as its writer takes them and its reader hands them out. */
#pragma once

#include "store/format.h"

/* Ids of modules and threads count from 1 and hold for the whole journal. Strings are never NULL
 * when read. */
struct journal_module {
    uint32_t id;
    enum module_kind kind;
    const char *path;      /* as the program saw it */
    const char *held_path; /* /proc/PID/fd/N: the very file, while the collector lives; or empty */
    const char *root_path; /* likewise, the root of the program's mount namespace if it differs */
    struct span build_id;  /* may be empty; then size and time tell whether the file changed */
    uint64_t file_size;    /* 0 if the collector could not open the file */
    uint64_t modified_ns;
    uint64_t base;     /* MODULE_ANONYMOUS and MODULE_KERNEL */
    uint32_t pid;      /* MODULE_ANONYMOUS */
    struct span image; /* MODULE_VDSO */
};

/* A thread within one program image: an exec starts a new process and a new thread, with the same
 * pid and tid. A later record with the same id replaces an earlier one. */
struct journal_thread {
    uint32_t id;
    uint32_t process; /* counts from 1; equal for the threads of one image */
    uint32_t pid, tid;
    const char *name;
    const char *process_name;
    uint64_t begin_ns;
    uint64_t end_ns; /* 0 while it runs */
    bool continues;  /* it began by exec, so the kernel's thread is not a new one */
};

/* A name within a parent task, whose id is lower; or 0. Ids count from 1, as those of threads do.
 */
struct journal_task {
    uint32_t id, parent;
    const char *name;
};

/* Something that threads wait for, or a parallel region. Ids count from 1. */
struct journal_object {
    uint32_t id;
    enum object_role role;
    const char *kind;  /* such as "Mutex" */
    const char *label; /* its name, if the collector knows one: a file's path, say */
    uint32_t thread;   /* one of its process, or 0 */
    uint64_t address;
    /* If it lies in a module's data: the module, and the address as its symbols count it. */
    frame_code variable;
    bool saw_making; /* else the origin is its first use */
    /* The origin: frames from the leaf when written, and a stack or 0 when read. */
    const frame_code *frames;
    size_t frame_count;
    uint32_t origin;
    uint64_t size; /* of data, in bytes; or 0 */
};

/* The name of a range of a MODULE_ANONYMOUS. A later record wins where two overlap. */
struct journal_code {
    frame_code first;
    uint64_t size;
    const char *name;
};

/* The updates of a program's counter since its last record. */
struct journal_counter {
    uint64_t time_ns;
    const char *name;
    uint64_t updates;
    double least, most, last;
};

/* A thread's process has initialized MPI. */
struct journal_rank {
    uint32_t thread;
    uint32_t rank, size; /* of MPI_COMM_WORLD */
};

struct journal_mark {
    uint64_t time_ns;
    enum mark_kind kind;
    const char *label;
};

/* Running totals, written with every chunk. They cover only the time that was being recorded. */
struct journal_totals {
    uint64_t time_ns;
    uint64_t paused_ns;
    uint64_t cpu_ns;    /* the kernel's count, user and system */
    uint64_t system_ns; /* the system part of it */
    uint64_t lost_samples;
    bool final; /* the collector ended in good order */
};
