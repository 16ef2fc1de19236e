#include "base/interner.h"
#include "base/notice.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <sys/stat.h>

struct refinalization {
    char *directory;
    struct finalizer *finalizer;
    struct result *fresh;
    struct result *saved; /* NULL if there is none that can be read */
};

static void refinalization_deinit(struct refinalization *job) {
    result_destroy(job->saved);
    result_destroy(job->fresh);
    finalizer_destroy(job->finalizer);
    free(job->directory);
}

static struct error *check_directories(const char *option, const string_vector *paths) {
    struct stat status;
    VECTOR_FOR_EACH (path, paths)
        if (stat(*path, &status) != 0 || !S_ISDIR(status.st_mode))
            return error_usage("%s: '%s' is not a directory; check its name", option, *path);
    return NULL;
}

static struct error *check_collector_ended(const char *directory) {
    if (journal_parts_being_written(directory))
        return error_failure(
            "'%s' is still being collected; finalize it afterwards, or see what it "
            "holds so far with 'sonde report -r %s'",
            directory, directory);
    return NULL;
}

/* How much a result knows about each of its files, by path. More is better. */
struct grades {
    struct interner paths;
    u32_vector by_id;
};

static void grades_deinit(struct grades *grades) {
    interner_deinit(&grades->paths);
    vector_deinit(&grades->by_id);
}

static uint32_t *grade_of(struct grades *grades, const char *path, const char *build_id) {
    AUTO_FREE char *key = memory_format("%s %s", build_id, path);
    uint32_t id = interner_add(&grades->paths, key);
    if (id >= grades->by_id.count)
        vector_resize(&grades->by_id, id + 1);
    return &grades->by_id.items[id];
}

static const char *find_poorer_module(const struct result *fresh, const struct result *saved) {
    CLEANUP(grades_deinit) struct grades grades = {0};
    VECTOR_FOR_EACH (module, &fresh->modules) {
        uint32_t *grade = grade_of(&grades, module->path, module->build_id);
        *grade = MAX(*grade, module->names);
    }
    VECTOR_FOR_EACH (module, &saved->modules)
        if (*grade_of(&grades, module->path, module->build_id) < module->names)
            return module->path;
    return NULL;
}

static uint32_t source_grade(const struct result_file *file) {
    if (!file->source)
        return 0;
    return *file->note ? 1 : 2;
}

static const char *find_poorer_source(const struct result *fresh, const struct result *saved) {
    CLEANUP(grades_deinit) struct grades grades = {0};
    VECTOR_FOR_EACH (file, &fresh->files)
        *grade_of(&grades, file->path, "") =
            finalize_skipped_source(file) ? UINT32_MAX : source_grade(file);
    VECTOR_FOR_EACH (file, &saved->files)
        if (*grade_of(&grades, file->path, "") < source_grade(file))
            return file->path;
    return NULL;
}

static struct error *check_nothing_lost(const struct refinalization *job) {
    const struct result *fresh = job->fresh;
    const struct result *saved = job->saved;
    if (result_number(fresh, FACT_SAMPLES) < result_number(saved, FACT_SAMPLES) ||
        result_number(fresh, FACT_ENDED_CLEANLY) < result_number(saved, FACT_ENDED_CLEANLY))
        return error_failure("'%s' is left as it was, since its journal is damaged and now holds "
                             "less than " RESULT_DATABASE_NAME " does; reports still work",
                             job->directory);
    const char *module = find_poorer_module(fresh, saved);
    const char *path = module ? module : find_poorer_source(fresh, saved);
    if (!path)
        return NULL;
    return error_failure("'%s' is left as it was, since it would lose the %s of '%s', which has "
                         "changed or gone; name a copy's directory with %s, or delete "
                         "%s/" RESULT_DATABASE_NAME " to do without",
                         job->directory, module ? "names" : "source", path,
                         module ? "--search-dir" : "--source-search-dir", job->directory);
}

struct error *action_finalize(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    output_ignore_signals();
    const struct finalize_options *options = &invocation->finalize;
    TRY(check_directories("--search-dir", &options->search_directories));
    TRY(check_directories("--source-search-dir", &options->source_search_directories));

    CLEANUP(refinalization_deinit) struct refinalization job = {0};
    TRY(result_directory_find(invocation->result_directory, &job.directory));
    TRY(check_collector_ended(job.directory));
    TRY(finalizer_create(job.directory, options, &job.finalizer));
    TRY(finalizer_finish(job.finalizer, &job.fresh));

    struct error *unreadable = result_load(job.directory, &job.saved);
    if (!unreadable)
        TRY(check_nothing_lost(&job));
    error_destroy(unreadable);
    TRY(result_save(job.fresh));

    for (size_t i = 1; i < job.fresh->notes.count; i++)
        notice("warning: %s", job.fresh->notes.items[i].text);
    notice("finalized %s", job.directory);
    return NULL;
}
