#include "collect/attach.h"

#include "base/file.h"
#include "base/text.h"
#include "track/proc_files.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum {
    LISTED_LIMIT = 10,
    DESCRIPTION_LIMIT = 60,
    KERNEL_NAME_LENGTH = 15,
    ROUND_LIMIT = 8
};

char *attach_describe(uint32_t pid) {
    CLEANUP(buffer_deinit) struct buffer words = {0};
    struct buffer line = {0};
    proc_read(pid, "cmdline", &words);
    for (const char *word = buffer_text(&words), *end = word + words.size; word < end;
         word += strlen(word) + 1) {
        buffer_append_text(&line, line.size ? " " : "");
        text_append_shell_word(&line, word);
    }
    /* A process whose first thread has ended shows no command line. */
    AUTO_FREE char *name = line.size ? NULL : proc_thread_name(pid, pid);
    if (name)
        text_append_shell_word(&line, name);
    return buffer_text(&line);
}

struct identity {
    uint32_t pid; /* 0 if there is no such process, or it has ended */
    uid_t owner;
};

static unsigned long status_field(const char *text, const char *label) {
    const char *field = strstr(text, label);
    return field ? strtoul(field + strlen(label), NULL, 10) : 0;
}

static struct identity identify(uint32_t id) {
    CLEANUP(buffer_deinit) struct buffer status = {0};
    proc_read(id, "status", &status);
    const char *text = buffer_text(&status);
    if (strstr(text, "\nState:\tZ") && status_field(text, "\nThreads:") <= 1)
        return (struct identity){0};
    return (struct identity){(uint32_t)status_field(text, "\nTgid:"),
                             (uid_t)status_field(text, "\nUid:")};
}

static bool is_ours(struct identity identity) {
    return geteuid() == 0 || identity.owner == geteuid();
}

static struct error *check_access(uint32_t id, uint32_t *pid) {
    struct identity identity = identify(id);
    if (!identity.pid)
        return error_failure("there is no process %" PRIu32 "; find its id with `ps -u $USER`", id);
    if (identity.pid == (uint32_t)getpid())
        return error_failure("process %" PRIu32 " is this Sonde; name the program's id", id);
    *pid = identity.pid;
    if (!is_ours(identity)) {
        const struct passwd *owner = getpwuid(identity.owner);
        return error_failure("process %" PRIu32 " belongs to %s; run Sonde as that user", id,
                             owner ? owner->pw_name : "another user");
    }
    CLEANUP(buffer_deinit) struct buffer maps = {0};
    if (!proc_read(id, "maps", &maps))
        return error_failure("process %" PRIu32 " does not let its user inspect it, as a setuid "
                             "program does not; start an ordinary copy of it under Sonde",
                             id);
    return NULL;
}

/* By the kernel's name for it, by how it was started, or by its file. */
static bool has_name(uint32_t pid, const char *name) {
    AUTO_FREE char *short_name = proc_thread_name(pid, pid);
    if (!short_name)
        return false;
    if (strcmp(short_name, name) == 0)
        return true;
    CLEANUP(buffer_deinit) struct buffer words = {0};
    proc_read(pid, "cmdline", &words);
    const char *started_as = buffer_text(&words);
    if (strcmp(started_as, name) == 0 || strcmp(file_base_name(started_as), name) == 0)
        return true;
    AUTO_FREE char *link = memory_format("/proc/%" PRIu32 "/exe", pid);
    AUTO_FREE char *file = realpath(link, NULL);
    AUTO_FREE char *named = strchr(name, '/') ? realpath(name, NULL) : NULL;
    if (file && strcmp(named ? file : file_base_name(file), named ? named : name) == 0)
        return true;
    /* A script has only the kernel's name, which is cut short. */
    return strlen(short_name) == KERNEL_NAME_LENGTH &&
           strncmp(short_name, name, KERNEL_NAME_LENGTH) == 0 &&
           strncmp(file_base_name(started_as), name, KERNEL_NAME_LENGTH) != 0;
}

static struct error *list_matches(const char *name, const u32_vector *matches) {
    CLEANUP(buffer_deinit) struct buffer list = {0};
    for (size_t i = 0; i < MIN(matches->count, LISTED_LIMIT); i++) {
        AUTO_FREE char *command = attach_describe(matches->items[i]);
        buffer_format(&list, "%s%" PRIu32 " (%.*s)", i ? ", " : "", matches->items[i],
                      DESCRIPTION_LIMIT, command);
    }
    return error_failure("%zu processes are named %s: %s%s; choose one with --target-pid",
                         matches->count, name, buffer_text(&list),
                         matches->count > LISTED_LIMIT ? ", and more" : "");
}

struct error *attach_find(uint32_t id, const char *name, uint32_t *pid) {
    if (id)
        return check_access(id, pid);
    CLEANUP(vector_deinit) u32_vector all = {0};
    CLEANUP(vector_deinit) u32_vector ours = {0};
    uint32_t other = 0;
    proc_list("/proc", &all);
    VECTOR_FOR_EACH (each, &all) {
        struct identity identity = {0};
        if (*each != (uint32_t)getpid() && has_name(*each, name))
            identity = identify(*each);
        if (identity.pid && is_ours(identity))
            vector_push(&ours, *each);
        else if (identity.pid)
            other = *each;
    }
    if (ours.count > 1)
        return list_matches(name, &ours);
    if (!ours.count && !other)
        return error_failure("no process is named %s; find its name with `ps -u $USER`", name);
    return check_access(ours.count ? ours.items[0] : other, pid);
}

/* The first thread that is still there gets the rings. */
static struct error *open_thread(struct perf_source *source, struct attribution *attribution,
                                 struct perf_request request) {
    if (source->events.channels.count)
        return perf_events_add_thread(&source->events, request.tid);
    struct error *error = perf_source_init(source, attribution, &request);
    if (!error || error->kind != ERROR_NOT_FOUND)
        return error;
    error_destroy(error);
    return NULL;
}

static bool may_inspect(uint32_t id) {
    uint32_t pid = 0;
    struct error *error = check_access(id, &pid);
    bool allowed = !error;
    error_destroy(error);
    return allowed;
}

/* Parents come before their children. Were the children left out, all the CPU time that they ever
 * used would join the total when they are waited for. */
static void add_descendants(u32_vector *family) {
    CLEANUP(vector_deinit) u32_vector all = {0};
    CLEANUP(map_deinit) struct map first_child = {0};
    CLEANUP(map_deinit) struct map next_sibling = {0};
    proc_list("/proc", &all);
    VECTOR_FOR_EACH (pid, &all) {
        struct proc_status status;
        if (!proc_read_status(*pid, &status) || !status.parent_pid || *pid == family->items[0])
            continue;
        if (map_get(&first_child, status.parent_pid))
            map_set(&next_sibling, *pid, map_get(&first_child, status.parent_pid));
        map_set(&first_child, status.parent_pid, *pid);
    }
    for (size_t i = 0; i < family->count; i++)
        for (uint32_t child = (uint32_t)map_get(&first_child, family->items[i]); child;
             child = (uint32_t)map_get(&next_sibling, child))
            if (may_inspect(child))
                vector_push(family, child);
}

typedef VECTOR(struct task_id) task_vector;

static void list_tasks(uint32_t root, bool with_descendants, task_vector *tasks) {
    CLEANUP(vector_deinit) u32_vector family = {0};
    vector_push(&family, root);
    if (with_descendants)
        add_descendants(&family);
    tasks->count = 0;
    VECTOR_FOR_EACH (pid, &family) {
        AUTO_FREE char *path = memory_format("/proc/%" PRIu32 "/task", *pid);
        CLEANUP(vector_deinit) u32_vector tids = {0};
        proc_list(path, &tids);
        VECTOR_FOR_EACH (tid, &tids)
            vector_push(tasks, (struct task_id){*pid, *tid});
    }
}

static void introduce(struct tracker *tracker, struct task_id task) {
    struct proc_status status;
    if (!proc_read_status(task.tid, &status) || status.state == 'Z')
        return;
    struct thread *thread = tracker_thread(tracker, task, recorder_now_ns(tracker->recorder));
    if (thread && !thread->process->space.mappings.count)
        tracker_read_mappings(tracker, thread->process);
}

/* Threads inherit the events from their creators, but one may begin before its creator has them. So
 * the threads are listed until a listing has no new one. */
struct error *attach_open(struct perf_source *source, struct attribution *attribution,
                          struct perf_request request) {
    uint32_t pid = request.tid;
    CLEANUP(map_deinit) struct map opened = {0};
    CLEANUP(vector_deinit) task_vector tasks = {0};
    for (size_t round = 0, before = SIZE_MAX; round < ROUND_LIMIT && opened.count != before;
         round++) {
        before = opened.count;
        list_tasks(pid, request.follow_children, &tasks);
        VECTOR_FOR_EACH (task, &tasks) {
            if (map_get(&opened, task->tid))
                continue;
            map_set(&opened, task->tid, 1);
            request.tid = task->tid;
            TRY(open_thread(source, attribution, request));
            source->may_overlap |= round > 0;
        }
    }
    /* Only now: from here on, whatever they do is reported. */
    VECTOR_FOR_EACH (task, &tasks)
        introduce(attribution->tracker, *task);
    return NULL;
}
