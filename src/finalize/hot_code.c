#include "finalize/hot_code.h"

#include "binary/branch_scan.h"
#include "binary/jump_tables.h"

#include <inttypes.h>

#define PIECE_SIZE_LIMIT (4 << 20)

/* What rows take in the file, roughly. */
#define PIECE_COST_BYTES 64
#define ROW_COST_BYTES 4

struct saver {
    struct hot_code *code;
    struct namer *namer;
    struct result *result;
    uint32_t function, module;
    struct binary *binary;
};

void hot_code_deinit(struct hot_code *code) {
    map_deinit(&code->pieces);
    map_deinit(&code->functions);
    map_deinit(&code->labels);
}

static void save_lines(struct saver *saver, struct address_range range) {
    struct result *result = saver->result;
    size_t rows_before = result->code_lines.count + result->sites.count;
    uint32_t previous = 0;
    for (uint64_t address = range.begin, end = 0; address < range.end;
         address = MAX(end, address + 1)) {
        uint32_t site = namer_site(saver->namer, saver->module, address, &end);
        if (site != previous)
            vector_push(&result->code_lines,
                        (struct result_code_line){(uint32_t)result->code.count - 1, site, address});
        previous = site;
    }
    size_t rows = result->code_lines.count + result->sites.count - rows_before;
    saver->code->spent_bytes += rows * ROW_COST_BYTES;
}

/* Unlike a function's name, that of a piece keeps the suffix of a clone. */
static const char *piece_label(struct saver *saver, const struct piece *piece) {
    struct arena *arena = &saver->result->arena;
    const char *name = binary_piece_name(piece, &saver->namer->arena).name;
    const char *suffix = "";
    if (piece->kind == PIECE_SYMBOL)
        suffix = piece->symbol->name + demangle_stem_length(piece->symbol->name);
    return arena_format(arena, "%s%.*s", name, (int)strcspn(suffix, "@"), suffix);
}

static const char *target_label(struct saver *saver, const struct branch_scan *branch) {
    struct arena *arena = &saver->result->arena;
    if (branch->kind == BRANCH_BY_SLOT) {
        const char *callee = plt_slot_callee(&saver->binary->plt, branch->target);
        return callee ? arena_format(arena, "%s@got", demangle(&saver->namer->arena, callee).name)
                      : NULL;
    }
    struct piece piece = binary_find_piece(saver->binary, branch->target);
    uint64_t offset = branch->target - piece.range.begin;
    if (piece.kind == PIECE_UNKNOWN || (offset && branch->kind == BRANCH_TO_ENTRY))
        return NULL;
    const char *name = piece_label(saver, &piece);
    return offset ? arena_format(arena, "%s+0x%" PRIx64, name, offset) : name;
}

/* A false candidate does no harm: it only adds a true name that nothing refers to. */
static void save_labels(struct saver *saver, struct address_range range, struct span bytes) {
    struct branch_scan branch = {saver->binary->image->machine, bytes, range.begin};
    while (branch_scan_next(&branch)) {
        frame_code key = frame_make(saver->module, branch.target);
        if ((branch.target > range.begin && branch.target < range.end) ||
            map_get(&saver->code->labels, key))
            continue;
        const char *name = target_label(saver, &branch);
        if (!name)
            continue;
        map_set(&saver->code->labels, key, 1);
        vector_push(&saver->result->labels,
                    (struct result_label){saver->module, branch.target, name});
        saver->code->spent_bytes += ROW_COST_BYTES + strlen(name) / 2;
    }
}

static void save_jump_tables(struct saver *saver, struct address_range range,
                             const address_range_vector *family) {
    CLEANUP(vector_deinit) jump_table_entries entries = {0};
    jump_tables_find(saver->binary->image, range, family, &entries);
    VECTOR_FOR_EACH (entry, &entries)
        vector_push(&saver->result->jump_targets,
                    (struct result_jump_target){(uint32_t)saver->result->code.count - 1,
                                                entry->table_address, entry->target});
    saver->code->spent_bytes += entries.count;
}

static struct error *save_piece(struct saver *saver, struct address_range range,
                                const address_range_vector *family) {
    frame_code key = frame_make(saver->module, range.begin);
    uint64_t end = 0;
    if (map_get(&saver->code->pieces, key) ||
        namer_owner(saver->namer, namer_site(saver->namer, saver->module, range.begin, &end)) !=
            saver->function)
        return NULL;
    map_set(&saver->code->pieces, key, 1);
    struct span bytes = elf_image_bytes_at(saver->binary->image, range.begin);
    bytes.size = MIN(bytes.size, range.end - range.begin);
    if (!bytes.size || bytes.size > PIECE_SIZE_LIMIT)
        return NULL;
    range.end = range.begin + bytes.size;

    struct piece piece = binary_find_piece(saver->binary, range.begin);
    struct result_code row = {.function = saver->function,
                              .symbol = piece.kind == PIECE_UNKNOWN
                                            ? saver->result->functions.items[saver->function].name
                                            : piece_label(saver, &piece),
                              .address = range.begin,
                              .size = (uint32_t)bytes.size};
    TRY(result_add_blob(saver->result, bytes, &row.bytes));
    vector_push(&saver->result->code, row);
    saver->code->spent_bytes += PIECE_COST_BYTES + bytes.size * 2 / 3;
    save_lines(saver, range);
    save_labels(saver, range, bytes);
    save_jump_tables(saver, range, family);
    return NULL;
}

/* Lists what may belong to the function of the code at an address. */
static void list_pieces(struct binary *binary, uint64_t address, address_range_vector *ranges) {
    struct piece piece = binary_find_piece(binary, address);
    if (piece.kind != PIECE_UNKNOWN)
        vector_push(ranges, piece.range);
    if (piece.kind == PIECE_SYMBOL)
        symbol_table_family(&binary->symbols, piece.symbol, ranges);
    if (piece.kind != PIECE_STUB && binary->debug)
        debug_info_function_ranges(binary->debug, address, ranges);
}

static struct error *save_around(struct saver *saver, uint64_t address, uint64_t allowed_bytes) {
    CLEANUP(vector_deinit) address_range_vector ranges = {0};
    list_pieces(saver->binary, address, &ranges);
    if (!ranges.count || ranges.items[0].end - ranges.items[0].begin > allowed_bytes)
        return NULL;
    VECTOR_FOR_EACH (range, &ranges)
        TRY(save_piece(saver, *range, &ranges));
    struct result_function *function = &saver->result->functions.items[saver->function];
    if (!function->address)
        function->address = ranges.items[0].begin;
    struct debug_info *debug = saver->binary->debug;
    const char *producer = debug && !function->flags ? debug_info_producer(debug, address) : NULL;
    if (producer)
        function->flags = arena_copy_string(&saver->result->arena, producer);
    map_set(&saver->code->functions, saver->function, 1);
    return NULL;
}

/* The sampled locations of each function, as linked lists. */
struct sampled {
    uint32_t *first; /* by function */
    uint32_t *next;  /* by location */
};

static struct error *save_function(struct saver *saver, const struct sampled *sampled,
                                   uint64_t allowed_bytes) {
    uint64_t tried_address = UINT64_MAX;
    for (uint32_t id = sampled->first[saver->function]; id; id = sampled->next[id]) {
        uint64_t address = saver->result->locations.items[id].address;
        struct piece piece = binary_find_piece(saver->binary, address);
        if (piece.kind != PIECE_UNKNOWN &&
            (piece.range.begin == tried_address ||
             map_get(&saver->code->pieces, frame_make(saver->module, piece.range.begin))))
            continue;
        tried_address = piece.range.begin;
        TRY(save_around(saver, address, allowed_bytes));
    }
    return NULL;
}

struct error *hot_code_save(struct hot_code *code, struct namer *namer, const struct heat_map *heat,
                            const struct allowance *allowance) {
    struct result *result = namer->result;
    AUTO_FREE struct heat *functions = memory_allocate(result->functions.count, sizeof *functions);
    AUTO_FREE uint32_t *first = memory_allocate(result->functions.count, sizeof *first);
    AUTO_FREE uint32_t *next = memory_allocate(heat->location_count, sizeof *next);
    for (uint32_t id = 1; id < heat->location_count; id++) {
        uint32_t function = namer_owner(namer, result->locations.items[id].site);
        heat_add(heat, &functions[function], heat->locations[id]);
        next[id] = first[function];
        first[function] = id;
    }
    CLEANUP(vector_deinit) heat_ranking ranking = {0};
    heat_rank(functions, result->functions.count, &ranking);
    VECTOR_FOR_EACH (rank, &ranking) {
        if (allowance_is_stopped(allowance))
            break;
        uint32_t module = result->functions.items[rank->id].module;
        struct saver saver = {code,     namer,  result,
                              rank->id, module, namer->modules.items[module].binary};
        /* A function is saved whole, also when a later round finds another clone of it. */
        uint64_t allowed_bytes =
            map_get(&code->functions, rank->id)
                ? UINT64_MAX
                : allowance_left(allowance, heat, rank->heat, code->spent_bytes);
        if (saver.binary && allowed_bytes)
            TRY(save_function(&saver, &(struct sampled){first, next}, allowed_bytes));
    }
    return NULL;
}
