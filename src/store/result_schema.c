#include "store/result_schema.h"

#include "store/sample_block.h"

#include <string.h>

#define TYPE_OF(member)                                                                            \
    _Generic(member, uint32_t : FIELD_U32, uint64_t : FIELD_U64, const char * : FIELD_TEXT)
#define NAMED(row, name, member, ...)                                                              \
    {                                                                                              \
        name, .type = TYPE_OF(((struct row *)0)->member), .offset = offsetof(struct row, member),  \
              __VA_ARGS__                                                                          \
    }
#define FIELD(row, member, ...) NAMED(row, #member, member, __VA_ARGS__)

static const struct field facts[] = {FIELD(result_fact, key), FIELD(result_fact, value)};
static const struct field notes[] = {FIELD(result_note, text)};
static const struct field modules[] = {
    FIELD(result_module, name), FIELD(result_module, path),  FIELD(result_module, build_id),
    FIELD(result_module, kind), FIELD(result_module, names), FIELD(result_module, machine),
};
static const struct field files[] = {
    FIELD(result_file, path),
    FIELD(result_file, source),
    FIELD(result_file, note),
};
static const struct field functions[] = {
    FIELD(result_function, name),
    FIELD(result_function, full_name),
    FIELD(result_function, module, "modules"),
    FIELD(result_function, file, "files"),
    FIELD(result_function, line),
    FIELD(result_function, address),
    FIELD(result_function, marker),
    FIELD(result_function, flags),
};
static const struct field sites[] = {
    FIELD(result_site, function, "functions"),
    FIELD(result_site, file, "files"),
    FIELD(result_site, line),
    FIELD(result_site, host, "sites", FIELD_EARLIER),
};
static const struct field locations[] = {
    FIELD(result_location, module, "modules"),
    FIELD(result_location, site, "sites", FIELD_REQUIRED),
    FIELD(result_location, address),
};
static const struct field stacks[] = {
    FIELD(result_stack, parent, "stacks", FIELD_EARLIER),
    FIELD(result_stack, location, "locations", FIELD_REQUIRED),
};
static const struct field code[] = {
    FIELD(result_code, function, "functions"),
    FIELD(result_code, symbol),
    FIELD(result_code, address),
    FIELD(result_code, size),
    FIELD(result_code, bytes),
};
static const struct field code_lines[] = {
    FIELD(result_code_line, code, "code"),
    FIELD(result_code_line, site, "sites"),
    FIELD(result_code_line, address),
};
static const struct field jump_targets[] = {
    FIELD(result_jump_target, code, "code"),
    FIELD(result_jump_target, table_address),
    FIELD(result_jump_target, target),
};
static const struct field labels[] = {
    FIELD(result_label, module, "modules"),
    FIELD(result_label, address),
    FIELD(result_label, name),
};
static const struct field remarks[] = {
    FIELD(result_remark, function, "functions"),
    FIELD(result_remark, file, "files"),
    FIELD(result_remark, line),
    FIELD(result_remark, host_line),
    FIELD(result_remark, verdict),
    FIELD(result_remark, gain_percent),
    FIELD(result_remark, names_function),
    FIELD(result_remark, text),
    FIELD(result_remark, record),
};
static const struct field stretches[] = {
    FIELD(result_stretch, module, "modules"),
    FIELD(result_stretch, size),
    FIELD(result_stretch, address),
    FIELD(result_stretch, runs),
    FIELD(result_stretch, taken),
};
static const struct field uncounted[] = {
    FIELD(result_uncounted, module, "modules"),
    FIELD(result_uncounted, address),
    FIELD(result_uncounted, reason),
};
static const struct field chosen_loops[] = {
    FIELD(result_chosen_loop, module, "modules"),
    FIELD(result_chosen_loop, is_watched),
    FIELD(result_chosen_loop, address),
    FIELD(result_chosen_loop, data_bytes),
};
static const struct field roofs[] = {
    FIELD(result_roof, kind),         FIELD(result_roof, threads),
    FIELD(result_roof, rate),         FIELD(result_roof, working_set_bytes),
    FIELD(result_roof, is_disturbed), FIELD(result_roof, kernel),
};
static const struct field watched_loops[] = {
    FIELD(result_watched_loop, module, "modules"), FIELD(result_watched_loop, blind_spots),
    FIELD(result_watched_loop, address),           FIELD(result_watched_loop, bursts),
    FIELD(result_watched_loop, iterations),        FIELD(result_watched_loop, longest),
    FIELD(result_watched_loop, callees),
};
static const struct field dependences[] = {
    FIELD(result_dependence, module, "modules"),
    FIELD(result_dependence, kind),
    FIELD(result_dependence, carrier),
    FIELD(result_dependence, source_module, "modules"),
    FIELD(result_dependence, sink_module, "modules"),
    FIELD(result_dependence, address),
    FIELD(result_dependence, source_address),
    FIELD(result_dependence, sink_address),
    FIELD(result_dependence, least_distance),
    FIELD(result_dependence, most_distance),
    FIELD(result_dependence, operation),
};
static const struct field strides[] = {
    FIELD(result_stride, module, "modules"), FIELD(result_stride, kind),
    FIELD(result_stride, is_store),          FIELD(result_stride, address),
    FIELD(result_stride, access_address),    FIELD(result_stride, bytes),
};
static const struct field processes[] = {
    FIELD(result_process, pid),
    FIELD(result_process, name),
    FIELD(result_process, part, "parts"),
    FIELD(result_process, rank, "ranks"),
};
static const struct field parts[] = {
    FIELD(result_part, number),        FIELD(result_part, host),   FIELD(result_part, begin_ns),
    FIELD(result_part, end_ns),        FIELD(result_part, cpu_ns), FIELD(result_part, exit_status),
    FIELD(result_part, ended_cleanly),
};
static const struct field ranks[] = {
    FIELD(result_rank, number),
    FIELD(result_rank, part, "parts"),
    FIELD(result_rank, process, "processes"),
};
static const struct field trace_blocks[] = {
    FIELD(result_trace_block, begin_ns),
    FIELD(result_trace_block, end_ns),
    FIELD(result_trace_block, count),
    FIELD(result_trace_block, events),
    FIELD(result_trace_block, previous, "trace_blocks", FIELD_EARLIER),
};
static const struct field threads[] = {
    FIELD(result_thread, process, "processes"),
    FIELD(result_thread, tid),
    FIELD(result_thread, name),
    FIELD(result_thread, begin_ns),
    FIELD(result_thread, end_ns),
    FIELD(result_thread, continues),
    FIELD(result_thread, last_trace_block, "trace_blocks"),
};
static const struct field marks[] = {
    FIELD(result_mark, time_ns),
    FIELD(result_mark, kind),
    FIELD(result_mark, label),
};
static const struct field tasks[] = {
    FIELD(result_task, parent, "tasks", FIELD_EARLIER),
    FIELD(result_task, namesake, "tasks", FIELD_REQUIRED),
    FIELD(result_task, name),
    FIELD(result_task, marker),
};
static const struct field counters[] = {
    FIELD(result_counter, time_ns), FIELD(result_counter, name), FIELD(result_counter, updates),
    FIELD(result_counter, least),   FIELD(result_counter, most), FIELD(result_counter, last),
};
static const struct field objects[] = {
    FIELD(result_object, name),          FIELD(result_object, kind),
    FIELD(result_object, role),          FIELD(result_object, process, "processes"),
    FIELD(result_object, address),       FIELD(result_object, origin, "stacks"),
    FIELD(result_object, site, "sites"), FIELD(result_object, size),
};
static const struct field blocks[] = {
    FIELD(result_block, begin_ns),
    FIELD(result_block, end_ns),
    FIELD(result_block, count),
    FIELD(result_block, series),
    NAMED(result_block, "time", columns[SAMPLE_TIME]),
    NAMED(result_block, "weight", columns[SAMPLE_WEIGHT]),
    NAMED(result_block, "thread", columns[SAMPLE_THREAD]),
    NAMED(result_block, "stack", columns[SAMPLE_STACK]),
    NAMED(result_block, "cpu", columns[SAMPLE_CPU]),
    NAMED(result_block, "task", columns[SAMPLE_TASK]),
    NAMED(result_block, "frame", columns[SAMPLE_FRAME]),
    NAMED(result_block, "region", columns[SAMPLE_REGION]),
    NAMED(result_block, "object", columns[SAMPLE_OBJECT]),
    NAMED(result_block, "holder", columns[SAMPLE_HOLDER]),
    NAMED(result_block, "tally", columns[SAMPLE_COUNT]),
    NAMED(result_block, "value", columns[SAMPLE_VALUE]),
    NAMED(result_block, "value_high", columns[SAMPLE_VALUE_HIGH]),
    NAMED(result_block, "peer", columns[SAMPLE_PEER]),
    NAMED(result_block, "data", columns[SAMPLE_DATA]),
};

#define TABLE_WITH(table, table_fields, is_packed)                                                 \
    {                                                                                              \
        .name = #table, .vector_offset = offsetof(struct result, table),                           \
        .row_size = VECTOR_ITEM_SIZE(&((struct result *)0)->table), .packed = (is_packed),         \
        .fields = (table_fields), .field_count = COUNT_OF(table_fields)                            \
    }
#define TABLE(table, is_packed) TABLE_WITH(table, table, is_packed)

const struct table_schema result_tables[] = {
    TABLE(facts, false),         TABLE(notes, false),       TABLE(modules, false),
    TABLE(files, false),         TABLE(functions, false),   TABLE(sites, true),
    TABLE(locations, true),      TABLE(stacks, true),       TABLE(code, false),
    TABLE(code_lines, true),     TABLE(jump_targets, true), TABLE(labels, false),
    TABLE(remarks, false),       TABLE(processes, false),   TABLE(threads, false),
    TABLE(marks, false),         TABLE(tasks, false),       TABLE(counters, false),
    TABLE(objects, false),       TABLE(parts, false),       TABLE(ranks, false),
    TABLE(trace_blocks, true),   TABLE(blocks, false),      TABLE_WITH(run_blocks, blocks, false),
    TABLE(stretches, true),      TABLE(uncounted, false),   TABLE(chosen_loops, false),
    TABLE(watched_loops, false), TABLE(dependences, false), TABLE(strides, false),
    TABLE(roofs, false),
};
const size_t result_table_count = COUNT_OF(result_tables);

struct table_rows *result_rows(struct result *result, const struct table_schema *table) {
    return (struct table_rows *)((char *)result + table->vector_offset);
}

static size_t row_count(struct result *result, const char *name) {
    for (size_t i = 0; i < result_table_count; i++)
        if (strcmp(result_tables[i].name, name) == 0)
            return result_rows(result, &result_tables[i])->count;
    return 0;
}

static bool ids_are_valid(struct result *result, const struct table_schema *table,
                          const struct field *field) {
    const struct table_rows *rows = result_rows(result, table);
    size_t limit = row_count(result, field->refers_to);
    for (size_t row = 1; row < rows->count; row++) {
        uint32_t id = *(const uint32_t *)field_in(rows, table, field, row);
        if (id >= (field->rule == FIELD_EARLIER ? row : limit) ||
            (!id && field->rule == FIELD_REQUIRED))
            return false;
    }
    return true;
}

static bool blocks_are_valid(const block_vector *rows) {
    VECTOR_FOR_EACH (block, rows)
        if (block->count > SAMPLE_BLOCK_CAPACITY)
            return false;
    return true;
}

const char *result_find_broken_table(struct result *result) {
    for (const struct table_schema *table = result_tables;
         table < result_tables + result_table_count; table++)
        for (size_t i = 0; i < table->field_count; i++)
            if (table->fields[i].refers_to && !ids_are_valid(result, table, &table->fields[i]))
                return table->name;
    if (!blocks_are_valid(&result->blocks) || !blocks_are_valid(&result->run_blocks))
        return "blocks";
    VECTOR_FOR_EACH (module, &result->modules) {
        if (module->kind > MODULE_KERNEL || module->names > NAMES_LINES)
            return "modules";
    }
    VECTOR_FOR_EACH (object, &result->objects)
        object->role = object->role < ROLE_COUNT ? object->role : ROLE_OTHER;
    return NULL;
}
