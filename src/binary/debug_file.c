#include "binary/debug_file.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/file.h"
#include "binary/section.h"

#include <libdeflate.h>
#include <string.h>

#define SYSTEM_DIRECTORY "/usr/lib/debug"

struct hunt {
    const struct debug_search *search;
    struct span build_id;
    const char *link;  /* the name that the module gives, or empty */
    uint32_t checksum; /* decides where there is no build id */
    bool shared;
    struct debug_file found;
};

void debug_file_deinit(struct debug_file *file) {
    elf_image_destroy(file->image);
    free(file->path);
    *file = (struct debug_file){0};
}

static bool has_section(const struct elf_image *image, const char *name) {
    struct section section;
    return section_named(image, name, &section) && section.stored.size;
}

bool debug_file_has_dwarf(const struct elf_image *image) {
    return has_section(image, ".debug_info") || has_section(image, ".zdebug_info");
}

static bool is_wanted(const struct hunt *hunt, const struct elf_image *image) {
    /* The link may have the module's own name, and so lead back to it. */
    if (!hunt->shared && !debug_file_has_dwarf(image) && !has_section(image, ".symtab"))
        return false;
    if (hunt->build_id.size && image->build_id.size)
        return elf_image_has_build_id(image, hunt->build_id);
    return !hunt->shared && *hunt->link &&
           libdeflate_crc32(0, image->file.bytes, image->file.size) == hunt->checksum;
}

/* A file with DWARF ends the hunt. One with only symbols is kept until a better one turns up. */
static bool is_over(const struct hunt *hunt) {
    return hunt->found.image && (hunt->shared || debug_file_has_dwarf(hunt->found.image));
}

PRINTF_LIKE(2, 3) static void consider(struct hunt *hunt, const char *format, ...) {
    if (is_over(hunt))
        return;
    va_list arguments;
    va_start(arguments, format);
    struct debug_file file = {.path = memory_format_list(format, arguments)};
    va_end(arguments);
    struct error *error = elf_image_open(file.path, &file.image);
    if (error)
        file.image = NULL;
    error_destroy(error);
    if (file.image && is_wanted(hunt, file.image)) {
        debug_file_deinit(&hunt->found);
        hunt->found = file;
    } else {
        debug_file_deinit(&file);
    }
}

static void consider_build_id(struct hunt *hunt, const char *root, const char *directory) {
    if (hunt->build_id.size < 2)
        return;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    for (size_t i = 0; i < hunt->build_id.size; i++)
        buffer_format(&name, i == 1 ? "/%02x" : "%02x", hunt->build_id.bytes[i]);
    consider(hunt, "%s%s/.build-id/%s.debug", root, directory, buffer_text(&name));
}

static void search_root(struct hunt *hunt, const char *root) {
    consider_build_id(hunt, root, SYSTEM_DIRECTORY);
    const char *path = hunt->search->path;
    const char *link = hunt->link;
    int folder = (int)(file_base_name(path) - path);
    if (*link == '/') {
        consider(hunt, "%s%s", root, link);
    } else if (*link) {
        consider(hunt, "%s%.*s%s", root, folder, path, link);
        consider(hunt, "%s%.*s.debug/%s", root, folder, path, link);
        consider(hunt, "%s" SYSTEM_DIRECTORY "%.*s%s", root, folder, path, link);
    }
}

static void search_directory(struct hunt *hunt, const char *directory) {
    const char *path = hunt->search->path;
    const char *name = file_base_name(path);
    consider_build_id(hunt, "", directory);
    if (*hunt->link) {
        consider(hunt, "%s/%s", directory, file_base_name(hunt->link));
        consider(hunt, "%s/%.*s%s", directory, (int)(name - path), path, hunt->link);
    }
    consider(hunt, "%s/%s.debug", directory, name);
    consider(hunt, "%s/%s", directory, name);
}

static struct debug_file run(struct hunt *hunt) {
    if (*hunt->search->root)
        search_root(hunt, hunt->search->root);
    search_root(hunt, "");
    VECTOR_FOR_EACH (directory, hunt->search->directories)
        search_directory(hunt, *directory);
    return hunt->found;
}

struct debug_file debug_file_find(const struct elf_image *image,
                                  const struct debug_search *search) {
    struct hunt hunt = {.search = search, .build_id = image->build_id, .link = ""};
    struct section section;
    if (section_named(image, ".gnu_debuglink", &section)) {
        hunt.link = section_string(section.stored, 0);
        struct cursor cursor = cursor_at(section.stored, (strlen(hunt.link) + 4) & ~(size_t)3);
        hunt.checksum = (uint32_t)cursor_unsigned(&cursor, sizeof hunt.checksum);
    }
    return run(&hunt);
}

struct debug_file debug_file_find_shared(const struct elf_image *image,
                                         const struct debug_search *search) {
    struct section section;
    if (!section_named(image, ".gnu_debugaltlink", &section))
        return (struct debug_file){0};
    struct hunt hunt = {
        .search = search, .link = section_string(section.stored, 0), .shared = true};
    struct cursor cursor = cursor_at(section.stored, strlen(hunt.link) + 1);
    hunt.build_id = cursor_bytes(&cursor, cursor_left(&cursor));
    return run(&hunt);
}
