#include "binary/plt.h"

#include "base/cursor.h"
#include "binary/section.h"
#include "decode/aarch64.h"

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
    if (image->machine != EM_X86_64 && image->machine != EM_386 && image->machine != EM_AARCH64)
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

struct relocation_types {
    uint64_t jump_slot, data_slot, resolved;
};

static struct relocation_types relocation_types_of(uint16_t machine) {
    if (machine == EM_AARCH64)
        return (struct relocation_types){R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
                                         R_AARCH64_IRELATIVE};
    if (machine == EM_386)
        return (struct relocation_types){R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE};
    return (struct relocation_types){R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE};
}

static void read_relocations(struct plt *plt, const struct section *relocations) {
    struct section symbols = {0};
    struct section strings = {0};
    if (section_at(plt->image, relocations->header.sh_link, &symbols))
        section_at(plt->image, symbols.header.sh_link, &strings);
    size_t word = plt->image->word_size;
    bool wide = word == sizeof(uint64_t);
    bool has_addend = relocations->header.sh_type == SHT_RELA;
    struct relocation_types types = relocation_types_of(plt->image->machine);
    for (struct cursor cursor = cursor_at(relocations->stored, 0); cursor_left(&cursor);) {
        uint64_t slot = cursor_unsigned(&cursor, word);
        uint64_t info = cursor_unsigned(&cursor, word);
        uint64_t addend = has_addend ? cursor_unsigned(&cursor, word) : 0;
        uint64_t type = wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
        const char *name = "";
        if (type == types.jump_slot || type == types.data_slot) {
            uint64_t offset = wide ? ELF64_R_SYM(info) * sizeof(Elf64_Sym)
                                   : ELF32_R_SYM(info) * sizeof(Elf32_Sym);
            struct cursor symbol = cursor_at(symbols.stored, offset);
            name = section_string(strings.stored, cursor_unsigned(&symbol, sizeof(Elf32_Word)));
        } else if (type == types.resolved) {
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

static uint64_t slot_loaded_at(const struct plt_section *section, size_t offset) {
    struct cursor in = cursor_at(section->code, offset);
    return aarch64_stub_slot(cursor_bytes(&in, cursor_left(&in)), section->address + offset);
}

/* A stub loads its slot first, or after a landing pad. Its size depends on the linker's options. */
static bool begins_aarch64_stub(const struct plt_section *section, size_t offset) {
    static const uint8_t landing_pad[] = {0x5f, 0x24, 0x03, 0xd5}; /* bti c */
    const uint8_t *code = section->code.bytes + offset;
    if (offset + sizeof landing_pad > section->code.size || !offset ||
        memcmp(code, landing_pad, sizeof landing_pad) == 0)
        return true;
    return slot_loaded_at(section, offset) &&
           memcmp(code - sizeof landing_pad, landing_pad, sizeof landing_pad) != 0;
}

static struct plt_stub find_aarch64_stub(struct plt *plt, const struct plt_section *section,
                                         size_t offset) {
    size_t begin = offset - offset % AARCH64_INSTRUCTION_SIZE,
           end = begin + AARCH64_INSTRUCTION_SIZE;
    while (!begins_aarch64_stub(section, begin))
        begin -= AARCH64_INSTRUCTION_SIZE;
    while (!begins_aarch64_stub(section, end))
        end += AARCH64_INSTRUCTION_SIZE;
    uint64_t slot = slot_loaded_at(section, begin);
    if (!slot && end - begin > AARCH64_INSTRUCTION_SIZE)
        slot = slot_loaded_at(section, begin + AARCH64_INSTRUCTION_SIZE);
    return (struct plt_stub){
        {section->address + begin, section->address + MIN(end, section->code.size)},
        slot ? plt_slot_callee(plt, slot) : NULL};
}

bool plt_find(struct plt *plt, uint64_t address, struct plt_stub *stub) {
    VECTOR_FOR_EACH (section, &plt->sections) {
        if (address - section->address >= section->code.size)
            continue;
        if (plt->image->machine == EM_AARCH64) {
            *stub = find_aarch64_stub(plt, section, address - section->address);
            return true;
        }
        size_t begin = (address - section->address) / section->stub_size * section->stub_size;
        size_t end = MIN(begin + section->stub_size, section->code.size);
        *stub = (struct plt_stub){{section->address + begin, section->address + end}, NULL};
        for (size_t offset = begin; offset + JUMP_SIZE <= end && !stub->callee; offset++)
            stub->callee = jump_callee(plt, section, offset);
        return true;
    }
    return false;
}
