#include "import/perf_modules.h"

#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define VDSO_PATH "[vdso]"

struct search {
    struct span build_id;
    struct elf_image *found;
    char *found_path;
};

static void search_deinit(struct search *search) {
    free(search->found_path);
}

static bool fits(const struct search *search, const struct elf_image *image) {
    return (!search->build_id.size || elf_image_has_build_id(image, search->build_id)) &&
           elf_image_has_code(image);
}

/* True if this is the file. */
PRINTF_LIKE(2, 3) static bool consider(struct search *search, const char *format, ...) {
    if (search->found)
        return false;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = memory_format_list(format, arguments);
    va_end(arguments);
    struct elf_image *image = NULL;
    error_destroy(elf_image_open(path, &image));
    if (image && fits(search, image)) {
        search->found = image;
        search->found_path = realpath(path, NULL);
    } else {
        elf_image_destroy(image);
    }
    return search->found;
}

/* Where `perf record` and `perf archive` keep copies. */
static void consider_cache(struct search *search, const char *name) {
    const char *home = getenv("HOME");
    if (!home || !search->build_id.size)
        return;
    CLEANUP(buffer_deinit) struct buffer digits = {0};
    text_append_hex(&digits, search->build_id);
    const char *id = buffer_text(&digits);
    consider(search, "%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, name);
}

static bool is_unchanged(const struct perf_modules *modules, const struct mapping_report *report,
                         const struct stat *status) {
    return (!report->inode || status->st_ino == report->inode) &&
           clock_timespec_ns(status->st_mtim) <= modules->header->file->modified_ns;
}

static void find_file(struct perf_modules *modules, const struct mapping_report *report,
                      struct search *search, struct journal_module *record) {
    const char *program = modules->import->options->program, *name = file_base_name(report->path);
    bool has_id = search->build_id.size;
    if (program && (has_id || strcmp(file_base_name(program), name) == 0))
        modules->used_program |= consider(search, "%s", program);
    struct stat status;
    if (stat(report->path, &status) == 0) {
        if (has_id || is_unchanged(modules, report, &status))
            consider(search, "%s", report->path);
        else
            record->file_size = UINT64_MAX; /* no file matches, so it counts as changed */
    }
    VECTOR_FOR_EACH (directory, &modules->import->finalize->search_directories) {
        consider(search, "%s/%s", *directory, name);
        consider(search, "%s/%s", *directory, report->path);
    }
    consider_cache(search, "elf");
}

static void find_vdso(const struct perf_modules *modules, const struct mapping_report *report,
                      struct search *search) {
    struct utsname system = {0};
    uname(&system);
    const char *kernel = modules->header->kernel;
    if (report->begin_address <= UINT32_MAX)
        return;
    struct elf_image *own = module_table_copy_own_vdso();
    if (own && fits(search, own) &&
        (search->build_id.size || (kernel && strcmp(kernel, system.release) == 0)))
        search->found = own;
    else
        elf_image_destroy(own);
    consider_cache(search, "vdso");
}

const struct mapped_module *perf_modules_resolve(void *context,
                                                 const struct mapping_report *report) {
    struct perf_modules *modules = context;
    CLEANUP(search_deinit) struct search search = {report->build_id};
    if (!search.build_id.size)
        search.build_id = perf_header_build_id(modules->header, report->path);
    bool is_vdso = strcmp(report->path, VDSO_PATH) == 0;
    CLEANUP(buffer_deinit) struct buffer key = {0};
    buffer_format(&key, "%s %" PRIu64 " ", report->path,
                  is_vdso ? report->begin_address > UINT32_MAX : report->inode);
    text_append_hex(&key, search.build_id);
    const struct mapped_module *module = module_table_find(modules->table, buffer_text(&key));
    if (module)
        return module;

    struct journal_module record = {.kind = is_vdso ? MODULE_VDSO : MODULE_FILE,
                                    .path = report->path,
                                    .build_id = search.build_id};
    if (is_vdso)
        find_vdso(modules, report, &search);
    else
        find_file(modules, report, &search, &record);
    if (search.found) {
        record.held_path = search.found_path;
        record.build_id = search.found->build_id;
        record.file_size = search.found->file.size;
        record.modified_ns = search.found->modified_ns;
        record.image = is_vdso ? search.found->file : (struct span){0};
    }
    return module_table_add(modules->table, buffer_text(&key), record, search.found);
}
