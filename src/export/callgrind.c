#include "export/callgrind.h"

#include "base/map.h"
#include "export/line_costs.h"
#include "export/names.h"

#include <inttypes.h>

#define ROOT_NAME "[all stacks]"
#define NO_NAME "???" /* as Valgrind spells it */

enum name_kind {
    NAME_MODULE,
    NAME_FILE,
    NAME_FUNCTION,
};

struct writer {
    const struct result *result;
    const struct measure_list *measures;
    FILE *out;
    struct map named; /* the pairs of a kind and an id whose name was written */
    struct buffer scratch;
};

static const char *name_of(const struct result *result, enum name_kind kind, uint32_t id) {
    if (kind == NAME_FUNCTION)
        return id ? names_in_full(&result->functions.items[id]) : ROOT_NAME;
    const char *path =
        kind == NAME_FILE ? result->files.items[id].path : result->modules.items[id].path;
    if (!*path && kind == NAME_MODULE)
        path = result->modules.items[id].name;
    return *path ? path : NO_NAME;
}

/* A name is spelled out once, and then given by its number. */
static void write_name(struct writer *writer, const char *key, enum name_kind kind, uint32_t id) {
    fprintf(writer->out, "%s=(%" PRIu32 ")", key, id + 1);
    if (!map_get(&writer->named, map_pair(kind, id))) {
        map_set(&writer->named, map_pair(kind, id), 1);
        fprintf(writer->out, " %s",
                names_printable(&writer->scratch, name_of(writer->result, kind, id)));
    }
    fputc('\n', writer->out);
}

static void write_function(struct writer *writer, uint32_t id, bool is_callee) {
    const struct result_function *function = &writer->result->functions.items[id];
    write_name(writer, is_callee ? "cob" : "\nob", NAME_MODULE, function->module);
    write_name(writer, is_callee ? "cfi" : "fl", NAME_FILE, function->file);
    write_name(writer, is_callee ? "cfn" : "fn", NAME_FUNCTION, id);
}

static void write_costs(struct writer *writer, const line_cost_vector *costs) {
    uint32_t file = 0;
    for (size_t i = 0; i < costs->count && !ferror(writer->out); i++) {
        const struct line_cost *cost = &costs->items[i];
        if (!i || cost->function != cost[-1].function) {
            write_function(writer, cost->function, false);
            file = writer->result->functions.items[cost->function].file;
        }
        if (cost->file != file)
            write_name(writer, "fi", NAME_FILE, cost->file);
        file = cost->file;
        if (cost->callee) {
            write_function(writer, cost->callee, true);
            fprintf(writer->out, "calls=%" PRIu64 " %" PRIu32 "\n", cost->calls,
                    writer->result->functions.items[cost->callee].line);
        }
        fprintf(writer->out, "%" PRIu32, cost->line);
        for (size_t event = 0; event < writer->measures->count; event++)
            fprintf(writer->out, " %" PRIu64, cost->amounts_ns[writer->measures->ids[event]]);
        fputc('\n', writer->out);
    }
}

static void write_header(struct writer *writer, const struct amounts *wholes) {
    const struct measure_list *measures = writer->measures;
    fprintf(writer->out,
            "# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION "\ncmd: %s\n"
            "desc: Calls: given as 1 where they were not counted\npositions: line\n",
            names_printable(&writer->scratch, names_of_run(writer->result)));
    for (size_t i = 0; i < measures->count; i++)
        fprintf(writer->out, "event: %s : %s%s\n", measure_table[measures->ids[i]].identifier,
                names_printable(&writer->scratch, measure_title(writer->result, measures->ids[i])),
                measure_table[measures->ids[i]].unit == UNIT_TIME ? " (ns)" : "");
    fputs("events:", writer->out);
    for (size_t i = 0; i < measures->count; i++)
        fprintf(writer->out, " %s", measure_table[measures->ids[i]].identifier);
    fputs("\nsummary:", writer->out);
    for (size_t i = 0; i < measures->count; i++)
        fprintf(writer->out, " %" PRIu64, wholes[measures->ids[i]].total_ns);
    fputc('\n', writer->out);
}

struct error *callgrind_write(struct profile *profile, FILE *out) {
    CLEANUP(stack_tree_deinit) struct stack_tree tree = {0};
    TRY(stack_tree_init(&tree, profile));
    CLEANUP(vector_deinit) line_cost_vector costs = {0};
    TRY(line_costs_gather(profile, &tree, &costs));

    struct writer writer = {profile->result, &tree.measures, out};
    write_header(&writer, amount_table_row(&tree.amounts, 0));
    write_costs(&writer, &costs);
    map_deinit(&writer.named);
    buffer_deinit(&writer.scratch);
    return NULL;
}
