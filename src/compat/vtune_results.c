/* How `vtune` names a new result, and finds an old one. */
#include "base/file.h"
#include "base/spelling.h"
#include "collect/launcher.h"
#include "compat/vtune.h"
#include "store/job_manifest.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define SUFFIX_FIELD "{at}"
/* The pauses double, so rank 0 has about five seconds to begin. */
#define FIRST_PAUSE_US 5000
#define LAST_PAUSE_US 3000000

static const char *place_path(struct translation *translation, const char *typed) {
    const char *path = spelling_path(&translation->arena, typed);
    const char *base = translation_value(translation, "user-data-dir");
    if (base && *path != '/')
        path = arena_format(&translation->arena, "%s/%s", spelling_path(&translation->arena, base),
                            path);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return arena_copy(&translation->arena, path, length);
}

/* Lists the results whose names the template could make, with `ending` after them. */
static void list_results(const char *template, const char *ending, glob_t *manifests) {
    CLEANUP(buffer_deinit) struct buffer pattern = {0};
    for (const char *rest = template; *rest; rest++) {
        if (strncmp(rest, SUFFIX_FIELD, strlen(SUFFIX_FIELD)) == 0) {
            buffer_append_text(&pattern, "[a-z]*");
            rest += strlen(SUFFIX_FIELD) - 1;
        } else if (*rest == '@') {
            /* In a parent, it may be part of the name. */
            buffer_append_text(&pattern, rest[1] == '@' ? "[0-9@]" : "[0-9@]*");
        } else {
            buffer_format(&pattern, "%s%c", strchr("*?[\\", *rest) ? "\\" : "", *rest);
        }
    }
    buffer_format(&pattern, "%s/" RESULT_MANIFEST_NAME, ending);
    if (glob(buffer_text(&pattern), 0, NULL, manifests) != 0)
        manifests->gl_pathc = 0;
}

static const char *result_at(struct arena *arena, const glob_t *manifests, size_t index) {
    const char *path = manifests->gl_pathv[index];
    return arena_copy(arena, path, strlen(path) - strlen("/" RESULT_MANIFEST_NAME));
}

/* What follows the first dot that the template lacks, or NULL. */
static const char *host_in(const char *path, const char *template) {
    const char *dot = strchr(file_base_name(path), '.');
    for (const char *own = strchr(file_base_name(template), '.'); dot && own;
         own = strchr(own + 1, '.'))
        dot = strchr(dot + 1, '.');
    return dot ? dot + 1 : NULL;
}

/* The host in the name of a result that the job has made, or NULL. */
static const char *find_job_host(struct arena *arena, const char *template,
                                 const struct result_seat *seat) {
    CLEANUP(globfree) glob_t manifests = {0};
    list_results(template, ".*", &manifests);
    for (size_t i = manifests.gl_pathc; i--;) {
        const char *path = result_at(arena, &manifests, i);
        enum seat_state state = job_manifest_read(path, seat).state;
        if (state == SEAT_FREE || state == SEAT_TAKEN)
            return host_in(path, template);
    }
    return NULL;
}

/* The others learn rank 0's host from the directory that it makes. Where none appears, each host
 * has a result of its own, as with VTune. */
static const char *first_host(struct arena *arena, const char *template,
                              struct launcher_place place) {
    bool may_be_elsewhere = place.rank && (!place.size || place.local_size != place.size);
    struct result_seat seat = {place.key, place.rank};
    for (unsigned pause_us = FIRST_PAUSE_US; may_be_elsewhere; pause_us *= 2) {
        const char *host = find_job_host(arena, template, &seat);
        if (host)
            return host;
        if (pause_us > LAST_PAUSE_US)
            break;
        usleep(pause_us);
    }
    struct utsname system = {0};
    uname(&system);
    return arena_copy_string(arena, system.nodename);
}

struct error *vtune_name_new_result(struct translation *translation, const char **template) {
    const char *typed = NULL;
    VECTOR_FOR_EACH (kept, &translation->kept) {
        if (strcmp(kept->name, "result-dir") != 0)
            continue;
        if (typed)
            return error_usage("--result-dir is given twice, as '%s' and '%s'; keep one", typed,
                               kept->value);
        typed = kept->value;
    }
    *template = place_path(translation, typed ? typed : RESULT_DEFAULT_TEMPLATE);
    struct launcher_place place = launcher_peek_place();
    if (place.key)
        *template = arena_format(&translation->arena, "%s.%s", *template,
                                 first_host(&translation->arena, *template, place));
    return NULL;
}

struct highest {
    const char *path; /* NULL if there is none */
    size_t count;
    struct timespec start;
};

static struct highest find_highest(struct arena *arena, const char *template, bool of_jobs) {
    CLEANUP(globfree) glob_t manifests = {0};
    list_results(template, of_jobs ? ".*" : "", &manifests);
    struct highest highest = {0};
    for (size_t i = 0; i < manifests.gl_pathc; i++) {
        const char *path = result_at(arena, &manifests, i);
        struct stat status;
        if ((!of_jobs && host_in(path, template)) || stat(manifests.gl_pathv[i], &status) != 0)
            continue;
        if (!highest.path || strverscmp(path, highest.path) > 0)
            highest = (struct highest){path, highest.count, status.st_mtim};
        highest.count++;
    }
    return highest;
}

static bool is_later(struct timespec first, struct timespec second) {
    return first.tv_sec != second.tv_sec ? first.tv_sec > second.tv_sec
                                         : first.tv_nsec > second.tv_nsec;
}

const char *vtune_find_result(struct translation *translation, const char *path) {
    struct arena *arena = &translation->arena;
    if (access(path, F_OK) == 0)
        return path;
    const char *name = file_base_name(path), *extension = strrchr(name, '.');
    if (name != path && extension &&
        (strcmp(extension, ".vtune") == 0 || strcmp(extension, ".amplxe") == 0))
        return arena_copy(arena, path, (size_t)(name - path) - 1);
    struct highest job = find_highest(arena, path, true);
    if (!strchr(name, '@'))
        return job.count == 1 ? job.path : path;
    /* Jobs are numbered apart from single programs. */
    struct highest single = find_highest(arena, path, false);
    if (job.path && (!single.path || is_later(job.start, single.start)))
        return job.path;
    return single.path ? single.path : path;
}

struct error *vtune_add_results(struct translation *translation) {
    VECTOR_FOR_EACH (kept, &translation->kept) {
        if (strcmp(kept->name, "result-dir") != 0)
            continue;
        const char *typed = place_path(translation, kept->value);
        const char *path = vtune_find_result(translation, typed);
        TRY(compat_refuse_closed_format(path));
        translation_add(translation, "result-dir", path);
    }
    if (translation_value(translation, "result-dir"))
        return NULL;
    const char *template = place_path(translation, RESULT_DEFAULT_TEMPLATE);
    const char *path = vtune_find_result(translation, template);
    if (path != template || translation_value(translation, "user-data-dir"))
        translation_add(translation, "result-dir", path);
    return NULL;
}
