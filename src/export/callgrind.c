/* Readers take a function's total to be the sum of the calls to it. So a call of a function that is
 * on the stack already costs nothing here, and function 0 calls every root. */
#include "export/callgrind.h"

#include "base/map.h"
#include "export/names.h"
#include "export/stack_tree.h"

#include <inttypes.h>

#define ROOT_NAME "[all stacks]"
#define NO_NAME "???" /* as Valgrind spells it */

/* What one line of a function costs by itself, or through its calls of one callee. */
struct cost {
    uint32_t function, file, line;
    uint32_t callee; /* or 0 */
    uint64_t amounts_ns[MEASURE_COUNT];
};
typedef VECTOR(struct cost) cost_vector;

struct ledger {
    const struct profile *profile;
    const struct stack_tree *tree;
    cost_vector *costs;
    struct map places; /* gives a site and a callee the index of their cost, plus 1 */
};

static struct cost *cost_of(struct ledger *ledger, uint32_t site_id, uint32_t callee) {
    const struct result *result = ledger->profile->result;
    const struct result_site *site = &result->sites.items[site_id];
    uint32_t place =
        map_intern(&ledger->places, map_pair(site_id, callee), (uint32_t)ledger->costs->count + 1);
    uint32_t file = site->file ? site->file : result->functions.items[site->function].file;
    if (place > ledger->costs->count)
        vector_push(ledger->costs, (struct cost){site->function, file, site->line, callee});
    return &ledger->costs->items[place - 1];
}

/* `active` counts the frames of each function that are on the stack. */
static void enter_stack(struct ledger *ledger, uint32_t stack, const u32_vector *sites,
                        uint32_t *active) {
    const struct result *result = ledger->profile->result;
    const struct amounts *amounts = ledger->tree->amounts[stack].of;
    uint32_t parent = result->stacks.items[stack].parent;
    uint32_t caller =
        parent ? profile_leaf_site(ledger->profile, result->stacks.items[parent].location) : 0;
    VECTOR_FOR_EACH (site, sites) {
        uint32_t callee = result->sites.items[*site].function;
        struct cost *call = cost_of(ledger, caller, callee);
        if (!active[callee]++ && callee)
            for (size_t id = 0; id < MEASURE_COUNT; id++)
                call->amounts_ns[id] += amounts[id].total_ns;
        caller = *site;
    }
    if (!stack_tree_has_self(ledger->tree, stack))
        return;
    struct cost *own = cost_of(ledger, caller, 0);
    for (size_t id = 0; id < MEASURE_COUNT; id++)
        own->amounts_ns[id] += amounts[id].self_ns;
}

static void gather_costs(const struct profile *profile, const struct stack_tree *tree,
                         cost_vector *costs) {
    const struct result *result = profile->result;
    struct ledger ledger = {profile, tree, costs};
    AUTO_FREE uint32_t *active = memory_allocate(result->functions.count, sizeof(uint32_t));
    CLEANUP(vector_deinit) u32_vector sites = {0};
    enter_stack(&ledger, 0, &sites, active);
    for (struct tree_step step = {0}; tree_advance(tree->links, &step);) {
        stack_tree_sites(profile, step.node, &sites);
        if (!step.leaving) {
            enter_stack(&ledger, step.node, &sites, active);
            continue;
        }
        VECTOR_FOR_EACH (site, &sites)
            active[result->sites.items[*site].function]--;
    }
    map_deinit(&ledger.places);
}

static int compare_costs(const void *left, const void *right) {
    const struct cost *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    if (a->file != b->file)
        return COMPARE(a->file, b->file);
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->callee, b->callee);
}

/* A line has a site for each place that it was inlined at. */
static void merge_costs(cost_vector *costs) {
    vector_sort(costs, compare_costs);
    size_t kept = 0;
    VECTOR_FOR_EACH (cost, costs) {
        if (!kept || compare_costs(&costs->items[kept - 1], cost) != 0) {
            costs->items[kept++] = *cost;
            continue;
        }
        for (size_t id = 0; id < MEASURE_COUNT; id++)
            costs->items[kept - 1].amounts_ns[id] += cost->amounts_ns[id];
    }
    costs->count = kept;
}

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
    /* Samples do not count calls, and readers take a count of 0 for no call at all. */
    if (is_callee)
        fprintf(writer->out, "calls=1 %" PRIu32 "\n", function->line);
}

static void write_costs(struct writer *writer, const cost_vector *costs) {
    uint32_t file = 0;
    for (size_t i = 0; i < costs->count && !ferror(writer->out); i++) {
        const struct cost *cost = &costs->items[i];
        if (!i || cost->function != cost[-1].function) {
            write_function(writer, cost->function, false);
            file = writer->result->functions.items[cost->function].file;
        }
        if (cost->file != file)
            write_name(writer, "fi", NAME_FILE, cost->file);
        file = cost->file;
        if (cost->callee)
            write_function(writer, cost->callee, true);
        fprintf(writer->out, "%" PRIu32, cost->line);
        for (size_t event = 0; event < writer->measures->count; event++)
            fprintf(writer->out, " %" PRIu64, cost->amounts_ns[writer->measures->ids[event]]);
        fputc('\n', writer->out);
    }
}

static void write_header(struct writer *writer, const struct amount_set *wholes) {
    const struct measure_list *measures = writer->measures;
    fprintf(writer->out,
            "# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION "\ncmd: %s\n"
            "desc: Calls: not counted; each is given as 1\npositions: line\n",
            names_printable(&writer->scratch, names_of_run(writer->result)));
    for (size_t i = 0; i < measures->count; i++)
        fprintf(writer->out, "event: %s_ns : %s (ns)\n", measure_table[measures->ids[i]].name,
                measure_table[measures->ids[i]].self_title);
    fputs("events:", writer->out);
    for (size_t i = 0; i < measures->count; i++)
        fprintf(writer->out, " %s_ns", measure_table[measures->ids[i]].name);
    fputs("\nsummary:", writer->out);
    for (size_t i = 0; i < measures->count; i++)
        fprintf(writer->out, " %" PRIu64, wholes->of[measures->ids[i]].total_ns);
    fputc('\n', writer->out);
}

struct error *callgrind_write(struct profile *profile, FILE *out) {
    CLEANUP(stack_tree_deinit) struct stack_tree tree = {0};
    TRY(stack_tree_init(&tree, profile));
    CLEANUP(vector_deinit) cost_vector costs = {0};
    gather_costs(profile, &tree, &costs);
    merge_costs(&costs);

    struct writer writer = {profile->result, &tree.measures, out};
    write_header(&writer, &tree.amounts[0]);
    write_costs(&writer, &costs);
    map_deinit(&writer.named);
    buffer_deinit(&writer.scratch);
    return NULL;
}
