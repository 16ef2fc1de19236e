#include "finalize/hot_remarks.h"

#include "base/clock.h"
#include "base/file.h"
#include "binary/source_path.h"
#include "records/record_search.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define CANDIDATE_LIMIT 16
#define GAIN_LIMIT 1000.0

/* A source file that saved code was compiled from. */
struct unit {
    struct compilation compilation;
    u32_vector code; /* rows of the result */
};

struct loaded_record {
    struct record record;
    struct error *error;
};

struct saver {
    struct namer *namer;
    struct result *result;
    struct arena arena;
    struct interner unit_keys;
    VECTOR(struct unit) units; /* by id in `unit_keys` */
    u32_vector first_lines;    /* by code: a row of the code lines */
    struct record_search search;
    struct interner record_paths;
    VECTOR(struct loaded_record) records; /* by id in `record_paths` */
};

struct unit_line {
    uint32_t code, file;
    uint32_t next; /* with the same number, or 0 */
    const char *function;
};

/* The lines that a unit's code comes from. */
struct unit_lines {
    struct map first; /* by line: an index in `list` */
    VECTOR(struct unit_line) list;
};

static void saver_deinit(struct saver *saver) {
    VECTOR_FOR_EACH (unit, &saver->units)
        vector_deinit(&unit->code);
    VECTOR_FOR_EACH (loaded, &saver->records) {
        record_deinit(&loaded->record);
        error_destroy(loaded->error);
    }
    vector_deinit(&saver->units);
    vector_deinit(&saver->records);
    vector_deinit(&saver->first_lines);
    interner_deinit(&saver->unit_keys);
    interner_deinit(&saver->record_paths);
    record_search_deinit(&saver->search);
    arena_deinit(&saver->arena);
}

static void unit_lines_deinit(struct unit_lines *lines) {
    map_deinit(&lines->first);
    vector_deinit(&lines->list);
}

static const struct module *module_of(const struct saver *saver, const struct result_code *code) {
    return &saver->namer->modules.items[saver->result->functions.items[code->function].module];
}

static void add_to_unit(struct saver *saver, uint32_t code_id) {
    const struct result_code *code = &saver->result->code.items[code_id];
    const struct module *module = module_of(saver, code);
    if (!module->binary || !module->binary->debug)
        return;
    const char *producer = debug_info_producer(module->binary->debug, code->address);
    struct debug_source origin = debug_info_source(module->binary->debug, code->address);
    if (!producer || !origin.name || strstr(producer, "rustc") ||
        (strncmp(producer, "GNU ", 4) != 0 && !strstr(producer, "clang")))
        return;
    AUTO_FREE char *source = source_path_join("", origin.directory, origin.name);
    AUTO_FREE char *key = memory_format("%s\n%s\n%s", module->record.path, source, producer);
    uint32_t id = interner_add(&saver->unit_keys, key);
    if (id >= saver->units.count) {
        vector_resize(&saver->units, id + 1);
        saver->units.items[id].compilation =
            (struct compilation){origin.directory, arena_copy_string(&saver->arena, source),
                                 producer, module->record.path, module->record.modified_ns};
        record_search_expect(&saver->search, &saver->units.items[id].compilation);
    }
    vector_push(&saver->units.items[id].code, code_id);
}

static void index_code(struct saver *saver, uint32_t code_id, struct unit_lines *lines) {
    const struct result *result = saver->result;
    const struct result_code *code = &result->code.items[code_id];
    struct piece piece = binary_find_piece(module_of(saver, code)->binary, code->address);
    const char *function =
        piece.kind == PIECE_SYMBOL ? binary_piece_name(&piece, &saver->arena).full_name : "";
    CLEANUP(map_deinit) struct map seen = {0};
    for (uint32_t row = saver->first_lines.items[code_id];
         row < result->code_lines.count && result->code_lines.items[row].code == code_id; row++) {
        for (uint32_t id = result->code_lines.items[row].site; id;
             id = result->sites.items[id].host) {
            const struct result_site *site = &result->sites.items[id];
            if (!site->file || map_get(&seen, map_pair(site->file, site->line)))
                continue;
            map_set(&seen, map_pair(site->file, site->line), 1);
            vector_push(&lines->list,
                        (struct unit_line){code_id, site->file, map_get(&lines->first, site->line),
                                           function});
            map_set(&lines->first, site->line, (uint32_t)lines->list.count - 1);
        }
    }
}

/* Whether the shorter path is the end of the longer. */
static bool may_be_same_file(const char *recorded, const char *path) {
    AUTO_FREE char *plain = source_path_join("", "", recorded);
    const char *paths[] = {plain, path};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        while (strncmp(paths[i], "../", 3) == 0)
            paths[i] += 3;
    bool is_longer = strlen(paths[0]) > strlen(paths[1]);
    const char *longer = paths[!is_longer];
    const char *tail = longer + strlen(longer) - strlen(paths[is_longer]);
    return strcmp(tail, paths[is_longer]) == 0 && (tail == longer || tail[-1] == '/');
}

/* A prefix map changes the paths in the debug information, and not those in a record. */
static bool is_about(const struct recorded_loop *loop, const char *function,
                     const struct unit_line *line, const char *path) {
    if (!*loop->function)
        return may_be_same_file(loop->file, path);
    return strcmp(function, line->function) == 0 &&
           strcmp(file_base_name(loop->file), file_base_name(path)) == 0;
}

static void save_loops(struct saver *saver, const struct unit_lines *lines,
                       const struct record *record, const char *path) {
    struct result *result = saver->result;
    VECTOR_FOR_EACH (loop, &record->loops) {
        uint32_t id = map_get(&lines->first, loop->line);
        const char *function = id ? demangle(&saver->arena, loop->function).full_name : "";
        for (; id; id = lines->list.items[id].next) {
            const struct unit_line *line = &lines->list.items[id];
            if (!is_about(loop, function, line, result->files.items[line->file].path))
                continue;
            vector_push(&result->remarks,
                        (struct result_remark){
                            .function = result->code.items[line->code].function,
                            .file = line->file,
                            .line = loop->line,
                            .host_line = loop->host_line,
                            .verdict = loop->is_vectorized ? REMARK_VECTORIZED : REMARK_SCALAR,
                            .gain_percent = (uint32_t)lround(MIN(loop->gain, GAIN_LIMIT) * 100),
                            .names_function = *loop->function != 0,
                            .text = arena_copy_string(&result->arena, loop->messages),
                            .record = path});
        }
    }
}

/* Why the record does not describe the code, given a file whose lines it counts; or NULL. */
static const char *doubt_by_age(struct saver *saver, const struct compilation *compilation,
                                const struct record_candidate *candidate, const char *source) {
    struct stat status;
    if (*source != '/' || stat(source, &status) != 0)
        return NULL;
    uint64_t modified_ns = clock_timespec_ns(status.st_mtim);
    if (modified_ns > candidate->modified_ns)
        return arena_format(&saver->arena, "is older than %s", source);
    if (compilation->built_ns && modified_ns > compilation->built_ns)
        return arena_format(&saver->arena, "is of a later %s than the one that ran", source);
    return NULL;
}

/* A record that was made after the binary, on purpose, is welcome whatever the binary's flags. */
static const char *doubt_by_origin(struct saver *saver, const struct compilation *compilation,
                                   const struct record_candidate *candidate,
                                   const struct loaded_record *loaded) {
    const char *version = loaded->record.compiler_version;
    if ((candidate->format == RECORD_CLANG_YAML) == compilation_is_by_gcc(compilation))
        return "is from another compiler than the code";
    if (loaded->error)
        return loaded->error->message;
    if (version && !strstr(compilation->producer, version))
        return "is from another version of gcc than the code";
    if (compilation_tells_flags(compilation) &&
        !compilation_asks_for(compilation, candidate->format) &&
        candidate->modified_ns < compilation->built_ns)
        return "was left by an earlier build";
    return doubt_by_age(saver, compilation, candidate, compilation->source);
}

static const struct loaded_record *load(struct saver *saver,
                                        const struct record_candidate *candidate) {
    uint32_t id = interner_add(&saver->record_paths, candidate->path);
    if (id >= saver->records.count) {
        vector_resize(&saver->records, id + 1);
        struct loaded_record *loaded = &saver->records.items[id];
        loaded->error = record_read(&loaded->record, candidate->path, candidate->format);
    }
    return &saver->records.items[id];
}

/* Saves what the candidate says of the unit, or else returns why it is set aside. */
static const char *try_candidate(struct saver *saver, const struct unit *unit,
                                 const struct unit_lines *lines,
                                 const struct record_candidate *candidate) {
    struct result *result = saver->result;
    size_t first = result->remarks.count;
    const struct loaded_record *loaded = load(saver, candidate);
    if (!loaded->error)
        save_loops(saver, lines, &loaded->record,
                   arena_copy_string(&result->arena, candidate->path));
    if (!loaded->error && result->remarks.count == first && !candidate->is_own)
        return NULL;
    const char *doubt = doubt_by_origin(saver, &unit->compilation, candidate, loaded);
    for (const struct result_remark *row = &result->remarks.items[first];
         !doubt && row < result->remarks.items + result->remarks.count; row++)
        if (row == &result->remarks.items[first] || row->file != row[-1].file)
            doubt = doubt_by_age(saver, &unit->compilation, candidate,
                                 result->files.items[row->file].path);
    if (doubt)
        result->remarks.count = first;
    return doubt;
}

static void set_aside(struct saver *saver, const struct unit *unit, const char *path,
                      const char *doubt) {
    struct result *result = saver->result;
    struct result_remark row = {
        .verdict = REMARK_SET_ASIDE,
        .text = arena_format(&result->arena,
                             "%s %s, and was set aside; remove it, or compile %s again with "
                             "-fsave-optimization-record and collect again",
                             path, doubt, file_base_name(unit->compilation.source)),
        .record = arena_copy_string(&result->arena, path)};
    VECTOR_FOR_EACH (code, &unit->code) {
        row.function = result->code.items[*code].function;
        vector_push(&result->remarks, row);
    }
}

static void save_unit(struct saver *saver, const struct unit *unit) {
    CLEANUP(vector_deinit) record_candidates candidates = {0};
    record_search_find(&saver->search, &unit->compilation, &candidates);
    if (!candidates.count)
        return;
    CLEANUP(unit_lines_deinit) struct unit_lines lines = {0};
    vector_resize(&lines.list, 1);
    VECTOR_FOR_EACH (code, &unit->code)
        index_code(saver, *code, &lines);
    size_t first = saver->result->remarks.count;
    const char *doubt = NULL;
    const char *doubted_path = NULL;
    for (size_t i = 0; i < MIN(candidates.count, CANDIDATE_LIMIT); i++) {
        const struct record_candidate *candidate = &candidates.items[i];
        const char *found = try_candidate(saver, unit, &lines, candidate);
        if (saver->result->remarks.count > first || (!found && candidate->is_own))
            return;
        if (found && !doubt) {
            doubt = found;
            doubted_path = candidate->path;
        }
    }
    if (doubt)
        set_aside(saver, unit, doubted_path, doubt);
}

void hot_remarks_save(struct namer *namer) {
    struct result *result = namer->result;
    CLEANUP(saver_deinit)
    struct saver saver = {namer, result,
                          .search.search_directories = &namer->options->search_directories};
    vector_resize(&saver.first_lines, result->code.count);
    for (size_t row = result->code_lines.count; row-- > 1;)
        saver.first_lines.items[result->code_lines.items[row].code] = (uint32_t)row;
    for (uint32_t code = 1; code < result->code.count; code++)
        add_to_unit(&saver, code);
    for (size_t id = 1; id < saver.units.count; id++)
        save_unit(&saver, &saver.units.items[id]);
    if (saver.search.is_incomplete && result->remarks.count == 1)
        result_add_note(result,
                        "The search for compilers' records ended after %d files. If there are any, "
                        "name their folder with 'sonde finalize --search-dir DIR'.",
                        RECORD_SEARCH_ENTRY_LIMIT);
}
