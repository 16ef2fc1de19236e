#include "compat/advisor_project.h"

#include "base/clock.h"
#include "collect/launcher.h"
#include "compat/compat.h"
#include "store/job_manifest.h"
#include "store/journal_parts.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

/* Outside a job, and within one. */
static const char *const experiments[] = {"e000", "rank.0"};

struct error *advisor_project_check(const char *project) {
    TRY(compat_refuse_closed_format(project));
    for (size_t i = 0; i < COUNT_OF(experiments); i++) {
        AUTO_FREE char *path = memory_format("%s/%s", project, experiments[i]);
        TRY(compat_refuse_closed_format(path));
    }
    return NULL;
}

struct error *advisor_project_check_name(const char *project) {
    if (!strstr(project, "{at}"))
        return NULL;
    return error_usage("a project holds all analyses, so {at} stands for none; "
                       "leave it out of --project-dir %s",
                       project);
}

static const char *experiment_path(struct arena *arena, const char *project, size_t index) {
    size_t length = strlen(project);
    while (length && project[length - 1] == '/')
        length--;
    return arena_format(arena, "%.*s/%s", (int)length, project, experiments[index]);
}

const char *advisor_project_template(struct arena *arena, const char *project, const char *prefix) {
    return arena_format(arena, "%s/%s@@@",
                        experiment_path(arena, project, launcher_peek_place().key != 0), prefix);
}

/* 0 if it is no result, or one that this rank has yet to join. */
static uint64_t start_ns_of(const char *path) {
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    struct stat status;
    if (stat(manifest, &status) != 0)
        return 0;
    struct launcher_place place = launcher_peek_place();
    struct result_seat seat = {place.key, place.rank};
    if (place.key && job_manifest_read(path, &seat).state == SEAT_FREE)
        return 0;
    uint64_t start_ns = journal_start_unix_ns(path);
    return start_ns ? start_ns : clock_timespec_ns(status.st_mtim);
}

const char *advisor_project_newest(struct arena *arena, const char *project, const char *prefix) {
    const char *newest = NULL;
    uint64_t newest_ns = 0;
    for (size_t i = 0; i < COUNT_OF(experiments); i++) {
        const char *experiment = experiment_path(arena, project, i);
        DIR *folder = opendir(experiment);
        if (!folder)
            continue;
        for (const struct dirent *entry; (entry = readdir(folder));) {
            if (entry->d_name[0] == '.' || strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
                continue;
            const char *path = arena_format(arena, "%s/%s", experiment, entry->d_name);
            uint64_t start_ns = start_ns_of(path);
            newest = start_ns > newest_ns ? path : newest;
            newest_ns = MAX(start_ns, newest_ns);
        }
        closedir(folder);
    }
    return newest;
}
