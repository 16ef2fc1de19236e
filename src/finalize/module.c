#include "finalize/module.h"

#include "base/file.h"

#include <unistd.h>

static struct span copy_span(struct arena *arena, struct span span) {
    if (span.size)
        span.bytes = (const uint8_t *)arena_copy(arena, span.bytes, span.size);
    return span;
}

void module_init(struct module *module, const struct journal_module *record, struct arena *arena) {
    *module = (struct module){.record = *record};
    module->record.path = arena_copy_string(arena, record->path);
    module->record.held_path = arena_copy_string(arena, record->held_path);
    module->record.root_path = arena_copy_string(arena, record->root_path);
    module->record.build_id = copy_span(arena, record->build_id);
    module->record.image = copy_span(arena, record->image);
}

void module_deinit(struct module *module) {
    binary_destroy(module->binary);
}

static bool is_same_build(const struct journal_module *record, const struct elf_image *image) {
    if (record->build_id.size)
        return elf_image_has_build_id(image, record->build_id);
    return record->file_size == image->file.size && record->modified_ns == image->modified_ns;
}

struct search {
    struct module *module;
    struct arena *arena;
    struct elf_image *found;
};

/* Only what is found at the module's own path explains why the search failed. */
static void consider(struct search *search, const char *folder, const char *name, bool own_path) {
    AUTO_FREE char *path = memory_format("%s%s", folder, name);
    if (search->found || !*name || access(path, F_OK) != 0)
        return;
    struct module *module = search->module;
    struct elf_image *image = NULL;
    struct error *error = elf_image_open(path, &image);
    if (error) {
        if (own_path && module->state < MODULE_UNREADABLE) {
            module->state = MODULE_UNREADABLE;
            module->cause = arena_copy_string(search->arena, error->message);
        }
        error_destroy(error);
    } else if (is_same_build(&module->record, image) && elf_image_has_code(image)) {
        search->found = image;
    } else {
        if (own_path && (module->record.file_size || module->record.build_id.size))
            module->state = MODULE_CHANGED;
        elf_image_destroy(image);
    }
}

static struct elf_image *find_file(struct module *module, const string_vector *directories,
                                   struct arena *arena) {
    const struct journal_module *record = &module->record;
    struct search search = {module, arena, NULL};
    consider(&search, "", record->held_path, false);
    if (*record->root_path)
        consider(&search, record->root_path, record->path, true);
    consider(&search, "", record->path, true);
    VECTOR_FOR_EACH (directory, directories) {
        AUTO_FREE char *folder = memory_format("%s/", *directory);
        consider(&search, folder, file_base_name(record->path), false);
        consider(&search, folder, record->path, false);
    }
    return search.found;
}

void module_open(struct module *module, const string_vector *search_directories,
                 struct arena *arena) {
    if (module->state != MODULE_UNOPENED)
        return;
    module->state = MODULE_MISSING;
    struct elf_image *image = NULL;
    if (module->record.kind == MODULE_FILE) {
        image = find_file(module, search_directories, arena);
    } else if (module->record.kind == MODULE_VDSO) {
        struct error *error = elf_image_from_memory(module->record.image, &image);
        image = error ? NULL : image;
        error_destroy(error);
    }
    if (!image)
        return;
    struct debug_search search = {module->record.path, module->record.root_path,
                                  search_directories};
    module->binary = binary_create(image, &search);
    module->state = MODULE_OPEN;
}
