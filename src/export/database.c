#include "export/database.h"

#include "analysis/call_counts.h"
#include "export/database_file.h"
#include "export/names.h"
#include "export/stack_tree.h"
#include "profile/call_graph.h"
#include "profile/job_keys.h"
#include "profile/scan.h"

/* Raised when a table or a column goes, or changes its meaning. */
#define SCHEMA_VERSION "1"

#define ID "id INTEGER PRIMARY KEY, "

static bool has_measure(const struct measure_list *measures, enum measure_id id) {
    for (size_t i = 0; i < measures->count; i++)
        if (measures->ids[i] == id)
            return true;
    return false;
}

/* CPU, wait and spin time have their columns in any result, so that a query on them always runs. */
static bool has_columns(const struct measure_list *measures, enum measure_id id) {
    return id <= MEASURE_SPIN || has_measure(measures, id);
}

static enum measure_id column_limit(const struct measure_list *measures) {
    return MAX(measures->ids[measures->count - 1], MEASURE_SPIN) + 1;
}

static void begin_measured_table(struct database_file *file, const struct measure_list *measures,
                                 const char *name, const char *columns, bool has_totals) {
    CLEANUP(buffer_deinit) struct buffer all = {0};
    buffer_append_text(&all, columns);
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++) {
        if (!has_columns(measures, id))
            continue;
        buffer_format(&all, ", %s INTEGER", measure_table[id].identifier);
        if (has_totals)
            buffer_format(&all, ", total_%s INTEGER", measure_table[id].identifier);
    }
    database_file_begin_table(file, name, buffer_text(&all));
}

static void put_amounts(struct database_file *file, const struct measure_list *measures,
                        const struct amounts *amounts, bool has_self) {
    for (enum measure_id id = 0; id < column_limit(measures); id++) {
        if (!has_columns(measures, id))
            continue;
        bool is_known = has_measure(measures, id);
        database_file_put_optional(file, is_known, is_known && has_self ? amounts[id].self_ns : 0);
        database_file_put_optional(file, is_known, is_known ? amounts[id].total_ns : 0);
    }
}

static void write_run(struct database_file *file, const struct result *result) {
    database_file_begin_table(file, "facts", "key TEXT, value TEXT");
    for (size_t id = 1; id < result->facts.count; id++) {
        database_file_put_text(file, result->facts.items[id].key);
        database_file_put_text(file, result->facts.items[id].value);
    }
    database_file_begin_table(file, "notes", "text TEXT");
    for (size_t id = 1; id < result->notes.count; id++)
        database_file_put_text(file, result->notes.items[id].text);
    database_file_begin_table(file, "modules", ID "name TEXT, path TEXT, build_id TEXT");
    for (size_t id = 1; id < result->modules.count; id++) {
        database_file_put_number(file, id);
        database_file_put_text(file, result->modules.items[id].name);
        database_file_put_text(file, result->modules.items[id].path);
        database_file_put_text(file, result->modules.items[id].build_id);
    }
}

static void write_tasks_and_objects(struct database_file *file, const struct result *result) {
    database_file_begin_table(file, "tasks", ID "parent_id INTEGER REFERENCES tasks, name TEXT");
    for (size_t id = 1; id < result->tasks.count; id++) {
        database_file_put_number(file, id);
        database_file_put_nonzero(file, result->tasks.items[id].parent);
        database_file_put_text(file, result->tasks.items[id].name);
    }
    database_file_begin_table(file, "objects", ID "name TEXT, kind TEXT");
    for (size_t id = 1; id < result->objects.count; id++) {
        database_file_put_number(file, id);
        database_file_put_text(file, result->objects.items[id].name);
        database_file_put_text(file, result->objects.items[id].kind);
    }
}

/* Thread 0 has a row too, so that a join loses none of the unattributed time. */
static void write_threads(struct database_file *file, const struct profile *profile) {
    const struct result *result = profile->result;
    database_file_begin_table(file, "threads",
                              ID "tid INTEGER, name TEXT, pid INTEGER, process TEXT, "
                                 "rank INTEGER, host TEXT");
    for (uint32_t id = 0; id < result->threads.count; id++) {
        const struct result_thread *thread = &result->threads.items[id];
        const struct result_process *process = &result->processes.items[thread->process];
        struct subject subject = {.columns[SAMPLE_THREAD] = id};
        uint64_t rank = job_key_rank(profile, &subject).number;
        database_file_put_number(file, id);
        database_file_put_nonzero(file, thread->tid);
        database_file_put_text(file, thread->name);
        database_file_put_nonzero(file, process->pid);
        database_file_put_text(file, process->name);
        database_file_put_optional(file, rank != CELL_BLANK, rank);
        database_file_put_text(file, job_key_host(profile, &subject).text);
    }
}

static struct error *sum_functions(struct profile *profile, enum measure_id id,
                                   const struct amount_table *amounts) {
    profile_set_measure(profile, id);
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    TRY(call_tree_init(&tree, profile, NULL));
    CLEANUP(call_graph_deinit) struct call_graph graph = {0};
    call_graph_init(&graph, &tree);
    for (size_t function = 0; function < profile->result->functions.count; function++)
        amount_table_row(amounts, function)[id] = graph.functions[function];
    return NULL;
}

static struct error *write_functions(struct database_file *file, struct profile *profile,
                                     const struct measure_list *measures) {
    const struct result *result = profile->result;
    struct amount_table amounts =
        amount_table_create(result->functions.count, measure_list_width(measures));
    AUTO_FREE struct amounts *cells = amounts.cells;
    for (size_t i = 0; i < measures->count; i++)
        TRY(sum_functions(profile, measures->ids[i], &amounts));
    begin_measured_table(file, measures, "functions",
                         ID "name TEXT, full_name TEXT, module_id INTEGER REFERENCES modules, "
                            "file_id INTEGER REFERENCES files, line INTEGER",
                         true);
    for (size_t id = 1; id < result->functions.count; id++) {
        const struct result_function *function = &result->functions.items[id];
        database_file_put_number(file, id);
        database_file_put_text(file, names_of_function(function));
        database_file_put_text(file, names_in_full(function));
        database_file_put_nonzero(file, function->module);
        database_file_put_nonzero(file, function->file);
        database_file_put_nonzero(file, function->line);
        put_amounts(file, measures, cells + id * amounts.width, true);
    }
    return NULL;
}

static struct error *write_calls(struct database_file *file, struct profile *profile) {
    CLEANUP(call_counts_deinit) struct call_counts counts = {0};
    profile_set_measure(profile, MEASURE_CPU);
    TRY(call_counts_init(&counts, profile));
    database_file_begin_table(file, "calls",
                              "caller_id INTEGER REFERENCES functions, "
                              "callee_id INTEGER REFERENCES functions, calls INTEGER, "
                              "self_ns INTEGER, total_ns INTEGER");
    VECTOR_FOR_EACH (arc, &counts.arcs) {
        database_file_put_nonzero(file, arc->caller);
        database_file_put_nonzero(file, arc->callee);
        database_file_put_optional(file, counts.functions[arc->callee].is_counted, arc->calls);
        database_file_put_number(file, arc->times.self_ns);
        database_file_put_number(file, arc->times.total_ns);
    }
    return NULL;
}

static void write_files(struct database_file *file, const struct result *result) {
    database_file_begin_table(file, "files", ID "path TEXT");
    for (size_t id = 1; id < result->files.count; id++) {
        database_file_put_number(file, id);
        database_file_put_text(file, result->files.items[id].path);
    }
}

/* A stack of the result becomes a row for each of its inlined frames. Sets `row_of` to the last. */
static void write_stacks(struct database_file *file, const struct profile *profile,
                         const struct stack_tree *tree, uint64_t *row_of) {
    const struct result *result = profile->result;
    begin_measured_table(file, &tree->measures, "stacks",
                         ID "parent_id INTEGER REFERENCES stacks, "
                            "function_id INTEGER REFERENCES functions, "
                            "file_id INTEGER REFERENCES files, line INTEGER, address INTEGER, "
                            "inlined INTEGER",
                         true);
    CLEANUP(vector_deinit) u32_vector sites = {0};
    uint64_t rows = 0;
    for (uint32_t id = 1; id < result->stacks.count; id++) {
        const struct result_stack *stack = &result->stacks.items[id];
        const struct result_location *location = &result->locations.items[stack->location];
        stack_tree_sites(profile, id, &sites);
        for (size_t i = 0; i < sites.count; i++, rows++) {
            const struct result_site *site = &result->sites.items[sites.items[i]];
            database_file_put_number(file, rows + 1);
            database_file_put_nonzero(file, i ? rows : row_of[stack->parent]);
            database_file_put_nonzero(file, site->function);
            database_file_put_nonzero(file, site->file);
            database_file_put_nonzero(file, site->line);
            database_file_put_optional(file, location->module != 0, location->address);
            database_file_put_number(file, i > 0);
            put_amounts(file, &tree->measures, amount_table_row(&tree->amounts, id),
                        i + 1 == sites.count);
        }
        row_of[id] = rows;
    }
}

static void put_sample(struct database_file *file, const struct measure_list *measures,
                       enum series series, const struct sample *sample, const uint64_t *row_of) {
    database_file_put_number(file, sample->time_ns);
    database_file_put_number(file, sample->thread);
    database_file_put_nonzero(file, row_of[sample->stack]);
    database_file_put_optional(file, sample->cpu != CPU_UNKNOWN, sample->cpu);
    database_file_put_nonzero(file, sample->task);
    database_file_put_nonzero(file, sample->frame);
    database_file_put_nonzero(file, sample->region);
    database_file_put_nonzero(file, sample->object);
    database_file_put_nonzero(file, row_of[sample->holder]);
    database_file_put_number(file, series == SERIES_WAITS ? sample->count : 0);
    for (enum measure_id id = 0; id < column_limit(measures); id++) {
        if (!has_columns(measures, id))
            continue;
        const struct measure *measure = &measure_table[id];
        uint32_t value = measure->needs ? sample_get(sample, measure->needs) : 1;
        bool counts = measure->series == series &&
                      (measure->event ? value == measure->event - 1 : value != 0);
        database_file_put_optional(file, has_measure(measures, id), counts ? sample->weight_ns : 0);
    }
}

static struct error *write_samples(struct database_file *file, const struct profile *profile,
                                   const struct measure_list *measures, const uint64_t *row_of) {
    begin_measured_table(file, measures, "samples",
                         "time_ns INTEGER, thread_id INTEGER REFERENCES threads, "
                         "stack_id INTEGER REFERENCES stacks, cpu INTEGER, "
                         "task_id INTEGER REFERENCES tasks, frame INTEGER, "
                         "region_id INTEGER REFERENCES objects, "
                         "object_id INTEGER REFERENCES objects, "
                         "holder_id INTEGER REFERENCES stacks, waits INTEGER",
                         false);
    bool written[SERIES_COUNT] = {0};
    for (size_t i = 0; i < measures->count; i++) {
        enum series series = measure_table[measures->ids[i]].series;
        if (written[series])
            continue;
        written[series] = true;
        CLEANUP(scan_end) struct scan scan = scan_begin_series(profile, series, SCAN_ALL_COLUMNS);
        while (!scan_is_done(&scan) && !file->status) {
            TRY(scan_next(&scan));
            for (size_t row = 0; row < scan.count; row++) {
                struct sample sample = scan_row(&scan, row);
                put_sample(file, measures, series, &sample, row_of);
            }
        }
    }
    return NULL;
}

struct error *database_write(struct profile *profile, FILE *out) {
    const struct result *result = profile->result;
    CLEANUP(database_file_deinit) struct database_file file = {0};
    TRY(database_file_init(&file));
    CLEANUP(stack_tree_deinit) struct stack_tree tree = {0};
    TRY(stack_tree_init(&tree, profile));
    AUTO_FREE uint64_t *row_of = memory_allocate(result->stacks.count, sizeof(uint64_t));

    database_file_execute(&file, "PRAGMA user_version = " SCHEMA_VERSION);
    write_run(&file, result);
    write_tasks_and_objects(&file, result);
    write_threads(&file, profile);
    write_files(&file, result);
    TRY(write_functions(&file, profile, &tree.measures));
    TRY(write_calls(&file, profile));
    write_stacks(&file, profile, &tree, row_of);
    TRY(write_samples(&file, profile, &tree.measures, row_of));
    database_file_execute(&file, "CREATE INDEX stacks_by_parent ON stacks (parent_id)");
    return database_file_finish(&file, out);
}
