/* Keeps the last few results open. A result is opened by the first request that wants it, while
 * others wait for that; one that has changed is opened anew, and the old one lives on until its
 * last reader is done. */
#include "server/results.h"

#include "base/clock.h"
#include "base/notice.h"
#include "finalize/finalize.h"
#include "server/results_folder.h"
#include "server/results_listing.h"
#include "store/column_cache.h"

#include <pthread.h>
#include <string.h>

#define OPEN_LIMIT 3
#define COLUMN_CACHE_BYTES (256 << 20)
/* A growing journal is read again no sooner than this, so the views of one page agree. */
#define GROWING_LIFE_NS (2 * NS_PER_S)

struct open_result {
    char *path;
    struct result_files files;
    size_t holders;     /* requests, and the list of open results */
    uint64_t opened_ns; /* 0 until the attempt has ended */
    pthread_mutex_t opening;
    struct result *result;
};

struct results {
    char *data_directory, *only;
    pthread_mutex_t lock; /* of `open`, and of each one's `holders` and `opened_ns` */
    struct open_result *open[OPEN_LIMIT]; /* the last used is first */
    pthread_mutex_t finalizing;           /* it takes much memory, so one at a time */
};

struct results *results_create(const char *data_directory, const char *only) {
    struct results *results = memory_allocate(1, sizeof *results);
    results->data_directory = memory_copy_string(data_directory);
    results->only = only ? memory_copy_string(only) : NULL;
    pthread_mutex_init(&results->lock, NULL);
    pthread_mutex_init(&results->finalizing, NULL);
    return results;
}

static void let_go(struct open_result *open) {
    if (!open || --open->holders)
        return;
    result_destroy(open->result);
    pthread_mutex_destroy(&open->opening);
    free(open->path);
    free(open);
}

void results_destroy(struct results *results) {
    if (!results)
        return;
    for (size_t i = 0; i < OPEN_LIMIT; i++)
        let_go(results->open[i]);
    pthread_mutex_destroy(&results->lock);
    pthread_mutex_destroy(&results->finalizing);
    free(results->data_directory);
    free(results->only);
    free(results);
}

static bool is_current(const struct open_result *open, const struct result_files *files) {
    bool is_growing = !files->database.st_mode && !open->files.database.st_mode &&
                      files->journal.st_ino == open->files.journal.st_ino;
    return results_folder_is_unchanged(&open->files, files) ||
           (is_growing && (!open->opened_ns || clock_now_ns() - open->opened_ns < GROWING_LIFE_NS));
}

static struct open_result *hold(struct results *results, const char *path,
                                const struct result_files *files) {
    pthread_mutex_lock(&results->lock);
    size_t place = 0;
    while (place < OPEN_LIMIT - 1 && results->open[place] &&
           strcmp(results->open[place]->path, path) != 0)
        place++;
    struct open_result *open = results->open[place];
    if (!open || strcmp(open->path, path) != 0 || !is_current(open, files)) {
        let_go(open);
        open = memory_allocate(1, sizeof *open);
        *open = (struct open_result){memory_copy_string(path), *files, .holders = 1};
        pthread_mutex_init(&open->opening, NULL);
    }
    for (; place; place--)
        results->open[place] = results->open[place - 1];
    results->open[0] = open;
    open->holders++;
    pthread_mutex_unlock(&results->lock);
    return open;
}

/* Nothing is saved, and no source is read: a journal could lead to any file. */
static struct error *read_journal(struct results *results, struct open_result *open) {
    static const struct finalize_options options = {.omits_source = true};
    pthread_mutex_lock(&results->finalizing);
    struct finalizer *finalizer = NULL;
    struct error *error = finalizer_create(open->path, &options, &finalizer);
    if (!error)
        error = finalizer_finish(finalizer, &open->result);
    finalizer_destroy(finalizer);
    pthread_mutex_unlock(&results->finalizing);
    return error;
}

static struct error *load(struct results *results, struct open_result *open) {
    if (open->result)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer unheard = {0};
    struct buffer *outer = notice_divert(&unheard);
    struct error *error = open->files.database.st_mode ? result_load(open->path, &open->result)
                                                       : read_journal(results, open);
    notice_divert(outer);
    if (!error)
        column_cache_enable(open->result, COLUMN_CACHE_BYTES);
    pthread_mutex_lock(&results->lock);
    open->opened_ns = clock_now_ns();
    pthread_mutex_unlock(&results->lock);
    return error;
}

struct error *results_list(void *context, const struct route_request *request,
                           struct buffer *json) {
    (void)request;
    const struct results *results = context;
    results_listing_write(results->data_directory, results->only, json);
    return NULL;
}

/* A result that a request reads. */
struct loan {
    struct results *results;
    struct open_result *open;
    const struct result *result;
};

static void loan_deinit(struct loan *loan) {
    pthread_mutex_lock(&loan->results->lock);
    let_go(loan->open);
    pthread_mutex_unlock(&loan->results->lock);
}

static struct error *loan_take(struct loan *loan, const char *name) {
    struct results *results = loan->results;
    if (results->only && strcmp(name, results->only) != 0)
        return error_usage("this server shows only the result %s", results->only);
    AUTO_FREE char *path = NULL;
    struct result_files files;
    TRY(results_folder_find(results->data_directory, name, &path, &files));
    loan->open = hold(results, path, &files);
    pthread_mutex_lock(&loan->open->opening);
    struct error *error = load(results, loan->open);
    loan->result = loan->open->result;
    pthread_mutex_unlock(&loan->open->opening);
    return error;
}

struct error *results_view(void *context, const struct route_request *request,
                           struct buffer *json) {
    const char *name = view_parameter(&request->parameters, "result");
    const char *baseline_name = view_parameter(&request->parameters, "baseline");
    if (!name || !*name)
        return error_usage("say which result with the parameter `result`");
    CLEANUP(loan_deinit) struct loan shown = {context};
    CLEANUP(loan_deinit) struct loan baseline = {context};
    TRY(loan_take(&shown, name));
    if (baseline_name && *baseline_name)
        TRY(loan_take(&baseline, baseline_name));
    return view_run_against(baseline.result, shown.result, request->name, &request->parameters,
                            json);
}
