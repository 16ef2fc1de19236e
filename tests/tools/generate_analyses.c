/* Copies a result of generate_result, and adds what the other analyses record, so that each report
 * but MPI's has rows. There are more objects where there are more functions, and more rows where
 * there are more samples. */
#include "base/clock.h"
#include "store/result_directory.h"
#include "store/sample_block.h"

#include <inttypes.h>
#include <stdio.h>

#define FUNCTIONS_PER_OBJECT 100
#define SAMPLES_PER_ROW 8
#define SAMPLES_PER_FRAME 100
#define ROOT_TASKS 4
#define ENTRIES 1000
#define TRIPS UINT64_C(100)

/* Offsets in each function's code. */
#define LOOP_BEGIN 16
#define LOOP_END 60
#define CODE_SIZE 64

enum object_group {
    LOCKS,
    REGIONS,
    FILES,
    ARRAYS,
    GROUP_COUNT,
};

struct generator {
    struct result *result;
    uint32_t group_size;
    uint64_t samples, runs; /* so far */
};

static uint32_t pick(const struct generator *generator, enum object_group group, uint32_t seed) {
    return 1 + group * generator->group_size + seed % generator->group_size;
}

static void add_names(struct generator *generator) {
    static const struct result_object models[GROUP_COUNT] = {
        [LOCKS] = {"lock", "Mutex", ROLE_LOCK},
        [REGIONS] = {"region", "Parallel Region", ROLE_REGION},
        [FILES] = {"/data/file", FILE_KIND_STORAGE, ROLE_IO},
        [ARRAYS] = {"array", DATA_KIND_HEAP, ROLE_DATA, .size = 1 << 20},
    };
    struct result *result = generator->result;
    for (int group = 0; group < GROUP_COUNT; group++)
        for (uint32_t i = 0; i < generator->group_size; i++) {
            struct result_object object = models[group];
            object.name = arena_format(&result->arena, "%s%u", object.name, i);
            object.process = 1;
            object.origin = 1 + i % (uint32_t)(result->stacks.count - 1);
            vector_push(&result->objects, object);
        }
    for (uint32_t id = 1; id <= generator->group_size; id++)
        vector_push(
            &result->tasks,
            (struct result_task){id / ROOT_TASKS, id, arena_format(&result->arena, "task%u", id)});
    for (uint64_t i = 0; i < result_number(result, FACT_SAMPLES) / SAMPLES_PER_FRAME; i++)
        vector_push(&result->counters,
                    (struct result_counter){
                        i * NS_PER_MS, result->tasks.items[1 + i % generator->group_size].name, 1});
}

/* The row of a series that goes with a sample. */
static struct sample derive(const struct generator *generator, enum series series,
                            struct sample row) {
    uint32_t stack = row.stack;
    row.data = 0;
    row.count = 1;
    switch (series) {
    case SERIES_WAITS:
        row.object = pick(generator, LOCKS, stack);
        row.holder = generator->result->stacks.items[stack].parent;
        return row;
    case SERIES_STATES:
        return (struct sample){row.time_ns, row.weight_ns, row.thread,
                               .value = stack % STATE_COUNT};
    case SERIES_CONCURRENCY:
        return (struct sample){row.time_ns, row.weight_ns / 2, .value = row.cpu};
    case SERIES_REGIONS:
        row.value = (uint32_t)generator->result->threads.count - 1;
        return row;
    case SERIES_IO:
        row.object = pick(generator, FILES, stack);
        row.peer = stack % IO_DIRECTION_COUNT;
        row.value = row.peer == IO_OTHER ? 0 : BUFSIZ;
        return row;
    case SERIES_CALLS:
        row.value = TRIPS;
        return row;
    default:
        return row;
    }
}

static struct error *add_rows(struct generator *generator, struct sample *samples, size_t count) {
    static const enum series derived[] = {
        SERIES_WAITS,  SERIES_STATES,    SERIES_CONCURRENCY, SERIES_REGIONS, SERIES_CALLS,
        SERIES_EVENTS, SERIES_ALLOCATED, SERIES_AT_PEAK,     SERIES_AT_EXIT, SERIES_IO};
    for (struct sample *sample = samples; sample < samples + count; sample++) {
        sample->task = 1 + sample->stack % generator->group_size;
        sample->frame = (uint32_t)(1 + generator->samples++ / SAMPLES_PER_FRAME);
        sample->region = pick(generator, REGIONS, sample->stack);
        sample->data = pick(generator, ARRAYS, sample->stack);
    }
    TRY(sample_block_add(generator->result, SERIES_SAMPLES, samples, count));

    size_t few = count / SAMPLES_PER_ROW;
    AUTO_FREE struct sample *rows = memory_allocate(few + 1, sizeof *rows);
    for (size_t series = 0; series < COUNT_OF(derived); series++) {
        for (size_t i = 0; i < few; i++)
            rows[i] = derive(generator, derived[series], samples[i * SAMPLES_PER_ROW]);
        TRY(sample_block_add(generator->result, derived[series], rows, few));
    }
    for (size_t i = 0; i < few; i++) {
        const struct sample *sample = &samples[i * SAMPLES_PER_ROW];
        bool is_frame = generator->runs++ % 2;
        rows[i] = sample_from_run(&(struct task_run){sample->time_ns, NS_PER_MS + sample->stack,
                                                     sample->thread, is_frame ? 0 : sample->task,
                                                     sample->frame});
    }
    return sample_block_add_runs(generator->result, rows, few);
}

static struct error *add_series(struct generator *generator, const struct result *model) {
    AUTO_FREE uint32_t *values = memory_allocate(SAMPLE_BLOCK_CAPACITY, sizeof *values);
    AUTO_FREE struct sample *samples = memory_allocate(SAMPLE_BLOCK_CAPACITY, sizeof *samples);
    generator->result->blocks.count = 1;
    for (size_t id = 1; id < model->blocks.count; id++) {
        const struct result_block *block = &model->blocks.items[id];
        for (int column = SAMPLE_TIME; column <= SAMPLE_CPU; column++) {
            TRY(sample_block_read(model, block, column, values));
            for (size_t i = 0; i < block->count; i++)
                if (column == SAMPLE_TIME)
                    samples[i].time_ns = block->begin_ns + values[i] * NS_PER_US;
                else
                    sample_set(&samples[i], column, values[i]);
        }
        TRY(add_rows(generator, samples, block->count));
    }
    return NULL;
}

/* Each thread ends in a wait for the lock that the next one holds. */
static struct error *add_deadlock(const struct generator *generator) {
    struct result *result = generator->result;
    uint32_t count = MIN((uint32_t)result->threads.count - 1, generator->group_size);
    AUTO_FREE struct sample *rows = memory_allocate(count, sizeof *rows);
    for (uint32_t ahead = 0; ahead < 2; ahead++) {
        for (uint32_t i = 0; i < count; i++)
            rows[i] = (struct sample){
                .thread = i + 1, .stack = 1, .object = pick(generator, LOCKS, (i + ahead) % count)};
        TRY(sample_block_add(result, ahead ? SERIES_BLOCKED : SERIES_HELD, rows, count));
    }
    return NULL;
}

/* Makes each saved function a loop that sums an array, and has it counted and watched. */
static struct error *add_loops(struct result *result) {
    static const uint8_t add_double[] = {0xf2, 0x0f, 0x58, 0x07}, step[] = {0x48, 0x83, 0xc7, 0x08},
                         repeat[] = {0x66, 0x90, 0x75, (uint8_t)(LOOP_BEGIN - LOOP_END)},
                         leave[] = {0x0f, 0x1f, 0x00, 0xc3};
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    while (bytes.size < LOOP_END - sizeof step - sizeof repeat)
        buffer_append(&bytes, add_double, sizeof add_double);
    buffer_append(&bytes, step, sizeof step);
    buffer_append(&bytes, repeat, sizeof repeat);
    buffer_append(&bytes, leave, sizeof leave);
    uint32_t blob = 0;
    TRY(result_add_blob(result, buffer_span(&bytes), &blob));

    for (uint32_t module = 1; module < result->modules.count; module++)
        for (size_t id = 1; id < result->code.count; id++) {
            struct result_code *code = &result->code.items[id];
            if (result->functions.items[code->function].module != module)
                continue;
            uint64_t loop = code->address + LOOP_BEGIN;
            code->bytes = blob;
            vector_push(&result->stretches,
                        (struct result_stretch){module, LOOP_BEGIN, code->address, ENTRIES});
            vector_push(&result->stretches,
                        (struct result_stretch){module, LOOP_END - LOOP_BEGIN, loop,
                                                ENTRIES * TRIPS, ENTRIES * (TRIPS - 1)});
            vector_push(&result->stretches,
                        (struct result_stretch){module, CODE_SIZE - LOOP_END,
                                                code->address + LOOP_END, ENTRIES});
            vector_push(&result->chosen_loops, (struct result_chosen_loop){module, true, loop});
            vector_push(&result->watched_loops,
                        (struct result_watched_loop){module, 0, loop, 1, TRIPS, TRIPS});
            vector_push(&result->dependences,
                        (struct result_dependence){module, DEPENDENCE_REDUCTION, CARRIER_REGISTER,
                                                   module, module, loop, loop, loop, 1, 1, "+"});
            vector_push(&result->strides, (struct result_stride){module, STRIDE_UNIT, false, loop,
                                                                 loop, sizeof(double)});
        }
    for (uint32_t kind = 0; kind < ROOF_KIND_COUNT; kind++)
        vector_push(&result->roofs,
                    (struct result_roof){kind, 1, NS_PER_S * (ROOF_KIND_COUNT - kind),
                                         roof_is_bandwidth(kind) ? UINT64_C(1) << 3 * kind : 0});
    return NULL;
}

static void add_facts(const struct generator *generator) {
    struct result *result = generator->result;
    result_set_fact(result, FACT_ANALYSIS, "threading");
    result_set_fact(result, FACT_EVENT "0", "page-faults");
    result_set_fact(result, FACT_EVENT_PERIOD "0", "%" PRIu64, NS_PER_MS);
    result_set_fact(result, FACT_LAST_FRAME, "%" PRIu64,
                    1 + generator->samples / SAMPLES_PER_FRAME);
    result_set_fact(result, FACT_TASK_RUNS, "%" PRIu64, (generator->runs + 1) / 2);
    result_set_fact(result, FACT_FRAME_RUNS, "%" PRIu64, generator->runs / 2);
    result_set_fact(result, FACT_COUNTED_JOB_SIZE, "1");
    result_set_fact(result, FACT_FORK_JOIN_NS "2", "1000");
    for (size_t id = 1; id < result->threads.count; id++)
        result->threads.items[id].end_ns = result_number(result, FACT_ELAPSED_NS);
}

static struct error *generate(struct generator *generator, const struct result *model,
                              const char *directory) {
    AUTO_FREE char *path = NULL;
    TRY(result_directory_create(directory, "tr", &path));
    TRY(result_copy(model, path, &generator->result));
    generator->group_size = 1 + (uint32_t)model->functions.count / FUNCTIONS_PER_OBJECT;
    add_names(generator);
    TRY(add_series(generator, model));
    TRY(add_deadlock(generator));
    TRY(add_loops(generator->result));
    add_facts(generator);
    return result_save(generator->result);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: generate_analyses GENERATED_RESULT DIR\n", stderr);
        return 2;
    }
    struct generator generator = {0};
    struct result *model = NULL;
    struct error *error = result_load(argv[1], &model);
    if (!error)
        error = generate(&generator, model, argv[2]);
    int status = error != NULL;
    if (error)
        fprintf(stderr, "generate_analyses: %s\n", error->message);
    error_destroy(error);
    result_destroy(generator.result);
    result_destroy(model);
    return status;
}
