#include "finalize/hot_source.h"

#include "base/clock.h"
#include "base/file.h"

#include <sys/stat.h>

#define SOURCE_SIZE_LIMIT (16 << 20)
#define SOURCE_COMPRESSION_RATIO 4

static const char note_missing[] =
    "the source file was not found; name its folder with 'sonde finalize --source-search-dir DIR'";
static const char note_unreadable[] = "the source file could not be read; check its permissions";
static const char note_too_large[] = "the source file is larger than 16 MB, and was not saved";
static const char note_not_text[] = "the source file is not text, and was not saved";
static const char note_newer[] = "the source file is newer than the binary, so its lines may not "
                                 "match; rebuild and collect again";
static const char note_cold[] = "the source file was not saved, since little time was spent in it";

struct source_file {
    char *path; /* NULL until one is found */
    struct stat status;
};

static void consider(struct source_file *file, const char *folder, const char *name) {
    if (file->path)
        return;
    file->path = memory_format("%s%s%s", folder, *name == '/' ? "" : "/", name);
    /* Files that the kernel makes up claim to be empty, and reading one may block. */
    if (stat(file->path, &file->status) != 0 || !S_ISREG(file->status.st_mode) ||
        !file->status.st_size) {
        free(file->path);
        file->path = NULL;
    }
}

/* A search directory may stand for any leading part of the path; the longest match wins. */
static struct source_file find_source(const struct namer *namer, const char *path,
                                      const char *root) {
    struct source_file file = {0};
    const char *run_directory = result_fact(namer->result, FACT_DIRECTORY);
    if (*path == '/' && *root)
        consider(&file, root, path);
    if (*path == '/' || *run_directory)
        consider(&file, *path == '/' ? "" : run_directory, path);
    for (const char *tail = path; tail && *tail; tail = strchr(tail + 1, '/'))
        VECTOR_FOR_EACH (directory, &namer->options->source_search_directories)
            consider(&file, *directory, tail);
    return file;
}

static bool is_newer(const struct source_file *file, const struct module *module) {
    uint64_t modified_ns = clock_timespec_ns(file->status.st_mtim);
    return module->record.modified_ns && modified_ns > module->record.modified_ns;
}

static struct error *save_file(struct hot_source *source, struct namer *namer, uint32_t id,
                               uint64_t allowed_bytes) {
    struct result_file *row = &namer->result->files.items[id];
    const struct module *module = &namer->modules.items[namer->file_modules.items[id]];
    if (source->omits_text) {
        row->note = "the source is not shown before the result is finalized; once the collection "
                    "has ended, run 'sonde finalize -r RESULT'";
        return NULL;
    }
    struct source_file file = find_source(namer, row->path, module->record.root_path);
    AUTO_FREE char *path = file.path;
    if (!path || file.status.st_size > SOURCE_SIZE_LIMIT) {
        row->note = path ? note_too_large : note_missing;
        return NULL;
    }
    uint64_t cost_bytes = (uint64_t)file.status.st_size / SOURCE_COMPRESSION_RATIO;
    if (cost_bytes > allowed_bytes)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!file_read(path, SOURCE_SIZE_LIMIT, &text) || !text.size) {
        row->note = note_unreadable;
        return NULL;
    }
    if (memchr(text.bytes, 0, text.size)) {
        row->note = note_not_text;
        return NULL;
    }
    source->spent_bytes += cost_bytes;
    row->note = is_newer(&file, module) ? note_newer : NULL;
    return result_add_blob(namer->result, buffer_span(&text), &row->source);
}

/* Time in inlined code is also time on the line that called it. */
static void sum_by_file(const struct result *result, const struct heat_map *heat,
                        struct heat *files) {
    const struct result_site *sites = result->sites.items;
    AUTO_FREE uint32_t *last_counted = memory_allocate(result->files.count, sizeof *last_counted);
    for (uint32_t id = 1; id < heat->location_count; id++) {
        for (uint32_t site = result->locations.items[id].site; site; site = sites[site].host) {
            uint32_t both[] = {sites[site].file,
                               result->functions.items[sites[site].function].file};
            for (size_t i = 0; i < COUNT_OF(both); i++) {
                if (last_counted[both[i]] != id)
                    heat_add(heat, &files[both[i]], heat->locations[id]);
                last_counted[both[i]] = id;
            }
        }
    }
}

struct error *hot_source_save(struct hot_source *source, struct namer *namer,
                              const struct heat_map *heat, const struct allowance *allowance) {
    struct result *result = namer->result;
    AUTO_FREE struct heat *files = memory_allocate(result->files.count, sizeof *files);
    sum_by_file(result, heat, files);
    CLEANUP(vector_deinit) heat_ranking ranking = {0};
    heat_rank(files, result->files.count, &ranking);
    VECTOR_FOR_EACH (rank, &ranking) {
        const struct result_file *row = &result->files.items[rank->id];
        uint64_t allowed_bytes = allowance_left(allowance, heat, rank->heat, source->spent_bytes);
        if (!row->source && !row->note && allowed_bytes && !allowance_is_stopped(allowance))
            TRY(save_file(source, namer, rank->id, allowed_bytes));
    }
    for (size_t id = 1; allowance->is_last && id < result->files.count; id++)
        if (!result->files.items[id].source && !result->files.items[id].note)
            result->files.items[id].note = note_cold;
    return NULL;
}

bool finalize_skipped_source(const struct result_file *file) {
    return strcmp(file->note, note_cold) == 0;
}
