#include "binary/debug_sections.h"

#include "base/cursor.h"
#include "base/text.h"
#include "binary/section.h"

#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#define COMPRESSION_NONE 0
#define COMPRESSION_ZSTD 2

/* Deflate cannot do better, so a section that claims more is corrupt. */
#define EXPANSION_LIMIT 1032

#define NAME_SIZE 24
#define HUGE_PAGE_SIZE ((size_t)2 << 20)

static const char section_names[DEBUG_SECTION_COUNT][NAME_SIZE] = {
    [DEBUG_INFO] = ".debug_info",
    [DEBUG_ABBREV] = ".debug_abbrev",
    [DEBUG_ARANGES] = ".debug_aranges",
    [DEBUG_LINE] = ".debug_line",
    [DEBUG_LINE_STR] = ".debug_line_str",
    [DEBUG_STR] = ".debug_str",
    [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [DEBUG_ADDR] = ".debug_addr",
    [DEBUG_RANGES] = ".debug_ranges",
    [DEBUG_RNGLISTS] = ".debug_rnglists",
    [DEBUG_TYPES] = ".debug_types",
};

struct packed_section {
    struct span stored;
    uint64_t size;
    uint32_t compression;
};

/* How the file in memory starts. The content of its sections follows. */
struct copy_header {
    Elf64_Ehdr file;
    Elf64_Shdr null_section, names_section, sections[DEBUG_SECTION_COUNT];
    char empty_name[NAME_SIZE], names[DEBUG_SECTION_COUNT][NAME_SIZE];
};

static struct packed_section describe(const struct section *section, size_t word_size) {
    struct packed_section packed = {.size = section->stored.size};
    struct cursor cursor = cursor_at(section->stored, 0);
    if (section->header.sh_flags & SHF_COMPRESSED) {
        packed.compression = (uint32_t)cursor_unsigned(&cursor, word_size);
        packed.size = cursor_unsigned(&cursor, word_size);
        cursor_bytes(&cursor, word_size);
    } else if (section->name[1] == 'z') {
        packed.compression = ELFCOMPRESS_ZLIB;
        cursor_bytes(&cursor, strlen("ZLIB"));
        packed.size = __builtin_bswap64(cursor_unsigned(&cursor, sizeof(uint64_t)));
    }
    packed.stored = cursor_bytes(&cursor, cursor_left(&cursor));
    if (!packed.stored.size || packed.size / EXPANSION_LIMIT > packed.stored.size)
        return (struct packed_section){0};
    return packed;
}

static bool unpack(const struct packed_section *packed, uint8_t *bytes) {
    struct span stored = packed->stored;
    if (packed->compression == COMPRESSION_NONE) {
        memcpy(bytes, stored.bytes, MIN(stored.size, packed->size));
        return stored.size == packed->size;
    }
    if (packed->compression == COMPRESSION_ZSTD)
        return ZSTD_decompress(bytes, packed->size, stored.bytes, stored.size) == packed->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, stored.bytes, stored.size, bytes,
                                                       packed->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static void write_header(struct copy_header *header, uint16_t machine) {
    memset(header, 0, sizeof *header);
    header->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct copy_header, null_section),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = DEBUG_SECTION_COUNT + 2,
        .e_shstrndx = 1,
    };
    header->names_section = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                         .sh_offset = offsetof(struct copy_header, empty_name),
                                         .sh_size = NAME_SIZE + sizeof section_names};
    memcpy(header->names, section_names, sizeof section_names);
}

/* Faulting in small pages would take nearly as long as inflating into them. The size is only the
 * file's claim, so failing to get it must not end the run. */
static uint8_t *allocate_copy(size_t size) {
    void *bytes = NULL;
    if (posix_memalign(&bytes, size < HUGE_PAGE_SIZE ? sizeof(void *) : HUGE_PAGE_SIZE, size) != 0)
        return NULL;
    if (size >= HUGE_PAGE_SIZE)
        madvise(bytes, size - size % HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    return bytes;
}

static Elf *make_copy(struct debug_sections *sections, const struct packed_section *packed,
                      uint16_t machine) {
    size_t size = sizeof(struct copy_header);
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        size += packed[i].size;
    sections->copy_bytes = allocate_copy(size);
    struct copy_header *header = (void *)sections->copy_bytes;
    if (!header)
        return NULL;
    write_header(header, machine);
    size_t offset = sizeof *header;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        uint8_t *bytes = sections->copy_bytes + offset;
        sections->data[i] = (struct span){0};
        if (!packed[i].size || !unpack(&packed[i], bytes))
            continue;
        sections->data[i] = (struct span){bytes, packed[i].size};
        header->sections[i] = (Elf64_Shdr){.sh_name = (Elf64_Word)((i + 1) * NAME_SIZE),
                                           .sh_type = SHT_PROGBITS,
                                           .sh_offset = offset,
                                           .sh_size = packed[i].size};
        offset += packed[i].size;
    }
    sections->copy = elf_memory((char *)header, size);
    return sections->copy;
}

/* libdw hands out strings without checking that they end within their section. */
static bool strings_end(struct span table) {
    return !table.size || !table.bytes[table.size - 1];
}

bool debug_sections_init(struct debug_sections *sections, const struct elf_image *image,
                         const struct debug_sections *shared) {
    *sections = (struct debug_sections){0};
    struct packed_section packed[DEBUG_SECTION_COUNT] = {0};
    bool needs_copy = false;
    for (struct section section = {0}; section_next(image, &section);) {
        bool old_style = text_starts_with(section.name, ".zdebug_");
        needs_copy |= old_style || section.header.sh_flags & SHF_COMPRESSED;
        /* Given the link, libdw would follow it without checking the build id. */
        needs_copy |= !shared && strcmp(section.name, ".gnu_debugaltlink") == 0;
        for (size_t i = 0; i < DEBUG_SECTION_COUNT && *section.name; i++) {
            if (packed[i].size || strcmp(section.name + 1 + old_style, section_names[i] + 1) != 0)
                continue;
            packed[i] = describe(&section, image->word_size);
            sections->data[i] = packed[i].stored;
        }
    }
    Elf *elf = needs_copy ? make_copy(sections, packed, image->machine) : image->elf;
    if (elf && strings_end(sections->data[DEBUG_STR]) &&
        strings_end(sections->data[DEBUG_LINE_STR]))
        sections->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!sections->dwarf) {
        debug_sections_deinit(sections);
        return false;
    }
    if (shared)
        dwarf_setalt(sections->dwarf, shared->dwarf);
    return true;
}

void debug_sections_deinit(struct debug_sections *sections) {
    dwarf_end(sections->dwarf);
    elf_end(sections->copy);
    free(sections->copy_bytes);
    *sections = (struct debug_sections){0};
}

struct span debug_sections_read_unit(struct cursor *section, size_t *offset_size) {
    uint64_t size = cursor_unsigned(section, sizeof(uint32_t));
    *offset_size = size == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    if (size == UINT32_MAX)
        size = cursor_unsigned(section, sizeof(uint64_t));
    return cursor_bytes(section, size);
}
