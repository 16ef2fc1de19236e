#include "track/proc_files.h"

#include "base/clock.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PROC_FILE_LIMIT = 64 << 20
};

bool proc_read(uint32_t pid, const char *name, struct buffer *text) {
    AUTO_FREE char *path = memory_format("/proc/%" PRIu32 "/%s", pid, name);
    text->size = 0;
    return file_read(path, PROC_FILE_LIMIT, text);
}

bool proc_read_thread(uint32_t pid, uint32_t tid, const char *name, struct buffer *text) {
    AUTO_FREE char *path = memory_format("task/%" PRIu32 "/%s", tid, name);
    return proc_read(pid, path, text);
}

char *proc_thread_name(uint32_t pid, uint32_t tid) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!proc_read_thread(pid, tid, "comm", &text) || !text.size)
        return NULL;
    text.size--; /* the newline */
    return memory_copy_string(buffer_text(&text));
}

static char *skip_field(char *text) {
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* A line is: begin-end permissions offset device inode path. */
static bool next_mapping(char **rest, bool only_code, struct mapping_report *report) {
    for (char *line; (line = strsep(rest, "\n"));) {
        char *permissions = skip_field(line), *offset = skip_field(permissions);
        char *inode = skip_field(skip_field(offset)), *dash;
        if (!*inode || (only_code && permissions[2] != 'x'))
            continue;
        report->begin_address = strtoull(line, &dash, 16);
        report->end_address = strtoull(dash + 1, NULL, 16);
        report->file_offset = strtoull(offset, NULL, 16);
        report->inode = strtoull(inode, NULL, 10);
        report->path = skip_field(inode);
        return true;
    }
    return false;
}

bool proc_next_mapping(char **rest, struct mapping_report *report) {
    return next_mapping(rest, true, report);
}

bool proc_next_any_mapping(char **rest, struct mapping_report *report) {
    return next_mapping(rest, false, report);
}

static bool parse_status(const char *text, struct proc_status *status) {
    enum {
        STATE = 3,
        PARENT,
        USER = 14,
        SYSTEM,
        CHILDREN_USER,
        CHILDREN_SYSTEM
    };
    /* The name before it may hold anything, spaces and brackets too. */
    char *field = strrchr(text, ')');
    if (!field)
        return false;
    uint64_t numbers[CHILDREN_SYSTEM + 1] = {0};
    field = skip_field(field);
    status->state = *field;
    for (size_t i = STATE + 1; i < COUNT_OF(numbers); i++) {
        field = skip_field(field);
        numbers[i] = strtoull(field, NULL, 10);
    }
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    status->parent_pid = (uint32_t)numbers[PARENT];
    status->user_ns = numbers[USER] * tick_ns;
    status->system_ns = numbers[SYSTEM] * tick_ns;
    status->children_system_ns = numbers[CHILDREN_SYSTEM] * tick_ns;
    status->children_ns = numbers[CHILDREN_USER] * tick_ns + status->children_system_ns;
    return true;
}

bool proc_read_status(uint32_t pid, struct proc_status *status) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    return proc_read(pid, "stat", &text) && parse_status(buffer_text(&text), status);
}

static const char *value_after(const char *text, const char *label) {
    const char *field = strstr(text, label);
    return field ? field + strlen(label) : "";
}

bool proc_read_schedule(uint32_t pid, uint32_t tid, struct proc_schedule *schedule) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!proc_read_thread(pid, tid, "status", &text))
        return false;
    char state = *value_after(buffer_text(&text), "\nState:\t");
    if (!state || state == 'Z' || state == 'X')
        return false;
    *schedule = (struct proc_schedule){
        .is_asleep = state != 'R',
        .sleep_count =
            strtoull(value_after(buffer_text(&text), "\nvoluntary_ctxt_switches:"), NULL, 10)};
    if (proc_read_thread(pid, tid, "schedstat", &text)) {
        char *rest;
        schedule->cpu_ns = strtoull(buffer_text(&text), &rest, 10);
        schedule->ready_ns = strtoull(rest, NULL, 10);
    }
    if (schedule->cpu_ns)
        return true;
    struct proc_status status;
    if (!proc_read_thread(pid, tid, "stat", &text) || !parse_status(buffer_text(&text), &status))
        return false;
    schedule->cpu_ns = status.user_ns + status.system_ns;
    return true;
}

bool proc_thread_is_gone(uint32_t pid, uint32_t tid) {
    return syscall(SYS_tgkill, pid, tid, 0) != 0 && errno == ESRCH;
}

uint64_t proc_cpu_ns(uint32_t pid) {
    clockid_t clock;
    return clock_getcpuclockid((pid_t)pid, &clock) == 0 ? clock_read_ns(clock) : 0;
}

void proc_list(const char *path, u32_vector *numbers) {
    DIR *directory = opendir(path);
    for (struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            vector_push(numbers, (uint32_t)strtoul(entry->d_name, NULL, 10));
    if (directory)
        closedir(directory);
}
