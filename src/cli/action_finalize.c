#include "base/clock.h"
#include "base/interner.h"
#include "base/notice.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "store/job_files.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <sys/stat.h>
#include <unistd.h>

/* Each worker skims all the journals before its own, so more would only load the file system. */
#define WORKER_LIMIT 32
#define LEADER_WAIT_NS (2 * NS_PER_S)
#define LEADER_POLL_US 10000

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
        result_number(fresh, FACT_ENDED_CLEANLY) < result_number(saved, FACT_ENDED_CLEANLY) ||
        fresh->stretches.count < saved->stretches.count)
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

static struct error *finalize(struct refinalization *job, const struct finalize_options *options) {
    TRY(finalizer_create(job->directory, options, &job->finalizer));
    TRY(finalizer_finish(job->finalizer, &job->fresh));

    struct error *unreadable = result_load(job->directory, &job->saved);
    if (!unreadable)
        TRY(check_nothing_lost(job));
    error_destroy(unreadable);
    TRY(result_save(job->fresh));

    for (size_t i = 1; i < job->fresh->notes.count; i++)
        notice("warning: %s", job->fresh->notes.items[i].text);
    size_t shares = finalizer_share_count(job->finalizer);
    if (shares)
        notice("finalized %s; other ranks prepared %zu of its %zu traces", job->directory, shares,
               finalizer_part_count(job->finalizer));
    else
        notice("finalized %s", job->directory);
    return NULL;
}

static struct error *find_ended(const struct invocation *invocation, char **directory) {
    const struct finalize_options *options = &invocation->finalize;
    TRY(check_directories("--search-dir", &options->search_directories));
    TRY(check_directories("--source-search-dir", &options->source_search_directories));
    TRY(result_directory_find(invocation->result_directory, directory));
    return check_collector_ended(*directory);
}

/* Rank 0 keeps the job's folder for as long as it takes shares. */
static bool await_leader(const char *directory) {
    uint64_t deadline_ns = clock_now_ns() + LEADER_WAIT_NS;
    for (; !job_files_has(directory, "."); usleep(LEADER_POLL_US))
        if (clock_now_ns() > deadline_ns)
            return false;
    return true;
}

static struct error *assist_leader(const struct invocation *invocation,
                                   struct launcher_place place) {
    uint32_t worker_count = MIN(place.size, WORKER_LIMIT);
    CLEANUP(refinalization_deinit) struct refinalization job = {0};
    if (place.rank >= worker_count)
        return NULL;
    TRY(find_ended(invocation, &job.directory));
    if (!await_leader(job.directory))
        return NULL;
    TRY(finalizer_create(job.directory, &invocation->finalize, &job.finalizer));
    finalizer_prepare_shares(job.finalizer, place.rank, worker_count);
    return NULL;
}

/* Under a launcher, rank 0 waits for no other: it does itself whatever they have not done yet, and
 * it alone tells of errors. */
struct error *action_finalize(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    output_ignore_signals();
    struct launcher_place place = launcher_take_place();
    if (place.rank) {
        error_destroy(assist_leader(invocation, place));
        return NULL;
    }
    struct finalize_options options = invocation->finalize;
    options.takes_shares = place.size > 1;
    CLEANUP(refinalization_deinit) struct refinalization job = {0};
    TRY(find_ended(invocation, &job.directory));
    if (options.takes_shares)
        job_files_create(job.directory);
    struct error *error = finalize(&job, &options);
    job_files_remove(job.directory);
    return error;
}
