#include "binary/section.h"

#include "base/cursor.h"

#include <string.h>

static bool describe(const struct elf_image *image, Elf_Scn *handle, struct section *section) {
    *section = (struct section){.handle = handle, .name = ""};
    if (!handle || !gelf_getshdr(handle, &section->header))
        return false;
    size_t names = 0;
    if (elf_getshdrstrndx(image->elf, &names) == 0) {
        const char *name = elf_strptr(image->elf, names, section->header.sh_name);
        section->name = name ? name : "";
    }
    if (section->header.sh_type != SHT_NOBITS) {
        struct cursor cursor = cursor_at(image->file, section->header.sh_offset);
        section->stored = cursor_bytes(&cursor, section->header.sh_size);
    }
    return true;
}

bool section_next(const struct elf_image *image, struct section *section) {
    return describe(image, elf_nextscn(image->elf, section->handle), section);
}

bool section_at(const struct elf_image *image, size_t index, struct section *section) {
    return describe(image, elf_getscn(image->elf, index), section);
}

bool section_named(const struct elf_image *image, const char *name, struct section *section) {
    *section = (struct section){0};
    while (section_next(image, section))
        if (strcmp(section->name, name) == 0)
            return true;
    return false;
}

const char *section_string(struct span table, uint64_t offset) {
    if (offset >= table.size)
        return "";
    const uint8_t *start = table.bytes + offset;
    bool terminated = !table.bytes[table.size - 1] || memchr(start, 0, table.size - offset);
    return terminated ? (const char *)start : "";
}
