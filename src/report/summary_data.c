/* The summary for programs. */
#include "report/summary.h"
#include "report/summary_job.h"
#include "report/summary_values.h"

#include <string.h>

#define NUMBER_FORMAT JSON_REAL_PRECISION(15)

static json_t *describe_quality(const struct summary *summary) {
    const struct overview *overview = &summary->overview;
    json_t *warnings = json_array();
    VECTOR_FOR_EACH (check, &summary->quality.checks)
        if (!check->passed)
            json_array_append_new(warnings, string(check->text));
    json_t *stripped = json_array();
    VECTOR_FOR_EACH (entry, &overview->stripped)
        json_array_append_new(stripped, string(entry->module->name));
    json_t *object = json_object();
    json_object_set_new(object, "attributed_cpu_fraction",
                        overview->is_imported ? json_null()
                                              : json_real(overview->attributed_fraction));
    json_object_set_new(object, "complete_stack_fraction",
                        overview->knows_completeness ? json_real(overview->complete_fraction)
                                                     : json_null());
    json_object_set_new(object, "lost_samples",
                        overview->has_timeline ? count(overview->lost_samples) : json_null());
    json_object_set_new(object, "ended_cleanly", json_boolean(overview->ended_cleanly));
    json_object_set_new(object, "modules_without_symbols", stripped);
    json_object_set_new(object, "too_short", json_boolean(summary->quality.too_short));
    json_object_set_new(object, "warnings", warnings);
    return object;
}

static json_t *describe_hotspots(const struct summary *summary) {
    const struct result *result = summary->overview.result;
    json_t *list = json_array();
    for (size_t i = 0; i < summary->hotspot_count; i++) {
        const struct overview_function *entry = &summary->overview.functions.items[i];
        json_t *object = json_object();
        json_object_set_new(object, "function", string(entry->function->name));
        json_object_set_new(object, "module",
                            string(result->modules.items[entry->function->module].name));
        json_object_set_new(object, "cpu_s", seconds(entry->self_ns));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *describe_advice(const struct advice *advice) {
    json_t *list = json_array();
    VECTOR_FOR_EACH (item, &advice->items) {
        json_t *object = json_object();
        json_object_set_new(object, "finding", string(item->finding));
        json_object_set_new(object, "evidence", string(item->evidence));
        json_object_set_new(object, "next", string(item->next));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *describe_faults(const struct result *result) {
    json_t *object = json_object();
    size_t length = strlen(FACT_ANNOTATION_FAULTS);
    VECTOR_FOR_EACH (fact, &result->facts)
        if (strncmp(fact->key, FACT_ANNOTATION_FAULTS, length) == 0)
            json_object_set_new(object, fact->key + length, count(strtoull(fact->value, NULL, 10)));
    return object;
}

static json_t *describe_marks(const struct result *result) {
    json_t *list = json_array();
    for (size_t id = 1; id < result->marks.count; id++) {
        const struct result_mark *mark = &result->marks.items[id];
        if (result_mark_is_own_pause(mark))
            continue;
        json_t *object = json_object();
        json_object_set_new(object, "time_s", seconds(mark->time_ns));
        json_object_set_new(object, "kind", string(summary_mark_kind(mark)));
        json_object_set_new(object, "label", string(mark->label));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *optional_count(const struct result *result, const char *fact) {
    return *result_fact(result, fact) ? count(result_number(result, fact)) : json_null();
}

/* What the file does not tell becomes null. */
static void describe_import(json_t *object, const struct overview *overview) {
    static const char *const untold[] = {"elapsed_s", "user_s",    "system_s", "samples",
                                         "threads",   "processes", "paused_s", "cpus"};
    const struct result *result = overview->result;
    json_t *origin = json_object();
    json_object_set_new(origin, "format", string(result_fact(result, FACT_IMPORTED_FORMAT)));
    json_object_set_new(origin, "files", string(result_fact(result, FACT_IMPORTED_FILES)));
    json_object_set_new(origin, "event", string(result_fact(result, FACT_IMPORTED_EVENT)));
    json_object_set_new(object, "imported", origin);
    for (size_t i = 0; !overview->has_timeline && i < COUNT_OF(untold); i++)
        json_object_set_new(object, untold[i], json_null());
    if (!overview->interval_ns)
        json_object_set_new(object, "interval_s", json_null());
}

static json_t *describe_counting(const struct result *result) {
    const char *mismatch = result_fact(result, FACT_COUNTS_MISMATCH);
    double loop_ns = (double)result_number(result, FACT_LOOP_NS);
    double counted_ns = (double)result_number(result, FACT_COUNTED_LOOP_NS);
    json_t *object = json_object();
    json_object_set_new(object, "counted_share",
                        loop_ns > 0 ? json_real(counted_ns / loop_ns) : json_null());
    json_object_set_new(object, "functions_left_alone", count(result->uncounted.count - 1));
    json_object_set_new(object, "mismatch", *mismatch ? string(mismatch) : json_null());
    return object;
}

static json_t *describe(const struct summary *summary) {
    static const char *const facts[] = {FACT_ANALYSIS,      FACT_COMMAND, FACT_DIRECTORY,
                                        FACT_HOST,          FACT_KERNEL,  FACT_CPU_MODEL,
                                        FACT_SONDE_VERSION, FACT_SAMPLER};
    const struct overview *overview = &summary->overview;
    const struct result *result = overview->result;
    json_t *object = json_object();
    json_object_set_new(object, "result", string(result->directory));
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        json_object_set_new(object, facts[i], string(result_fact(result, facts[i])));
    json_object_set_new(object, "exit_status", optional_count(result, FACT_EXIT_STATUS));
    json_object_set_new(object, "attached_pid", optional_count(result, FACT_ATTACHED_PID));
    json_object_set_new(object, "elapsed_s", seconds(overview->elapsed_ns));
    json_object_set_new(object, "cpu_s", seconds(overview->cpu_ns));
    json_object_set_new(object, "user_s", seconds(overview->cpu_ns - overview->system_ns));
    json_object_set_new(object, "system_s", seconds(overview->system_ns));
    json_object_set_new(object, "paused_s", seconds(overview->paused_ns));
    json_object_set_new(object, "selected_s", seconds(overview->selected_ns));
    json_object_set_new(object, "interval_s", seconds(overview->interval_ns));
    json_object_set_new(object, "tick_interval_s",
                        overview->tick_interval_ns ? seconds(overview->tick_interval_ns)
                                                   : json_null());
    json_object_set_new(object, "samples", count(overview->samples));
    json_object_set_new(object, "threads", count(overview->threads));
    json_object_set_new(object, "processes", count(overview->processes));
    summary_describe_job(object, result);
    if (result_number(result, FACT_COUNTED_JOB_SIZE))
        json_object_set_new(object, "counting", describe_counting(result));
    json_object_set_new(object, "cpus", count(result_number(result, FACT_CPU_COUNT)));
    if (overview->is_imported)
        describe_import(object, overview);
    json_object_set_new(object, "quality", describe_quality(summary));
    json_object_set_new(object, "hotspots", describe_hotspots(summary));
    summary_describe_events(object, result);
    summary_describe_io(object, overview, summary->limit);
    summary_describe_survey(object, overview, summary->limit);
    summary_describe_loops(object, overview, summary->limit);
    summary_describe_data_objects(object, overview, summary->limit);
    summary_describe_snapshot(object, summary->snapshot);
    summary_describe_allocations(object, overview, summary->limit);
    summary_describe_threads(object, overview, summary->limit);
    summary_describe_mpi(object, overview, summary->limit);
    if (overview->has_calls) {
        json_object_set_new(object, "calls", count(overview->calls));
        json_object_set_new(object, "call_counting_s",
                            overview->is_imported ? json_null() : seconds(overview->counting_ns));
    }
    json_object_set_new(object, "tasks", count(result_number(result, FACT_TASK_RUNS)));
    json_object_set_new(object, "frames", count(result_number(result, FACT_FRAME_RUNS)));
    json_object_set_new(object, "annotation_faults", describe_faults(result));
    json_object_set_new(object, "marks", describe_marks(result));
    json_t *notes = json_array();
    for (size_t id = 1; id < result->notes.count; id++)
        json_array_append_new(notes, string(result->notes.items[id].text));
    json_object_set_new(object, "notes", notes);
    json_object_set_new(object, "advice", describe_advice(&summary->advice));
    return object;
}

void summary_write_json(const struct summary *summary, FILE *out) {
    json_t *object = describe(summary);
    json_dumpf(object, out, JSON_INDENT(2) | NUMBER_FORMAT);
    fputs("\n", out);
    json_decref(object);
}

/* The object is at most four levels deep. */
static void flatten(struct table *table, const char *path, json_t *value) {
    if (json_is_object(value)) {
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
            AUTO_FREE char *inner =
                memory_format("%s%s%s", path, *path ? "." : "", json_object_iter_key(at));
            flatten(table, inner, json_object_iter_value(at));
        }
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            AUTO_FREE char *inner = memory_format("%s.%zu", path, i + 1);
            flatten(table, inner, json_array_get(value, i));
        }
    } else {
        AUTO_FREE char *dumped = json_dumps(value, JSON_ENCODE_ANY | NUMBER_FORMAT);
        const char *text = json_is_string(value) ? json_string_value(value) : dumped;
        union cell cells[] = {cell_text(path), cell_text(text && !json_is_null(value) ? text : "")};
        table_add(table, &(struct row){.cells = cells});
    }
}

void summary_write_rows(const struct summary *summary, struct table *table) {
    table_add_column(table, (struct column){"Metric", COLUMN_TEXT});
    table_add_column(table, (struct column){"Value", COLUMN_TEXT});
    table_begin(table, 0);
    json_t *object = describe(summary);
    flatten(table, "", object);
    json_decref(object);
}
