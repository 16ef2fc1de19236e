/* Opens a result, and finalizes it first where that is still to do. */
#include "base/notice.h"
#include "finalize/finalize.h"
#include "store/result_directory.h"

#include <unistd.h>

static struct error *rebuild(const char *directory, const struct finalize_options *options,
                             struct result **result) {
    struct finalizer *finalizer = NULL;
    TRY(finalizer_create(directory, options, &finalizer));
    struct error *error = finalizer_finish(finalizer, result);
    bool is_lasting = !error && finalizer_saw_all(finalizer);
    finalizer_destroy(finalizer);
    if (!is_lasting || access(directory, W_OK) != 0)
        return error;
    error = result_save(*result);
    if (error)
        notice("%s", error->message);
    error_destroy(error);
    return NULL;
}

struct error *finalize_open(const char *directory, const struct finalize_options *options,
                            struct result **result) {
    struct error *error = result_load(directory, result);
    if (!error && (options->search_directories.count || options->source_search_directories.count))
        notice("warning: %s is finalized already, so no directory was searched; give the same "
               "option to 'sonde finalize -r %s'",
               directory, directory);
    if (!error || error->kind != ERROR_DAMAGED)
        return error;
    error_destroy(error);
    AUTO_FREE char *database = memory_format("%s/" RESULT_DATABASE_NAME, directory);
    bool was_damaged = access(database, F_OK) == 0;
    TRY(rebuild(directory, options, result));
    if (was_damaged)
        notice("%s is damaged, so the result was made again from its journal", database);
    return NULL;
}
