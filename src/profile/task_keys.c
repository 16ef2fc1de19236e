#include "profile/task_keys.h"

#include <ctype.h>
#include <string.h>

#define NO_TASK "[no task]"

static const struct result_task *task_at(const struct profile *profile, uint32_t id) {
    return &profile->result->tasks.items[id];
}

uint64_t task_key_name_id(const struct profile *profile, const struct subject *subject) {
    return task_at(profile, subject->columns[SAMPLE_TASK])->namesake;
}

union cell task_key_name(const struct profile *profile, const struct subject *subject) {
    uint32_t id = subject->columns[SAMPLE_TASK];
    return cell_text(id ? task_at(profile, id)->name : NO_TASK);
}

/* Gaudi starts its names with a space, which no one types. */
static bool is_named(const struct result_task *task, const char *typed) {
    return strcmp(task->name, typed) == 0 ||
           strcmp(task->name + strspn(task->name, " "), typed) == 0;
}

bool task_key_name_matches(const struct profile *profile, const struct subject *subject,
                           const char *typed) {
    return is_named(task_at(profile, subject->columns[SAMPLE_TASK]), typed);
}

uint64_t task_key_path_id(const struct profile *profile, const struct subject *subject) {
    (void)profile;
    return subject->columns[SAMPLE_TASK];
}

union cell task_key_path(const struct profile *profile, const struct subject *subject) {
    uint32_t task = subject->columns[SAMPLE_TASK];
    if (!task)
        return cell_text(NO_TASK);
    if (!profile->task_paths[task]) {
        CLEANUP(vector_deinit) u32_vector chain = {0};
        for (uint32_t id = task; id; id = task_at(profile, id)->parent)
            vector_push(&chain, id);
        struct buffer path = {0};
        for (size_t i = chain.count; i-- > 0;)
            buffer_format(&path, "%s%s", task_at(profile, chain.items[i])->name,
                          i ? TASK_PATH_SEPARATOR : "");
        profile->task_paths[task] = buffer_text(&path);
    }
    return cell_text(profile->task_paths[task]);
}

bool task_key_path_matches(const struct profile *profile, const struct subject *subject,
                           const char *typed) {
    const char *path = task_key_path(profile, subject).text;
    size_t length = strlen(typed);
    if (strncmp(path, typed, length) == 0 && path[length] == *TASK_PATH_SEPARATOR)
        return true;
    for (uint32_t id = subject->columns[SAMPLE_TASK]; id; id = task_at(profile, id)->parent)
        if (is_named(task_at(profile, id), typed))
            return true;
    return false;
}

uint64_t task_key_frame_id(const struct profile *profile, const struct subject *subject) {
    (void)profile;
    return subject->columns[SAMPLE_FRAME];
}

union cell task_key_frame(const struct profile *profile, const struct subject *subject) {
    return cell_nonzero(task_key_frame_id(profile, subject));
}

static uint64_t read_bound(const char **text, uint64_t absent) {
    char *end = (char *)*text;
    uint64_t bound = isdigit((unsigned char)*end) ? strtoull(end, &end, 10) : absent;
    *text = end;
    return bound;
}

bool task_key_frame_matches(const struct profile *profile, const struct subject *subject,
                            const char *typed) {
    uint64_t frame = task_key_frame_id(profile, subject), first = read_bound(&typed, 1);
    char separator = *typed;
    if (separator != '-' && separator != ':')
        return false;
    typed++;
    uint64_t last = read_bound(&typed, UINT64_MAX);
    return !*typed && frame && frame >= first && (separator == '-' ? frame <= last : frame < last);
}
