/* What /proc says about a process. Any of it may fail, since the process may have ended. */
#pragma once

#include "base/buffer.h"
#include "track/module_table.h"

/* Replaces `text` by the content of /proc/PID/NAME. */
bool proc_read(uint32_t pid, const char *name, struct buffer *text);

/* Likewise, /proc/PID/task/TID/NAME. */
bool proc_read_thread(uint32_t pid, uint32_t tid, const char *name, struct buffer *text);

/* The caller frees it. NULL if the thread is gone. */
char *proc_thread_name(uint32_t pid, uint32_t tid);

/* Parses the next executable mapping out of the text of `maps`, which it cuts into lines. */
bool proc_next_mapping(char **rest, struct mapping_report *report);
/* Likewise, those of data too. */
bool proc_next_any_mapping(char **rest, struct mapping_report *report);

struct proc_status {
    char state;
    uint32_t parent_pid;
    uint64_t user_ns, system_ns;
    uint64_t children_ns, children_system_ns; /* of those that it has waited for */
};
bool proc_read_status(uint32_t pid, struct proc_status *status);

/* The scheduler's totals for one thread. */
struct proc_schedule {
    uint64_t cpu_ns;
    uint64_t ready_ns; /* stays 0 if the kernel does not count it */
    uint64_t sleep_count;
    bool is_asleep;
};
/* False once the thread has ended. */
bool proc_read_schedule(uint32_t pid, uint32_t tid, struct proc_schedule *schedule);

bool proc_thread_is_gone(uint32_t pid, uint32_t tid);

/* The exact CPU time of all its threads, past ones too; 0 once it is reaped. */
uint64_t proc_cpu_ns(uint32_t pid);

/* Appends the numbered entries of a folder: the processes in /proc, or a process's threads. */
void proc_list(const char *path, u32_vector *numbers);
