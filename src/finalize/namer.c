#include "finalize/namer.h"

#include "base/file.h"
#include "base/text.h"
#include "store/own_code.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A function takes the best name that any of its copies has shown. */
enum name_origin {
    NAMED_BY_DWARF,
    NAMED_BY_CLONE,
    NAMED_BY_SYMBOL,
};

void namer_init(struct namer *namer, struct result *result,
                const struct finalize_options *options) {
    *namer = (struct namer){.result = result, .options = options};
    vector_resize(&namer->modules, 1);
    vector_resize(&namer->file_modules, 1);
    vector_resize(&namer->name_origins, 1);
}

void namer_deinit(struct namer *namer) {
    VECTOR_FOR_EACH (module, &namer->modules)
        module_deinit(module);
    vector_deinit(&namer->modules);
    vector_deinit(&namer->file_modules);
    vector_deinit(&namer->name_origins);
    interner_deinit(&namer->paths);
    interner_deinit(&namer->identities);
    map_deinit(&namer->site_ids);
    map_deinit(&namer->path_files);
    map_deinit(&namer->described_functions);
    map_deinit(&namer->scope_hosts);
    map_deinit(&namer->piece_functions);
    map_deinit(&namer->frameless_sites);
    kernel_symbols_deinit(&namer->kernel);
    arena_deinit(&namer->arena);
}

static const char *keep(struct namer *namer, const char *text) {
    return arena_copy_string(&namer->result->arena, text);
}

/* A path in /proc is the collector's only on its host, and while it lives. */
static const char *if_still_held(const struct namer *namer, const char *path) {
    if (!text_starts_with(path, "/proc/"))
        return path;
    struct utsname system = {0};
    uname(&system);
    const char *host = vector_last(&namer->result->parts)->host;
    bool is_ours = strtol(path + strlen("/proc/"), NULL, 10) == getpid();
    return host && strcmp(host, system.nodename) == 0 && (is_ours || namer->collector_lives) ? path
                                                                                             : "";
}

void namer_add_module(struct namer *namer, const struct journal_module *record) {
    static const char *const default_names[] = {[MODULE_VDSO] = "[vdso]",
                                                [MODULE_ANONYMOUS] = "[generated code]",
                                                [MODULE_KERNEL] = "[kernel]"};
    vector_resize(&namer->modules, namer->modules.count + 1);
    struct journal_module usable = *record;
    usable.held_path = if_still_held(namer, record->held_path);
    usable.root_path = if_still_held(namer, record->root_path);
    module_init(vector_last(&namer->modules), &usable, &namer->arena);

    CLEANUP(buffer_deinit) struct buffer build_id = {0};
    text_append_hex(&build_id, record->build_id);
    const char *path = keep(namer, record->path);
    const char *name = record->kind < COUNT_OF(default_names) ? default_names[record->kind] : NULL;
    if (strcmp(path, MODULE_IMPORTED_PATH) == 0)
        name = path;
    vector_push(&namer->result->modules,
                (struct result_module){.name = name ? name : file_base_name(path),
                                       .path = path,
                                       .build_id = keep(namer, buffer_text(&build_id)),
                                       .kind = record->kind});
}

static uint32_t file_of(struct namer *namer, uint32_t module, const char *path) {
    if (!path)
        return 0;
    uint32_t id = map_get(&namer->path_files, (uintptr_t)path);
    if (id)
        return id;
    id = interner_add(&namer->paths, path);
    if (id == namer->result->files.count) {
        vector_push(&namer->result->files, (struct result_file){.path = keep(namer, path)});
        vector_push(&namer->file_modules, module);
    }
    map_set(&namer->path_files, (uintptr_t)path, id);
    return id;
}

static uint32_t intern_site(struct namer *namer, struct result_site site) {
    const uint64_t odd_multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t key =
        map_pair(site.function, site.host) * odd_multiplier + map_pair(site.file, site.line);
    for (uint32_t fresh = (uint32_t)namer->result->sites.count;; key++) {
        uint32_t id = map_intern(&namer->site_ids, key, fresh);
        if (id == fresh)
            vector_push(&namer->result->sites, site);
        if (memcmp(&namer->result->sites.items[id], &site, sizeof site) == 0)
            return id;
    }
}

static void set_name(struct namer *namer, uint32_t id, struct source_name source) {
    struct result_function *function = &namer->result->functions.items[id];
    if (!function->name || strcmp(function->name, source.name) != 0)
        function->name = keep(namer, source.name);
    bool differs = strcmp(source.name, source.full_name) != 0;
    function->full_name = differs ? keep(namer, source.full_name) : NULL;
}

/* Functions are the same if their module, full name, file and `distinction` are. */
static uint32_t intern_function(struct namer *namer, struct result_function row,
                                struct source_name source, uint32_t distinction) {
    AUTO_FREE char *identity = memory_format("%" PRIx32 " %" PRIx32 " %" PRIx32 " %s", row.module,
                                             row.file, distinction, source.full_name);
    uint32_t id = interner_add(&namer->identities, identity);
    if (id == namer->result->functions.count) {
        vector_push(&namer->result->functions, row);
        vector_push(&namer->name_origins, NAMED_BY_DWARF);
        set_name(namer, id, source);
    }
    return id;
}

static uint32_t described_function(struct namer *namer, uint32_t module,
                                   const struct debug_function *function) {
    uint32_t id = map_get(&namer->described_functions, (uintptr_t)function);
    if (id)
        return id;
    struct result_function row = {
        .module = module, .file = file_of(namer, module, function->file), .line = function->line};
    struct source_name nameless = {"[inlined]", "[inlined]"};
    id = intern_function(namer, row, *function->source.name ? function->source : nameless,
                         function->overloadable ? function->line : 0);
    map_set(&namer->described_functions, (uintptr_t)function, id);
    return id;
}

/* A symbol knows the name that callers use ("malloc" for __libc_malloc), and the parameters of a
 * C++ function that is local to its file. */
static void learn_from_piece(struct namer *namer, uint32_t id, const struct piece *piece,
                             const struct debug_function *described) {
    struct result_function *function = &namer->result->functions.items[id];
    if (!function->address)
        function->address = piece->range.begin;
    if (piece->kind != PIECE_SYMBOL)
        return;
    const char *symbol = piece->symbol->name;
    bool is_clone = *symbol == '.' || symbol[demangle_stem_length(symbol)] == '.';
    enum name_origin origin = is_clone ? NAMED_BY_CLONE : NAMED_BY_SYMBOL;
    if (origin <= namer->name_origins.items[id])
        return;
    namer->name_origins.items[id] = origin;
    if (!is_clone)
        function->address = piece->range.begin;
    bool is_telling = demangle_is_mangled(symbol) ? described && described->overloadable
                                                  : symbol[strcspn(symbol, ".@")] != '.';
    if (described && !described->beats_symbols && is_telling)
        set_name(namer, id, demangle(&namer->arena, symbol));
}

static uint32_t undescribed_function(struct namer *namer, uint32_t module, struct piece piece) {
    struct binary *binary = namer->modules.items[module].binary;
    uint32_t unit = 0;
    if (piece.kind == PIECE_SYMBOL) {
        piece.symbol = symbol_table_original(&binary->symbols, piece.symbol);
        piece.range = piece.symbol->range;
        unit = piece.symbol->unit;
    }
    struct result_function row = {.module = module, .address = piece.range.begin};
    uint32_t id = intern_function(namer, row, binary_piece_name(&piece, &namer->arena), unit);
    if (piece.kind != PIECE_STUB) {
        struct debug_place entry = binary_find_place(binary, piece.range.begin);
        namer->result->functions.items[id].file = file_of(namer, module, entry.file);
        namer->result->functions.items[id].line = entry.line;
    }
    return id;
}

static uint32_t named_site(struct namer *namer, struct result_function row, const char *name) {
    uint32_t function = intern_function(namer, row, (struct source_name){name, name}, 0);
    return intern_site(namer, (struct result_site){.function = function});
}

/* The one site for all of a module's addresses that have no name, or for a marker. Sonde's own
 * libraries have no other: their functions would pass for the program's. */
static uint32_t frameless_site(struct namer *namer, uint32_t module, enum marker marker) {
    uint32_t site = map_get(&namer->frameless_sites, map_pair(module, marker));
    if (site)
        return site;
    const struct result_module *row = &namer->result->modules.items[module];
    const char *name = module ? row->name : marker_name(marker);
    if (module && own_code_is_sonde(name))
        name = "[sonde]";
    else if (module && row->kind != MODULE_ANONYMOUS && row->kind != MODULE_KERNEL)
        name = arena_format(&namer->arena, "[unknown in %s]", name);
    site = named_site(namer, (struct result_function){.module = module, .marker = marker}, name);
    map_set(&namer->frameless_sites, map_pair(module, marker), site);
    return site;
}

/* The function whose code is at the address, where `scope` is the outermost one there, or NULL. */
static uint32_t owning_function(struct namer *namer, uint32_t module, const struct piece *piece,
                                const struct debug_scope *scope) {
    const struct debug_function *described =
        scope && *scope->function->source.name ? scope->function : NULL;
    if (piece->kind == PIECE_UNKNOWN) {
        if (described)
            return described_function(namer, module, described);
        uint32_t site = frameless_site(namer, module, 0);
        return namer->result->sites.items[site].function;
    }
    frame_code key = frame_make(module, piece->range.begin);
    uint32_t id = map_get(&namer->piece_functions, key);
    if (id)
        return id;
    id = described ? described_function(namer, module, described)
                   : undescribed_function(namer, module, *piece);
    learn_from_piece(namer, id, piece, described);
    map_set(&namer->piece_functions, key, id);
    return id;
}

/* The site of the call that was inlined as `scope`; 0 if that is a function's own code. */
static uint32_t host_site(struct namer *namer, uint32_t module, const struct debug_scope *scope,
                          uint32_t owner) {
    const struct debug_scope *unknown[DEBUG_SCOPE_DEPTH_LIMIT];
    size_t count = 0;
    uint32_t site = 0;
    for (; scope->host && count < COUNT_OF(unknown); scope = scope->host) {
        site = map_get(&namer->scope_hosts, (uintptr_t)scope);
        if (site)
            break;
        unknown[count++] = scope;
    }
    while (count) {
        scope = unknown[--count];
        uint32_t caller = site ? described_function(namer, module, scope->host->function) : owner;
        site = intern_site(namer,
                           (struct result_site){caller, file_of(namer, module, scope->call_file),
                                                scope->call_line, site});
        map_set(&namer->scope_hosts, (uintptr_t)scope, site);
    }
    return site;
}

uint32_t namer_site(struct namer *namer, uint32_t module, uint64_t address, uint64_t *end_address) {
    struct binary *binary = namer->modules.items[module].binary;
    struct piece piece = binary_find_piece(binary, address);
    struct debug_place place = {.end_address = UINT64_MAX};
    if (piece.kind != PIECE_STUB)
        place = binary_find_place(binary, address);
    *end_address = place.end_address;

    const struct debug_scope *outermost = place.scope;
    while (outermost && outermost->host)
        outermost = outermost->host;
    struct result_site site = {.function = owning_function(namer, module, &piece, outermost),
                               .file = file_of(namer, module, place.file),
                               .line = place.line};
    if (place.scope && place.scope->host) {
        site.host = host_site(namer, module, place.scope, site.function);
        site.function = described_function(namer, module, place.scope->function);
    }
    return intern_site(namer, site);
}

static uint32_t kernel_site(struct namer *namer, uint32_t module, uint64_t address) {
    if (!namer->kernel_loaded)
        kernel_symbols_load(&namer->kernel, namer->result);
    namer->kernel_loaded = true;
    const struct kernel_symbol *symbol = kernel_symbols_find(&namer->kernel, address);
    if (!symbol)
        return frameless_site(namer, module, 0);
    namer->result->modules.items[module].names = NAMES_SYMBOLS;
    return named_site(namer, (struct result_function){.module = module, .address = symbol->address},
                      demangle(&namer->arena, symbol->name).name);
}

const struct binary *namer_open_module(struct namer *namer, uint32_t id) {
    struct module *module = &namer->modules.items[id];
    module_open(module, &namer->options->search_directories, &namer->arena);
    const struct binary *binary = module->binary;
    if (binary) {
        struct result_module *row = &namer->result->modules.items[id];
        row->machine = binary->image->machine;
        row->names = binary->symbols.complete ? NAMES_SYMBOLS : NAMES_EXPORTED;
        if (binary->debug)
            row->names = NAMES_LINES;
    }
    return binary;
}

bool namer_is_sonde(const struct namer *namer, frame_code frame) {
    return own_code_is_sonde(namer->result->modules.items[frame_module(frame)].name);
}

struct result_location namer_locate(struct namer *namer, frame_code frame) {
    uint32_t module = frame_module(frame);
    uint64_t offset = frame_offset(frame);
    if (!module) {
        bool is_known = offset && offset < MARKER_LIMIT;
        return (struct result_location){
            .site = frameless_site(namer, 0, is_known ? (enum marker)offset : MARKER_UNKNOWN)};
    }
    const struct journal_module *record = &namer->modules.items[module].record;
    struct result_location location = {.module = module, .address = record->base + offset};
    const struct binary *binary = namer_open_module(namer, module);
    uint64_t end_address = 0;
    if (record->kind == MODULE_KERNEL)
        location.site = kernel_site(namer, module, location.address);
    else if (binary && !namer_is_sonde(namer, frame) &&
             elf_image_address_of(binary->image, offset, &location.address))
        location.site = namer_site(namer, module, location.address, &end_address);
    else
        location.site = frameless_site(namer, module, 0);
    return location;
}

uint32_t namer_owner(const struct namer *namer, uint32_t site) {
    const struct result_site *sites = namer->result->sites.items;
    while (sites[site].host)
        site = sites[site].host;
    return sites[site].function;
}

uint32_t namer_generated_site(struct namer *namer, uint32_t module, const char *name) {
    namer->result->modules.items[module].names = NAMES_SYMBOLS;
    return named_site(namer, (struct result_function){.module = module}, name);
}
