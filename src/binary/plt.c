#include "binary/plt.h"

#include "base/cursor.h"
#include "binary/section.h"

#define JUMP_SIZE 6
#define SHORT_STUB_SIZE 8
#define LONG_STUB_SIZE 16

/* The second byte of an indirect jump, after 0xff. */
#define JUMP_THROUGH_DISPLACEMENT 0x25
#define JUMP_THROUGH_EBX 0xa3

struct plt_section {
    uint64_t address;
    struct span code;
    size_t stub_size;
};

static bool is_jump(struct span code, size_t offset) {
    return offset + JUMP_SIZE <= code.size && code.bytes[offset] == 0xff &&
           (code.bytes[offset + 1] == JUMP_THROUGH_DISPLACEMENT ||
            code.bytes[offset + 1] == JUMP_THROUGH_EBX);
}

/* Linkers do not state the size reliably. */
static size_t stub_size_of(struct span code) {
    bool is_short = is_jump(code, 0) && is_jump(code, SHORT_STUB_SIZE);
    return is_short ? SHORT_STUB_SIZE : LONG_STUB_SIZE;
}

void plt_init(struct plt *plt, const struct elf_image *image, const struct symbol_table *symbols) {
    *plt = (struct plt){.image = image, .symbols = symbols};
    if (image->machine != EM_X86_64 && image->machine != EM_386)
        return;
    for (struct section section = {0}; section_next(image, &section);) {
        const char *name = section.name;
        if (strcmp(name, ".got.plt") == 0 || (strcmp(name, ".got") == 0 && !plt->table_address))
            plt->table_address = section.header.sh_addr;
        if (strcmp(name, ".plt") == 0 || strcmp(name, ".plt.sec") == 0 ||
            strcmp(name, ".plt.got") == 0 || strcmp(name, ".iplt") == 0)
            vector_push(&plt->sections, (struct plt_section){section.header.sh_addr, section.stored,
                                                             stub_size_of(section.stored)});
    }
}

void plt_deinit(struct plt *plt) {
    vector_deinit(&plt->sections);
    vector_deinit(&plt->callees);
    map_deinit(&plt->slots);
}

/* A slot that is filled by calling a resolver takes the resolver's name. */
static const char *resolver_name(const struct plt *plt, uint64_t slot, const uint64_t *addend) {
    struct cursor content = cursor_at(elf_image_bytes_at(plt->image, slot), 0);
    uint64_t address = addend ? *addend : cursor_unsigned(&content, plt->image->word_size);
    const struct symbol *symbol = symbol_table_find(plt->symbols, address);
    return symbol && symbol->range.begin == address ? symbol->name : "";
}

static void read_relocations(struct plt *plt, const struct section *relocations) {
    struct section symbols = {0};
    struct section strings = {0};
    if (section_at(plt->image, relocations->header.sh_link, &symbols))
        section_at(plt->image, symbols.header.sh_link, &strings);
    size_t word = plt->image->word_size;
    bool wide = word == sizeof(uint64_t);
    bool has_addend = relocations->header.sh_type == SHT_RELA;
    uint64_t resolved_type = plt->image->machine == EM_386 ? R_386_IRELATIVE : R_X86_64_IRELATIVE;
    for (struct cursor cursor = cursor_at(relocations->stored, 0); cursor_left(&cursor);) {
        uint64_t slot = cursor_unsigned(&cursor, word);
        uint64_t info = cursor_unsigned(&cursor, word);
        uint64_t addend = has_addend ? cursor_unsigned(&cursor, word) : 0;
        uint64_t type = wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
        const char *name = "";
        /* These two have the same numbers on i386. */
        if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) {
            uint64_t offset = wide ? ELF64_R_SYM(info) * sizeof(Elf64_Sym)
                                   : ELF32_R_SYM(info) * sizeof(Elf32_Sym);
            struct cursor symbol = cursor_at(symbols.stored, offset);
            name = section_string(strings.stored, cursor_unsigned(&symbol, sizeof(Elf32_Word)));
        } else if (type == resolved_type) {
            name = resolver_name(plt, slot, has_addend ? &addend : NULL);
        }
        if (*name) {
            vector_push(&plt->callees, name);
            map_set(&plt->slots, slot, (uint32_t)plt->callees.count);
        }
    }
}

const char *plt_slot_callee(struct plt *plt, uint64_t slot_address) {
    if (!plt->slots_read) {
        plt->slots_read = true;
        for (struct section section = {0}; section_next(plt->image, &section);)
            if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
                section.header.sh_flags & SHF_ALLOC)
                read_relocations(plt, &section);
    }
    uint32_t id = map_get(&plt->slots, slot_address);
    return id ? plt->callees.items[id - 1] : NULL;
}

static const char *jump_callee(struct plt *plt, const struct plt_section *section, size_t offset) {
    if (!is_jump(section->code, offset))
        return NULL;
    struct cursor cursor = cursor_at(section->code, offset + 2);
    uint64_t displacement = (uint64_t)cursor_signed(&cursor, sizeof(int32_t));
    if (plt->image->machine == EM_X86_64)
        return plt_slot_callee(plt, section->address + cursor.offset + displacement);
    uint64_t base = section->code.bytes[offset + 1] == JUMP_THROUGH_EBX ? plt->table_address : 0;
    return plt_slot_callee(plt, (uint32_t)(base + displacement));
}

bool plt_find(struct plt *plt, uint64_t address, struct plt_stub *stub) {
    VECTOR_FOR_EACH (section, &plt->sections) {
        if (address - section->address >= section->code.size)
            continue;
        size_t begin = (address - section->address) / section->stub_size * section->stub_size;
        size_t end = MIN(begin + section->stub_size, section->code.size);
        *stub = (struct plt_stub){{section->address + begin, section->address + end}, NULL};
        for (size_t offset = begin; offset + JUMP_SIZE <= end && !stub->callee; offset++)
            stub->callee = jump_callee(plt, section, offset);
        return true;
    }
    return false;
}
