#include "export/pprof.h"

#include "base/interner.h"
#include "export/names.h"
#include "export/stack_tree.h"

#include <string.h>
#include <zlib.h>

/* Each sample lists its whole stack, so a recursion would take the square of its depth. Past this
 * depth, a caller that is on the stack already is left out, which changes no total. */
#define WHOLE_DEPTH 512

#define CHUNK_SIZE 65536
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

/* The numbers of the fields in profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME_NS = 9,
    PROFILE_DURATION_NS,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE,
};
enum {
    TYPE_NAME = 1,
    TYPE_UNIT
};
enum {
    STACK_LOCATIONS = 1,
    STACK_VALUES
};
enum {
    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINED,
};
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING,
    LOCATION_ADDRESS,
    LOCATION_LINE
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER
};
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE,
    FUNCTION_LINE
};
enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2
};

struct writer {
    const struct profile *profile;
    const struct stack_tree *tree;
    FILE *out;
    z_stream gzip;
    struct buffer pending; /* whole fields of the profile, not yet compressed */
    struct buffer message, part, scratch;
    struct interner strings;
    struct map functions; /* numbers the pairs of a function and a file */
};

static void writer_deinit(struct writer *writer) {
    deflateEnd(&writer->gzip);
    buffer_deinit(&writer->pending);
    buffer_deinit(&writer->message);
    buffer_deinit(&writer->part);
    buffer_deinit(&writer->scratch);
    interner_deinit(&writer->strings);
    map_deinit(&writer->functions);
}

static void compress_pending(struct writer *writer, int flush) {
    uint8_t chunk[CHUNK_SIZE];
    writer->gzip.next_in = writer->pending.bytes;
    writer->gzip.avail_in = (uInt)writer->pending.size;
    do {
        writer->gzip.next_out = chunk;
        writer->gzip.avail_out = sizeof chunk;
        deflate(&writer->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - writer->gzip.avail_out, writer->out);
    } while (!writer->gzip.avail_out);
    writer->pending.size = 0;
}

static void put_number(struct buffer *message, unsigned field, uint64_t number) {
    buffer_put_uleb(message, field << 3 | WIRE_NUMBER);
    buffer_put_uleb(message, number);
}

/* Leaves `part` empty. */
static void put_part(struct buffer *message, unsigned field, struct buffer *part) {
    buffer_put_uleb(message, field << 3 | WIRE_BYTES);
    buffer_put_span(message, buffer_span(part));
    part->size = 0;
}

static void finish_field(struct writer *writer, unsigned field, struct buffer *content) {
    put_part(&writer->pending, field, content);
    if (writer->pending.size >= CHUNK_SIZE)
        compress_pending(writer, Z_NO_FLUSH);
}

/* Its index in the table of strings, to which a new one is written at once. */
static uint32_t string_of(struct writer *writer, const char *text) {
    size_t known = writer->strings.strings.count;
    uint32_t id = interner_add(&writer->strings, names_printable(&writer->scratch, text));
    if (id > known)
        finish_field(writer, PROFILE_STRING, &writer->scratch);
    return id - 1;
}

static void put_string(struct writer *writer, struct buffer *message, unsigned field,
                       const char *text) {
    put_number(message, field, string_of(writer, text));
}

static void write_type(struct writer *writer, unsigned field, enum measure_id id) {
    static const char *const units[] = {
        [UNIT_TIME] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_EVENTS] = "count"};
    put_string(writer, &writer->message, TYPE_NAME, measure_name(writer->profile->result, id));
    put_string(writer, &writer->message, TYPE_UNIT, units[measure_table[id].unit]);
    finish_field(writer, field, &writer->message);
}

static void write_header(struct writer *writer) {
    const struct result *result = writer->profile->result;
    string_of(writer, ""); /* the format reserves index 0 for it */
    for (size_t i = 0; i < writer->tree->measures.count; i++)
        write_type(writer, PROFILE_SAMPLE_TYPE, writer->tree->measures.ids[i]);
    write_type(writer, PROFILE_PERIOD_TYPE, MEASURE_CPU);
    struct buffer *profile = &writer->pending;
    put_string(writer, profile, PROFILE_DEFAULT_TYPE, measure_name(result, writer->profile->lead));
    put_number(profile, PROFILE_PERIOD, result_number(result, FACT_INTERVAL_NS));

    const struct selection *selection = writer->profile->selection;
    uint64_t end_ns = result_number(result, FACT_ELAPSED_NS);
    end_ns = selection->to_ns ? MIN(selection->to_ns, end_ns) : end_ns;
    uint64_t begin_ns = MIN(selection->from_ns, end_ns);
    uint64_t start_unix_ns = result_number(result, FACT_START_UNIX_NS);
    put_number(profile, PROFILE_TIME_NS, start_unix_ns ? start_unix_ns + begin_ns : 0);
    put_number(profile, PROFILE_DURATION_NS, end_ns - begin_ns);
    put_string(writer, profile, PROFILE_COMMENT, names_of_run(result));
}

/* It claims to have every kind of name, or pprof would look for the binary. */
static void write_mapping(struct writer *writer, uint32_t id) {
    const struct result_module *module = &writer->profile->result->modules.items[id];
    struct buffer *message = &writer->message;
    put_number(message, MAPPING_ID, id);
    put_number(message, MAPPING_LIMIT, UINT64_MAX);
    put_string(writer, message, MAPPING_FILE, *module->path ? module->path : module->name);
    put_string(writer, message, MAPPING_BUILD_ID, module->build_id);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        put_number(message, field, true);
    finish_field(writer, PROFILE_MAPPING, message);
}

/* The executable in which the most CPU time has its root, or 0. */
static uint32_t find_program(const struct writer *writer) {
    const struct result *result = writer->profile->result;
    const struct stack_tree *tree = writer->tree;
    AUTO_FREE uint64_t *rooted_ns = memory_allocate(result->modules.count, sizeof(uint64_t));
    uint32_t program = 0;
    for (uint32_t root = tree->links[0].first_child; root; root = tree->links[root].next_sibling) {
        uint32_t id = result->locations.items[result->stacks.items[root].location].module;
        const struct result_module *module = &result->modules.items[id];
        if (module->kind != MODULE_FILE || strstr(module->name, ".so"))
            continue;
        rooted_ns[id] += amount_table_row(&tree->amounts, root)[MEASURE_CPU].total_ns;
        program = rooted_ns[id] >= rooted_ns[program] ? id : program;
    }
    return program;
}

/* pprof names a profile after its first mapping. */
static void write_mappings(struct writer *writer) {
    uint32_t program = find_program(writer);
    if (program)
        write_mapping(writer, program);
    for (uint32_t id = 1; id < writer->profile->result->modules.count; id++)
        if (id != program)
            write_mapping(writer, id);
}

/* In pprof a line has no file of its own, so a function is repeated for each file of its lines. */
static uint32_t function_of(struct writer *writer, const struct result_site *site) {
    const struct result *result = writer->profile->result;
    const struct result_function *function = &result->functions.items[site->function];
    uint32_t file = site->file ? site->file : function->file;
    uint32_t fresh = (uint32_t)writer->functions.count + 1;
    uint32_t id = map_intern(&writer->functions, map_pair(site->function, file), fresh);
    if (id != fresh)
        return id;
    struct buffer *part = &writer->part;
    put_number(part, FUNCTION_ID, id);
    put_string(writer, part, FUNCTION_NAME, names_of_function(function));
    /* pprof would cut the template arguments from a name that equals its system name. */
    if (strcmp(function->full_name, function->name) != 0)
        put_string(writer, part, FUNCTION_SYSTEM_NAME, function->full_name);
    put_string(writer, part, FUNCTION_FILE, result->files.items[file].path);
    put_number(part, FUNCTION_LINE, file == function->file ? function->line : 0);
    finish_field(writer, PROFILE_FUNCTION, part);
    return id;
}

static void write_location(struct writer *writer, uint32_t id) {
    const struct result *result = writer->profile->result;
    struct buffer *message = &writer->message;
    put_number(message, LOCATION_ID, id);
    put_number(message, LOCATION_MAPPING, result->locations.items[id].module);
    put_number(message, LOCATION_ADDRESS, result->locations.items[id].address);
    for (uint32_t site = profile_leaf_site(writer->profile, id); site;
         site = result->sites.items[site].host) {
        uint32_t function = function_of(writer, &result->sites.items[site]);
        put_number(&writer->part, LINE_FUNCTION, function);
        put_number(&writer->part, LINE_NUMBER, result->sites.items[site].line);
        put_part(message, LOCATION_LINE, &writer->part);
    }
    finish_field(writer, PROFILE_LOCATION, message);
}

/* `callers` are stacks, from the root on. */
static void write_sample(struct writer *writer, uint32_t stack, const u32_vector *callers) {
    const struct result_stack *stacks = writer->profile->result->stacks.items;
    if (!stack_tree_has_self(writer->tree, stack))
        return;
    if (stack) {
        buffer_put_uleb(&writer->part, stacks[stack].location);
        for (size_t i = callers->count; i--;)
            buffer_put_uleb(&writer->part, stacks[callers->items[i]].location);
        put_part(&writer->message, STACK_LOCATIONS, &writer->part);
    }
    const struct measure_list *measures = &writer->tree->measures;
    for (size_t i = 0; i < measures->count; i++)
        buffer_put_uleb(&writer->part,
                        amount_table_row(&writer->tree->amounts, stack)[measures->ids[i]].self_ns);
    put_part(&writer->message, STACK_VALUES, &writer->part);
    finish_field(writer, PROFILE_SAMPLE, &writer->message);
}

static void write_stacks(struct writer *writer) {
    const struct result *result = writer->profile->result;
    AUTO_FREE bool *written = memory_allocate(result->locations.count, sizeof(bool));
    AUTO_FREE uint32_t *active = memory_allocate(result->locations.count, sizeof(uint32_t));
    CLEANUP(vector_deinit) u32_vector callers = {0};
    write_sample(writer, 0, &callers);
    for (struct tree_step step = {0};
         tree_advance(writer->tree->links, &step) && !ferror(writer->out);) {
        uint32_t location = result->stacks.items[step.node].location;
        if (step.leaving) {
            active[location]--;
            if (callers.count && *vector_last(&callers) == step.node)
                callers.count--;
            continue;
        }
        if (!written[location])
            write_location(writer, location);
        written[location] = true;
        write_sample(writer, step.node, &callers);
        if (!active[location]++ || callers.count < WHOLE_DEPTH)
            vector_push(&callers, step.node);
    }
}

struct error *pprof_write(struct profile *profile, FILE *out) {
    CLEANUP(stack_tree_deinit) struct stack_tree tree = {0};
    TRY(stack_tree_init(&tree, profile));
    CLEANUP(writer_deinit) struct writer writer = {profile, &tree, out};
    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_failure("cannot start compressing: there is too little memory");
    write_header(&writer);
    write_mappings(&writer);
    write_stacks(&writer);
    compress_pending(&writer, Z_FINISH);
    return NULL;
}
