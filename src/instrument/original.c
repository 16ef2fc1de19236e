#include "instrument/original.h"

#include "base/file.h"
#include "base/text.h"
#include "wire/preload.h"

#include <string.h>
#include <unistd.h>

static bool has_code_of(const struct elf_image *image, const struct mapped_function *function) {
    VECTOR_FOR_EACH (code, &function->graph.instructions) {
        struct span there = elf_image_bytes_at(image, code->address);
        if (there.size < code->decoded.length ||
            memcmp(there.bytes, code->bytes, code->decoded.length) != 0)
            return false;
    }
    return true;
}

static bool is_same(const struct elf_image *image, const struct code_map *map,
                    const u32_vector *functions, const struct result_module *module) {
    CLEANUP(buffer_deinit) struct buffer build_id = {0};
    for (size_t i = 0; i < image->build_id.size; i++)
        buffer_format(&build_id, "%02x", image->build_id.bytes[i]);
    VECTOR_FOR_EACH (function, functions)
        if (!has_code_of(image, &map->functions.items[*function]))
            return false;
    return strcmp(buffer_text(&build_id), module->build_id) == 0;
}

struct error *original_open(const struct code_map *map, const u32_vector *functions,
                            const string_vector *search_directories, struct elf_image **image) {
    const struct result_module *module =
        &map->result->modules.items[original_module(map, functions->items[0])];
    for (size_t i = 0; i <= (search_directories ? search_directories->count : 0); i++) {
        AUTO_FREE char *path = i ? memory_format("%s/%s", search_directories->items[i - 1],
                                                 file_base_name(module->path))
                                 : memory_copy_string(module->path);
        struct error *error = elf_image_open(path, image);
        if (!error && is_same(*image, map, functions, module))
            return NULL;
        if (!error)
            elf_image_destroy(*image);
        error_destroy(error);
    }
    *image = NULL;
    if (access(module->path, R_OK) != 0)
        return error_failure("%s, which the survey ran, is gone or cannot be read; name its folder "
                             "with --search-dir, or collect a new survey",
                             module->path);
    return error_failure("%s has changed since the survey, so the survey's loops are not its own; "
                         "collect a new survey",
                         module->path);
}

static GElf_Phdr find_header(const struct elf_image *image, uint32_t type) {
    size_t count = 0;
    GElf_Phdr header;
    elf_getphdrnum(image->elf, &count);
    for (size_t i = 0; i < count; i++)
        if (gelf_getphdr(image->elf, (int)i, &header) && header.p_type == type)
            return header;
    return (GElf_Phdr){0};
}

uint64_t original_dynamic_address(const struct elf_image *image) {
    return find_header(image, PT_DYNAMIC).p_vaddr;
}

/* 0 if the tag is absent; 1 if its value is 0. */
static uint64_t dynamic_value(const struct elf_image *image, int64_t tag) {
    struct span bytes = elf_image_bytes_at(image, original_dynamic_address(image));
    for (Elf64_Dyn entry; bytes.size >= sizeof entry;
         bytes.bytes += sizeof entry, bytes.size -= sizeof entry) {
        memcpy(&entry, bytes.bytes, sizeof entry);
        if (entry.d_tag == tag)
            return MAX(entry.d_un.d_val, 1);
        if (entry.d_tag == DT_NULL)
            break;
    }
    return 0;
}

bool original_is_out_of_bounds(const struct result_module *module) {
    return text_starts_with(module->name, "ld-") ||
           text_starts_with(module->name, PRELOAD_LIBRARY_PREFIX);
}

const char *original_obstacle(const struct elf_image *image, const struct result_module *module) {
    if (image->machine != EM_X86_64 || image->word_size != 8)
        return "it is not code for x86-64";
    if (original_is_out_of_bounds(module))
        return "it belongs to the loader or to Sonde";
    if (!original_dynamic_address(image) ||
        (dynamic_value(image, DT_FLAGS_1) & DF_1_PIE && !find_header(image, PT_INTERP).p_type))
        return "its program is linked statically, so Sonde's runtime cannot be loaded into it";
    if (dynamic_value(image, DT_TEXTREL) || dynamic_value(image, DT_FLAGS) & DF_TEXTREL)
        return "the loader changes its code; build it with -fPIC";
    return NULL;
}

struct elf_section original_identity(const struct elf_image *image) {
    struct elf_section note = elf_image_section(image, ".note.gnu.build-id");
    if (note.data.size && note.address)
        return note;
    uint64_t start = image->segments.count ? image->segments.items[0].address : 0;
    struct span headers = elf_image_bytes_at(image, start);
    return (struct elf_section){start, {headers.bytes, MIN(headers.size, sizeof(Elf64_Ehdr))}};
}
