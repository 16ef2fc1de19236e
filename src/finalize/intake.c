#include "finalize/intake.h"

#include "store/sample_block.h"

#include <inttypes.h>

/* Many threads may wait all the time, and must not crowd out the code that ran. */
#define WAIT_HEAT_DIVISOR 4

static void take_fact(void *context, const char *key, const char *value) {
    struct intake *intake = context;
    job_take_fact(&intake->job, intake->result, key, value);
}

static void take_note(void *context, const char *text) {
    const struct intake *intake = context;
    result_add_note(intake->result, "%s", text);
}

static void take_module(void *context, const struct journal_module *module) {
    const struct intake *intake = context;
    namer_add_module(intake->namer, module);
}

static void rename_to(struct result *result, const char **name, const char *text) {
    if (!*name || strcmp(*name, text) != 0)
        *name = arena_copy_string(&result->arena, text);
}

static void take_thread(void *context, const struct journal_thread *thread) {
    struct intake *intake = context;
    struct result *result = intake->result;
    uint32_t process =
        map_intern(&intake->process_ids, thread->process, (uint32_t)result->processes.count);
    if (process == result->processes.count)
        vector_push(&result->processes, (struct result_process){.pid = thread->pid});
    rename_to(result, &result->processes.items[process].name, thread->process_name);

    if (thread->id >= result->threads.count)
        vector_resize(&result->threads, (size_t)thread->id + 1);
    struct result_thread *row = &result->threads.items[thread->id];
    *row = (struct result_thread){.process = process,
                                  .tid = thread->tid,
                                  .name = row->name,
                                  .begin_ns = thread->begin_ns,
                                  .end_ns = thread->end_ns,
                                  .continues = thread->continues,
                                  .last_trace_block = row->last_trace_block};
    rename_to(result, &row->name, thread->name);
}

static void take_location(void *context, uint32_t id, frame_code frame) {
    struct intake *intake = context;
    vector_resize(&intake->frames, (size_t)id + 1);
    intake->frames.items[id] = frame;
}

static void take_stack(void *context, uint32_t id, uint32_t parent, uint32_t location) {
    struct intake *intake = context;
    (void)id;
    frame_code frame = intake->frames.items[location];
    bool is_whole = parent ? intake->stack_is_whole.items[parent]
                           : frame != frame_make(0, MARKER_INCOMPLETE) &&
                                 frame != frame_make(0, MARKER_DAMAGED);
    /* Sonde's calls within itself are one frame. */
    struct result_stack caller = intake->result->stacks.items[parent];
    if (parent && namer_is_sonde(intake->namer, frame) &&
        namer_is_sonde(intake->namer, intake->frames.items[caller.location]))
        parent = caller.parent;
    vector_push(&intake->result->stacks, (struct result_stack){parent, location});
    vector_push(&intake->stack_is_whole, is_whole);
    vector_push(&intake->stack_ns, 0);
}

static void store_series(struct intake *intake, enum series series) {
    sample_vector *rows = &intake->series[series];
    if (!intake->error && rows->count)
        intake->error = sample_block_add(intake->result, series, rows->items, rows->count);
    rows->count = 0;
}

static void take_rows(void *context, enum series series, const struct sample *rows, size_t count) {
    struct intake *intake = context;
    for (const struct sample *row = rows; row < rows + count; row++) {
        intake->last_frame = MAX(intake->last_frame, row->frame);
        /* So that the source of a costly wait is saved too. */
        if ((series == SERIES_WAITS || series == SERIES_MPI_CALLS) && row->stack) {
            intake->stack_ns.items[row->stack] += row->weight_ns / WAIT_HEAT_DIVISOR;
            intake->stack_ns.items[row->holder] +=
                row->holder ? row->weight_ns / WAIT_HEAT_DIVISOR : 0;
        }
        bool has_measure =
            series == SERIES_EVENTS || series == SERIES_ALLOCATED || series == SERIES_IO;
        if (has_measure && row->stack)
            intake->stack_ns.items[row->stack] += row->weight_ns / WAIT_HEAT_DIVISOR + 1;
        vector_push(&intake->series[series], *row);
        if (intake->series[series].count == SAMPLE_BLOCK_CAPACITY)
            store_series(intake, series);
    }
}

static void take_samples(void *context, const struct sample *samples, size_t count) {
    struct intake *intake = context;
    struct ledger *ledger = job_ledger(&intake->job);
    ledger->samples += count;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        intake->stack_ns.items[sample->stack] += sample->weight_ns;
        ledger->attributed_ns += sample->weight_ns;
        if (intake->stack_is_whole.items[sample->stack])
            ledger->complete_ns += sample->weight_ns;
    }
    take_rows(intake, SERIES_SAMPLES, samples, count);
}

static void take_object(void *context, const struct journal_object *object) {
    struct intake *intake = context;
    struct result *result = intake->result;
    vector_push(&result->objects,
                (struct result_object){.name = arena_copy_string(&result->arena, object->label),
                                       .kind = arena_copy_string(&result->arena, object->kind),
                                       .role = object->role,
                                       .process = result->threads.items[object->thread].process,
                                       .address = object->address,
                                       .origin = object->origin,
                                       .size = object->size});
    vector_push(&intake->object_clues, (struct object_clues){object->variable, object->saw_making});
}

static void take_task(void *context, const struct journal_task *task) {
    struct intake *intake = context;
    struct result *result = intake->result;
    uint32_t name = interner_add(&intake->task_names, task->name);
    if (name > intake->namesakes.count)
        vector_push(&intake->namesakes, task->id);
    vector_push(&result->tasks,
                (struct result_task){task->parent, intake->namesakes.items[name - 1],
                                     arena_copy_string(&result->arena, task->name)});
}

static void store_runs(struct intake *intake) {
    if (!intake->error && intake->runs.count)
        intake->error =
            sample_block_add_runs(intake->result, intake->runs.items, intake->runs.count);
    intake->runs.count = 0;
}

static void take_runs(void *context, const struct task_run *runs, size_t count) {
    struct intake *intake = context;
    for (const struct task_run *run = runs; run < runs + count; run++) {
        ++*(run->task ? &intake->task_runs : &intake->frame_runs);
        intake->last_frame = MAX(intake->last_frame, run->frame);
        vector_push(&intake->runs, sample_from_run(run));
        if (intake->runs.count == SAMPLE_BLOCK_CAPACITY)
            store_runs(intake);
    }
}

static void take_code(void *context, const struct journal_code *code) {
    code_names_add(&((struct intake *)context)->code_names, code);
}

static void take_counter(void *context, const struct journal_counter *counter) {
    struct result *result = ((struct intake *)context)->result;
    vector_push(&result->counters,
                (struct result_counter){counter->time_ns,
                                        arena_copy_string(&result->arena, counter->name),
                                        counter->updates, real_to_bits(counter->least),
                                        real_to_bits(counter->most), real_to_bits(counter->last)});
}

static void take_totals(void *context, const struct journal_totals *totals) {
    struct intake *intake = context;
    ledger_add_totals(job_ledger(&intake->job), totals);
}

static void take_mark(void *context, const struct journal_mark *mark) {
    struct result *result = ((struct intake *)context)->result;
    vector_push(&result->marks,
                (struct result_mark){mark->time_ns, mark->kind,
                                     arena_copy_string(&result->arena, mark->label)});
}

static void take_rank(void *context, const struct journal_rank *rank) {
    job_take_rank(((struct intake *)context)->result, rank);
}

static void take_trace(void *context, uint32_t thread, const struct trace_event *event) {
    struct intake *intake = context;
    if (!intake->error)
        intake->error = trace_intake_add(&intake->trace, intake->result, thread, event);
}

struct journal_visitor intake_init(struct intake *intake, struct namer *namer) {
    *intake = (struct intake){.result = namer->result, .namer = namer};
    vector_resize(&intake->frames, 1);
    vector_resize(&intake->stack_ns, 1);
    vector_resize(&intake->stack_is_whole, 1);
    return (struct journal_visitor){.context = intake,
                                    .fact = take_fact,
                                    .note = take_note,
                                    .module = take_module,
                                    .thread = take_thread,
                                    .location = take_location,
                                    .stack = take_stack,
                                    .samples = take_samples,
                                    .totals = take_totals,
                                    .mark = take_mark,
                                    .task = take_task,
                                    .runs = take_runs,
                                    .code = take_code,
                                    .counter = take_counter,
                                    .object = take_object,
                                    .rows = take_rows,
                                    .rank = take_rank,
                                    .trace = take_trace};
}

void intake_deinit(struct intake *intake) {
    job_deinit(&intake->job);
    trace_intake_deinit(&intake->trace);
    vector_deinit(&intake->frames);
    vector_deinit(&intake->stack_ns);
    vector_deinit(&intake->stack_is_whole);
    for (enum series series = 0; series < SERIES_COUNT; series++)
        vector_deinit(&intake->series[series]);
    vector_deinit(&intake->object_clues);
    vector_deinit(&intake->runs);
    vector_deinit(&intake->namesakes);
    interner_deinit(&intake->task_names);
    code_names_deinit(&intake->code_names);
    map_deinit(&intake->process_ids);
    error_destroy(intake->error);
}

void intake_begin_part(struct intake *intake, const struct journal_part *part) {
    job_begin_part(&intake->job, intake->result, part->number, clock_map_apply(&part->clock, 0));
}

void intake_end_part(struct intake *intake, bool is_whole) {
    job_end_part(&intake->job, intake->result, is_whole);
    if (!intake->error)
        intake->error = trace_intake_flush(&intake->trace, intake->result);
}

bool intake_name_location(struct intake *intake) {
    size_t id = intake->result->locations.count;
    if (id >= intake->frames.count)
        return false;
    vector_push(&intake->result->locations, namer_locate(intake->namer, intake->frames.items[id]));
    return true;
}

/* Time that no sample saw is not known to be outside all tasks. */
static void put_in_unknown_task(struct intake *intake, size_t first_sample) {
    uint32_t task = (uint32_t)intake->result->tasks.count;
    vector_push(
        &intake->result->tasks,
        (struct result_task){0, task, marker_name(MARKER_UNATTRIBUTED), MARKER_UNATTRIBUTED});
    for (size_t i = first_sample; i < intake->series[SERIES_SAMPLES].count; i++)
        intake->series[SERIES_SAMPLES].items[i].task = task;
}

struct error *intake_close(struct intake *intake) {
    struct result *result = intake->result;
    if (job_has_unattributed_time(&intake->job)) {
        uint32_t location = (uint32_t)intake->frames.count;
        uint32_t stack = (uint32_t)result->stacks.count;
        take_location(intake, location, frame_make(0, MARKER_UNATTRIBUTED));
        take_stack(intake, stack, 0, location);
        size_t first = intake->series[SERIES_SAMPLES].count;
        job_spread(&intake->job, result, stack, &intake->series[SERIES_SAMPLES]);
        if (result->tasks.count > 1)
            put_in_unknown_task(intake, first);
    }
    for (enum series series = 0; series < SERIES_COUNT; series++)
        store_series(intake, series);

    store_runs(intake);
    struct ledger total = job_total(&intake->job);
    ledger_write_facts(&total, result);
    if (intake->trace.event_count)
        result_set_fact(result, FACT_TRACE_EVENTS, "%" PRIu64, intake->trace.event_count);
    result_set_fact(result, FACT_LAST_FRAME, "%" PRIu32, intake->last_frame);
    result_set_fact(result, FACT_TASK_RUNS, "%" PRIu64, intake->task_runs);
    result_set_fact(result, FACT_FRAME_RUNS, "%" PRIu64, intake->frame_runs);
    struct error *error = intake->error;
    intake->error = NULL;
    return error;
}
