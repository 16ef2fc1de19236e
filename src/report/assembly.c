/* A function's own code, and its inlined copies in whatever other code the result holds. */
#include "base/file.h"
#include "decode/instruction.h"
#include "profile/grouping.h"
#include "report/definitions.h"
#include "report/focus.h"
#include "report/listing.h"
#include "report/source_text.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

enum assembly_column {
    ASSEMBLY_ADDRESS,
    ASSEMBLY_TEXT,
    ASSEMBLY_LINE,
    ASSEMBLY_FILE,
    ASSEMBLY_SOURCE,
    ASSEMBLY_SYMBOL,
    ASSEMBLY_COLUMN_COUNT,
};

struct assembly_view {
    struct profile *profile;
    const struct result *result;
    uint32_t function, module;
    bool *site_is_inside; /* by site: it is the function's, or was inlined into it */
    struct map labels;    /* by address */
    struct map rows;      /* by the address of every byte of an instruction: its row plus 1 */
    struct source_cache sources;
    struct listing listing;
    struct result_site context_site;
    const char *context;
    uint64_t wholes_ns[MEASURE_COUNT];
};

static void assembly_view_deinit(struct assembly_view *view) {
    free(view->site_is_inside);
    map_deinit(&view->labels);
    map_deinit(&view->rows);
    source_cache_deinit(&view->sources);
    listing_deinit(&view->listing);
}

static void index_result(struct assembly_view *view) {
    const struct result *result = view->result;
    view->module = result->functions.items[view->function].module;
    view->site_is_inside = memory_allocate(result->sites.count, sizeof(bool));
    for (size_t id = 1; id < result->sites.count; id++) {
        const struct result_site *site = &result->sites.items[id];
        bool counts = !site->host || !view->profile->selection->fold_inlined;
        view->site_is_inside[id] =
            (counts && site->function == view->function) || view->site_is_inside[site->host];
    }
    for (uint32_t id = 1; id < result->labels.count; id++)
        if (result->labels.items[id].module == view->module)
            map_set(&view->labels, result->labels.items[id].address, id);
}

/* Returns the instruction's length. What cannot be decoded is shown as data. */
static size_t disassemble(struct assembly_view *view, struct span code, uint64_t address,
                          const char **text) {
    uint16_t machine = (uint16_t)view->result->modules.items[view->module].machine;
    struct arena *arena = &view->listing.arena;
    struct instruction instruction;
    char plain[256];
    if (instruction_decode(machine, code, address, &instruction) &&
        instruction_format(machine, code, address, plain, sizeof(plain))) {
        uint64_t target = instruction.target ? instruction.target : instruction.data_address;
        uint32_t label = target ? map_get(&view->labels, target) : 0;
        *text = label
                    ? arena_format(arena, "%s <%s>", plain, view->result->labels.items[label].name)
                    : arena_copy_string(arena, plain);
        return instruction.length;
    }
    uint32_t word = 0;
    if (machine == EM_AARCH64 && code.size >= sizeof(word)) {
        memcpy(&word, code.bytes, sizeof(word));
        *text = arena_format(arena, ".inst 0x%08" PRIx32, word);
        return sizeof(word);
    }
    *text = arena_format(arena, ".byte 0x%02x", code.bytes[0]);
    return 1;
}

/* The function's own line: for code that was inlined into it, that of the call. */
static struct row_place own_place(const struct assembly_view *view, uint32_t id) {
    const struct result_site *sites = view->result->sites.items;
    while (id && sites[id].function != view->function)
        id = sites[id].host;
    return (struct row_place){0, sites[id].file, sites[id].line};
}

static struct error *add_source(struct assembly_view *view, struct listing_row *row,
                                uint32_t site_id) {
    const struct result_site *site = &view->result->sites.items[site_id];
    const struct source_file *file = NULL;
    TRY(source_cache_open(&view->sources, view->result, site->file, &file));
    const char *name = file_base_name(view->result->files.items[site->file].path);
    const char *text = source_file_line(file, site->line);
    text += strspn(text, " ");
    if (site->file != view->context_site.file || site->line != view->context_site.line)
        view->context = site->line ? arena_format(&view->listing.arena, "%s:%" PRIu32 "  %s", name,
                                                  site->line, text)
                                   : NULL;
    view->context_site = *site;
    row->context = view->context;
    row->place = own_place(view, site_id);
    row->cells[ASSEMBLY_LINE] = cell_nonzero(site->line);
    row->cells[ASSEMBLY_FILE] = cell_text(name);
    row->cells[ASSEMBLY_SOURCE] = cell_text(text);
    return NULL;
}

/* `lines` are those of this piece of code. */
static struct error *add_code(struct assembly_view *view, const struct result_code *code,
                              const struct result_code_line *lines, size_t line_count) {
    bool own = code->function == view->function;
    bool wanted = own;
    for (size_t i = 0; i < line_count; i++)
        wanted |= view->site_is_inside[lines[i].site];
    if (!wanted || !code->bytes)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    TRY(result_read_blob(view->result, code->bytes, &bytes));
    const char *section =
        arena_format(&view->listing.arena, "%s%s:", own ? "" : "inlined in ", code->symbol);
    uint32_t site = 0;
    for (size_t offset = 0, line = 0, length = 0; offset < bytes.size; offset += length) {
        uint64_t address = code->address + offset;
        for (; line < line_count && lines[line].address <= address; line++)
            site = lines[line].site;
        struct listing_row row = {.section = section};
        length = disassemble(view, (struct span){bytes.bytes + offset, bytes.size - offset},
                             address, &row.cells[ASSEMBLY_TEXT].text);
        if (!own && !view->site_is_inside[site])
            continue;
        row.cells[ASSEMBLY_ADDRESS] = cell_number(address);
        row.cells[ASSEMBLY_SYMBOL] = cell_text(code->symbol);
        TRY(add_source(view, &row, view->profile->leaf_sites[site]));
        vector_push(&view->listing.rows, row);
        for (size_t byte = 0; byte < length; byte++)
            map_set(&view->rows, address + byte, (uint32_t)view->listing.rows.count);
    }
    return NULL;
}

static struct error *add_all_code(struct assembly_view *view) {
    const struct result *result = view->result;
    const struct result_code_line *lines = result->code_lines.items;
    size_t end = 1;
    for (uint32_t id = 1; id < result->code.count; id++) {
        size_t start = end;
        while (end < result->code_lines.count && lines[end].code <= id)
            end++;
        TRY(add_code(view, &result->code.items[id], lines + start, end - start));
    }
    return NULL;
}

static uint32_t row_of(const struct assembly_view *view, uint32_t location_id) {
    const struct result_location *location = &view->result->locations.items[location_id];
    return location->module == view->module ? map_get(&view->rows, location->address) : 0;
}

/* A call is one location while it runs and another while its callee does. Under recursion both can
 * be on one stack, so they are made one before any time is summed. */
static void merge_locations(struct assembly_view *view) {
    size_t count = view->result->locations.count;
    AUTO_FREE uint32_t *firsts = memory_allocate(view->listing.rows.count + 1, sizeof(uint32_t));
    uint32_t *instructions = memory_allocate(count, sizeof(uint32_t));
    for (uint32_t location = 1; location < count; location++) {
        uint32_t row = row_of(view, location);
        if (!row || !firsts[row])
            firsts[row] = location;
        instructions[location] = firsts[row];
    }
    free(view->profile->instructions);
    view->profile->instructions = instructions;
}

static struct error *add_times(struct assembly_view *view, struct table *table) {
    merge_locations(view);
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    const struct measure_list *measures = &view->listing.measures.measures;
    TRY(grouping_init_measures(&grouping, view->profile,
                               &(struct key_list){{&key_table[KEY_ADDRESS]}, 1},
                               (struct grouping_part){GROUPING_SELF_AND_TOTAL}, measures));
    memcpy(view->wholes_ns, grouping.wholes_ns, sizeof view->wholes_ns);
    enum measure_id lead = view->profile->lead;
    uint64_t unlisted_ns = 0;
    VECTOR_FOR_EACH (group, &grouping.groups) {
        uint32_t location = grouping_subject(&grouping, group).location;
        uint32_t row = row_of(view, location);
        if (row) {
            for (size_t i = 0; i < measures->count; i++)
                view->listing.rows.items[row - 1].amounts.of[measures->ids[i]] =
                    grouping_amounts(&grouping, group, measures->ids[i]);
        } else if (view->site_is_inside[view->result->locations.items[location].site]) {
            unlisted_ns += grouping_amounts(&grouping, group, lead).self_ns;
        }
    }
    if (view->listing.rows.count && view->result->modules.items[view->module].machine == EM_AARCH64)
        table_warn(table, "Sonde disassembles only x86 code, and shows that of AArch64 as words; "
                          "'objdump -d' on the program has the same addresses");
    if (!view->listing.rows.count)
        table_warn(table,
                   "the result does not hold the code of %s: it keeps only hot code that "
                   "could be read from a file",
                   view->result->functions.items[view->function].name);
    else if (unlisted_ns)
        table_warn(table, "another %s is in copies whose code the result does not hold",
                   measure_format(lead, unlisted_ns).text);
    return NULL;
}

struct error *assembly_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    static const struct column columns[ASSEMBLY_COLUMN_COUNT] = {
        [ASSEMBLY_ADDRESS] = {"Address", COLUMN_ADDRESS},
        [ASSEMBLY_TEXT] = {"Assembly", COLUMN_CODE},
        [ASSEMBLY_LINE] = {"Source Line", COLUMN_INTEGER, COLUMN_DETAIL},
        [ASSEMBLY_FILE] = {"Source File", COLUMN_TEXT, COLUMN_DETAIL},
        [ASSEMBLY_SOURCE] = {"Source", COLUMN_TEXT, COLUMN_DETAIL},
        [ASSEMBLY_SYMBOL] = {"Symbol", COLUMN_FUNCTION, COLUMN_DETAIL},
    };
    CLEANUP(assembly_view_deinit) struct assembly_view view = {profile, profile->result};
    TRY(listing_init(&view.listing, table, request, columns, COUNT_OF(columns), profile));
    struct focus focus;
    TRY(focus_find(&focus, profile, request, table));
    view.function = focus.function;
    if (view.function) {
        index_result(&view);
        TRY(add_all_code(&view));
        TRY(add_times(&view, table));
    }
    view.wholes_ns[MEASURE_CPU] = profile->total_ns;
    measure_columns_finish(&view.listing.measures, table, view.wholes_ns, &view.listing.sorting);
    report_begin_measures(table, profile, view.wholes_ns);
    listing_write(&view.listing, table, request, "instructions");
    return NULL;
}
