/* How `vtune` names a new result, and finds an old one. */
#include "base/file.h"
#include "base/spelling.h"
#include "collect/launcher.h"
#include "compat/vtune.h"
#include "store/job_manifest.h"

#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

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
    for (const char *rest = template; *rest;) {
        size_t length = strncmp(rest, "{at}", 4) == 0 ? 4 : strspn(rest, "@");
        if (length)
            buffer_append_text(&pattern, *rest == '@' ? "[0-9@]*" : "*");
        else
            buffer_format(&pattern, "%s%c", strchr("*?[\\", *rest) ? "\\" : "", *rest);
        rest += MAX(length, 1);
    }
    buffer_format(&pattern, "%s/" RESULT_MANIFEST_NAME, ending);
    if (glob(buffer_text(&pattern), 0, NULL, manifests) != 0)
        manifests->gl_pathc = 0;
}

static const char *result_at(struct arena *arena, const glob_t *manifests, size_t index) {
    const char *path = manifests->gl_pathv[index];
    return arena_copy(arena, path, strlen(path) - strlen("/" RESULT_MANIFEST_NAME));
}

/* The host in the name of a result that the job has made, or NULL. */
static const char *find_job_host(struct arena *arena, const char *template,
                                 const struct result_seat *seat) {
    CLEANUP(globfree) glob_t manifests = {0};
    list_results(template, ".*", &manifests);
    for (size_t i = manifests.gl_pathc; i--;) {
        const char *path = result_at(arena, &manifests, i);
        enum seat_state state = job_manifest_read(path, seat).state;
        if (state != SEAT_FREE && state != SEAT_TAKEN)
            continue;
        const char *dot = strchr(file_base_name(path), '.');
        for (const char *own = file_base_name(template); dot && (own = strchr(own, '.')); own++)
            dot = strchr(dot + 1, '.');
        if (dot)
            return dot + 1;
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

/* NULL if there is none. */
static const char *highest_result(struct arena *arena, const char *template, const char *ending,
                                  size_t *count) {
    CLEANUP(globfree) glob_t manifests = {0};
    list_results(template, ending, &manifests);
    const char *highest = NULL;
    for (size_t i = 0; i < manifests.gl_pathc; i++) {
        const char *path = result_at(arena, &manifests, i);
        highest = !highest || strverscmp(path, highest) > 0 ? path : highest;
    }
    *count = manifests.gl_pathc;
    return highest;
}

const char *vtune_find_result(struct translation *translation, const char *path) {
    struct arena *arena = &translation->arena;
    if (access(path, F_OK) == 0)
        return path;
    const char *name = file_base_name(path), *extension = strrchr(name, '.');
    if (name != path && extension &&
        (strcmp(extension, ".vtune") == 0 || strcmp(extension, ".amplxe") == 0))
        return arena_copy(arena, path, (size_t)(name - path) - 1);
    size_t count = 0;
    bool is_numbered = strchr(name, '@');
    const char *found = is_numbered ? highest_result(arena, path, "", &count) : NULL;
    found = found ? found : highest_result(arena, path, ".*", &count);
    return found && (is_numbered || count == 1) ? found : path;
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
