#include "server/runs.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/installation.h"
#include "base/text.h"

#include "server/runs_job.h"
#include "store/result_directory.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    ACTIVE_LIMIT = 8,
    REMEMBERED_LIMIT = 24,
    LISTED_COMMAND_LIMIT = 2000
};

struct run {
    uint64_t id;
    struct run_place place;
    char *command;
    struct job *job;
};

struct runs {
    char *result_template, *data_directory, *sonde;
    run_knob_at *knob_at;
    pthread_rwlock_t lock; /* over the rest; only starting a run writes */
    VECTOR(struct run) list;
    uint64_t last_id;
};

struct runs *runs_create(const char *data_directory, run_knob_at *knob_at) {
    AUTO_FREE char *absolute = realpath(data_directory, NULL);
    const char *directory = absolute ? absolute : data_directory;
    struct runs *runs = memory_allocate(1, sizeof *runs);
    *runs = (struct runs){memory_format("%s/" RESULT_DEFAULT_TEMPLATE, directory),
                          memory_copy_string(directory), installation_path("bin/sonde"), knob_at,
                          PTHREAD_RWLOCK_INITIALIZER};
    return runs;
}

static void run_deinit(struct run *run) {
    job_destroy(run->job);
    free(run->place.directory);
    free(run->command);
}

void runs_destroy(struct runs *runs) {
    if (!runs)
        return;
    VECTOR_FOR_EACH (run, &runs->list)
        job_stop(run->job);
    VECTOR_FOR_EACH (run, &runs->list)
        run_deinit(run);
    vector_deinit(&runs->list);
    free(runs->result_template);
    free(runs->data_directory);
    free(runs->sonde);
    free(runs);
}

/* The collector is asked, since the program and `sonde command` can pause it too. */
static const char *state_of(const struct run *run, struct job_status status, bool has_result) {
    if (status.has_ended)
        return has_result ? "done" : "failed";
    if (status.is_stopping)
        return "finishing";
    if (!has_result)
        return "starting";
    AUTO_FREE char *answer = NULL;
    error_destroy(run_place_control(&run->place, CONTROL_STATUS, &answer));
    if (!answer)
        return run->place.is_wrapped ? "running" : "finishing";
    return strncmp(answer, "recording", strlen("recording")) == 0 ? "recording" : "paused";
}

static char *explain_failure(const struct run *run, struct job_status status) {
    if (status.is_stopping)
        return memory_copy_string("the run was stopped before anything was recorded");
    char *notice = job_last_notice(run->job);
    if (notice)
        return notice;
    return memory_format("%s ended with status %d before anything was recorded; see its output",
                         run->place.is_wrapped ? "the wrapper script" : "Sonde",
                         status.exit_status);
}

static json_t *describe(const struct run *run) {
    struct job_status status = job_status(run->job);
    AUTO_FREE char *result = run_place_first_result(&run->place);
    const char *directory = run->place.directory;
    const char *name = (result ? result : directory) + (file_base_name(directory) - directory);
    const char *state = state_of(run, status, result != NULL);
    AUTO_FREE char *error = strcmp(state, "failed") == 0 ? explain_failure(run, status) : NULL;
    return json_pack("{sI ss so so sf sb so? so?}", "id", (json_int_t)run->id, "state", state,
                     "result", run_output_text(name), "command", run_output_text(run->command),
                     "elapsed_s", (double)status.elapsed_ns / NS_PER_S, "stopped",
                     status.is_stopping, "exit_status",
                     status.has_ended ? json_integer(status.exit_status) : NULL, "error",
                     error ? run_output_text(error) : NULL);
}

/* Forgets the oldest run that has ended, if there are too many. */
static struct error *make_room(struct runs *runs) {
    size_t active = 0;
    struct run *oldest = NULL;
    VECTOR_FOR_EACH (run, &runs->list) {
        if (!job_status(run->job).has_ended)
            active++;
        else if (!oldest)
            oldest = run;
    }
    if (active >= ACTIVE_LIMIT)
        return error_failure("%d runs are going on, which is the limit; stop one first",
                             ACTIVE_LIMIT);
    if (oldest && runs->list.count >= REMEMBERED_LIMIT) {
        run_deinit(oldest);
        memmove(oldest, oldest + 1, (size_t)(vector_last(&runs->list) - oldest) * sizeof *oldest);
        runs->list.count--;
    }
    return NULL;
}

static struct error *start(struct runs *runs, json_t *form, json_t **answer) {
    CLEANUP(run_plan_deinit) struct run_plan plan = {0};
    TRY(run_plan_read(&plan, form, runs->data_directory));
    TRY(make_room(runs));
    /* An empty directory holds the number, and the collector may still claim it. */
    AUTO_FREE char *result = NULL;
    TRY(result_directory_create(runs->result_template, plan.analysis->suffix, &result));
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, result);
    unlink(manifest);
    struct run run = {runs->last_id + 1, {result, plan.wrapper != NULL}};
    TRY(job_start(&plan, runs->sonde, &run.place, &run.job));
    AUTO_FREE char *template = run_place_template(&run.place);
    AUTO_FREE char *command = run_plan_describe(&plan, template);
    run.command = memory_format("%.*s%s", LISTED_COMMAND_LIMIT, command,
                                strlen(command) > LISTED_COMMAND_LIMIT ? "..." : "");
    run.place.directory = memory_copy_string(result);
    runs->last_id = run.id;
    vector_push(&runs->list, run);
    *answer = describe(vector_last(&runs->list));
    return NULL;
}

static struct error *preview(const struct runs *runs, json_t *form, json_t **answer) {
    CLEANUP(run_plan_deinit) struct run_plan plan = {0};
    TRY(run_plan_read(&plan, form, runs->data_directory));
    AUTO_FREE char *command = run_plan_describe(&plan, runs->result_template);
    *answer = json_pack("{so}", "command", run_output_text(command));
    return NULL;
}

static const struct run *find(const struct runs *runs, uint64_t id) {
    VECTOR_FOR_EACH (run, &runs->list)
        if (run->id == id)
            return run;
    return NULL;
}

static struct error *unknown_run(void) {
    return error_usage("the server knows no such run; it remembers the last %d since it started",
                       REMEMBERED_LIMIT);
}

static struct error *read_number(const struct route_request *request, const char *name,
                                 uint64_t *number) {
    const char *text = view_parameter(&request->parameters, name);
    if (text && (!*text || text[strspn(text, "0123456789")]))
        return error_usage("'%s' is no %s; give a whole number", text, name);
    *number = text ? strtoull(text, NULL, 10) : 0;
    return NULL;
}

static struct error *follow(const struct runs *runs, const struct route_request *request,
                            json_t **answer) {
    uint64_t id = 0, offset = 0;
    TRY(read_number(request, "id", &id));
    TRY(read_number(request, "offset", &offset));
    const struct run *run = find(runs, id);
    if (!run)
        return unknown_run();
    /* In this order, a run that has ended comes with the last of its output. */
    *answer = describe(run);
    json_object_set_new(*answer, "output", job_read_output(run->job, offset));
    return NULL;
}

static struct error *control(const struct runs *runs, json_t *body, enum control_verb verb,
                             json_t **answer) {
    const struct run *run = find(runs, (uint64_t)json_integer_value(json_object_get(body, "id")));
    if (!run)
        return unknown_run();
    AUTO_FREE char *reply = NULL;
    if (verb == CONTROL_STOP)
        job_stop(run->job);
    else
        TRY(run_place_control(&run->place, verb, &reply));
    *answer = describe(run);
    return NULL;
}

static json_t *list(const struct runs *runs) {
    json_t *all = json_array();
    for (size_t i = runs->list.count; i-- > 0;)
        json_array_append_new(all, describe(&runs->list.items[i]));
    return json_pack("{so}", "runs", all);
}

static bool is_route(const struct route_request *request, const char *rest) {
    return strcmp(request->name + strlen(RUNS_ROUTE_PREFIX), rest) == 0;
}

static struct error *answer_get(struct runs *runs, const struct route_request *request,
                                json_t **answer) {
    if (is_route(request, "/state"))
        return follow(runs, request, answer);
    if (is_route(request, ""))
        *answer = list(runs);
    else if (is_route(request, "/choices"))
        *answer = run_choices_list(runs->knob_at);
    else if (is_route(request, "/processes"))
        *answer = run_choices_processes();
    else
        return error_usage("there is no route GET %s; see docs/api.md", request->name);
    return NULL;
}

static struct error *answer_post(struct runs *runs, const struct route_request *request,
                                 json_t **answer) {
    if (is_route(request, "/start"))
        return start(runs, request->body, answer);
    if (is_route(request, "/preview"))
        return preview(runs, request->body, answer);
    if (is_route(request, "/pause"))
        return control(runs, request->body, CONTROL_PAUSE, answer);
    if (is_route(request, "/resume"))
        return control(runs, request->body, CONTROL_RESUME, answer);
    if (is_route(request, "/stop"))
        return control(runs, request->body, CONTROL_STOP, answer);
    return error_usage("there is no route POST %s; see docs/api.md", request->name);
}

static void deliver(json_t *answer, struct buffer *json) {
    AUTO_FREE char *text = json_dumps(answer, JSON_COMPACT | JSON_REAL_PRECISION(9));
    if (text)
        buffer_append_text(json, text);
    json_decref(answer);
}

struct error *runs_get(void *context, const struct route_request *request, struct buffer *json) {
    struct runs *runs = context;
    json_t *answer = NULL;
    pthread_rwlock_rdlock(&runs->lock);
    struct error *error = answer_get(runs, request, &answer);
    pthread_rwlock_unlock(&runs->lock);
    deliver(answer, json);
    return error;
}

struct error *runs_post(void *context, const struct route_request *request, struct buffer *json) {
    struct runs *runs = context;
    json_t *answer = NULL;
    if (is_route(request, "/start"))
        pthread_rwlock_wrlock(&runs->lock);
    else
        pthread_rwlock_rdlock(&runs->lock);
    struct error *error = answer_post(runs, request, &answer);
    pthread_rwlock_unlock(&runs->lock);
    deliver(answer, json);
    return error;
}
