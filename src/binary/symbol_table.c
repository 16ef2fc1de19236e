#include "binary/symbol_table.h"

#include "binary/demangle.h"
#include "binary/section.h"

/* Bounds the work for one symbol when thousands of static functions share a name. */
#define NAMESAKE_LIMIT 1024

/* By section index; empty for a section without the flag. */
static void read_sections(const struct elf_image *image, uint64_t flag,
                          address_range_vector *code) {
    vector_resize(code, 1);
    for (struct section section = {0}; section_next(image, &section);) {
        const GElf_Shdr *header = &section.header;
        uint64_t size = header->sh_flags & flag ? header->sh_size : 0;
        vector_push(code, (struct address_range){header->sh_addr, header->sh_addr + size});
    }
}

static void add_symbol(struct symbol_table *table, const GElf_Sym *entry, const char *name,
                       uint32_t unit, struct address_range section) {
    unsigned type = GELF_ST_TYPE(entry->st_info);
    bool typed = table->of_variables ? type == STT_OBJECT && entry->st_size
                                     : type == STT_FUNC || type == STT_GNU_IFUNC;
    if ((table->of_variables && !typed) || !address_range_holds(section, entry->st_value) || !*name)
        return;
    /* mold marks its stubs with NAME$plt, and names that start with $ mark kinds of content. */
    if (!typed && (type != STT_NOTYPE || strchr(name, '$') || strncmp(name, ".L", 2) == 0))
        return;
    uint8_t binding = GELF_ST_BIND(entry->st_info);
    bool is_static = binding == STB_LOCAL && GELF_ST_VISIBILITY(entry->st_other) == STV_DEFAULT;
    uint64_t room = section.end - entry->st_value;
    uint64_t size = entry->st_size ? MIN(entry->st_size, room) : room;
    vector_push(&table->symbols, (struct symbol){.range = {entry->st_value, entry->st_value + size},
                                                 .name = name,
                                                 .unit = is_static ? unit : 0,
                                                 .binding = binding,
                                                 .sized = entry->st_size != 0,
                                                 .typed = typed});
}

static bool read_symbols(struct symbol_table *table, const struct elf_image *image, uint32_t type) {
    struct section section = {0};
    struct section strings;
    while (section_next(image, &section) && section.header.sh_type != type)
        continue;
    if (!section.stored.size || !section_at(image, section.header.sh_link, &strings))
        return false;
    CLEANUP(vector_deinit) address_range_vector code = {0};
    read_sections(image, table->of_variables ? SHF_ALLOC : SHF_EXECINSTR, &code);
    Elf_Data *data = elf_getdata(section.handle, NULL);
    uint32_t unit = 0;
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = section_string(strings.stored, entry.st_name);
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            unit = *name ? (uint32_t)i : 0;
        else if (entry.st_shndx < code.count)
            add_symbol(table, &entry, name, unit, code.items[entry.st_shndx]);
    }
    return table->symbols.count > 0;
}

/* Of the aliases of one address, the best is the one that a programmer would have called. */
static bool is_better_alias(const struct symbol *a, const struct symbol *b) {
    if (a->sized != b->sized)
        return a->sized;
    if (a->typed != b->typed)
        return a->typed;
    if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
        return b->binding == STB_LOCAL;
    bool a_obsolete = strchr(a->name, '@') && !strstr(a->name, "@@");
    bool b_obsolete = strchr(b->name, '@') && !strstr(b->name, "@@");
    int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order)
        order = COMPARE(a_obsolete, b_obsolete);
    if (!order)
        order = COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

/* Keeps one symbol for each address, drops labels inside functions, and bounds what has no size. */
static void settle(struct symbol_table *table) {
    struct symbol *symbols = table->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        struct symbol *last = kept ? &symbols[kept - 1] : NULL;
        uint64_t begin = symbols[i].range.begin;
        if (last && last->range.begin == begin) {
            if (is_better_alias(&symbols[i], last))
                *last = symbols[i];
            continue;
        }
        if (last && last->sized && !symbols[i].sized && begin < last->range.end)
            continue;
        if (last && !last->sized)
            last->range.end = MIN(last->range.end, begin);
        symbols[kept++] = symbols[i];
    }
    table->symbols.count = kept;
}

static void fill(struct symbol_table *table, const struct elf_image *image,
                 const struct elf_image *debug_image) {
    table->complete = (debug_image && read_symbols(table, debug_image, SHT_SYMTAB)) ||
                      read_symbols(table, image, SHT_SYMTAB);
    if (!table->complete)
        read_symbols(table, image, SHT_DYNSYM);
    vector_sort(&table->symbols, address_compare);
    settle(table);
}

void symbol_table_init(struct symbol_table *table, const struct elf_image *image,
                       const struct elf_image *debug_image) {
    *table = (struct symbol_table){0};
    fill(table, image, debug_image);
}

void symbol_table_init_variables(struct symbol_table *table, const struct elf_image *image,
                                 const struct elf_image *debug_image) {
    *table = (struct symbol_table){.of_variables = true};
    fill(table, image, debug_image);
}

void symbol_table_deinit(struct symbol_table *table) {
    vector_deinit(&table->symbols);
    map_deinit(&table->namesakes);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address) {
    return ADDRESS_FIND(&table->symbols, address);
}

static uint64_t hash_stem(const char *name) {
    uint64_t hash = 0;
    for (size_t i = 0, length = demangle_stem_length(name); i < length; i++)
        hash = (hash ^ (uint8_t)name[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static bool is_clone(const struct symbol *symbol) {
    return symbol->name[demangle_stem_length(symbol->name)] == '.';
}

typedef VECTOR(const struct symbol *) symbol_list;

static void list_namesakes(struct symbol_table *table, const struct symbol *symbol,
                           symbol_list *list) {
    if (!table->namesakes.count) {
        for (uint32_t i = 0; i < table->symbols.count; i++) {
            uint64_t hash = hash_stem(table->symbols.items[i].name);
            table->symbols.items[i].next_namesake = map_get(&table->namesakes, hash);
            map_set(&table->namesakes, hash, i + 1);
        }
    }
    size_t length = demangle_stem_length(symbol->name);
    uint32_t next = map_get(&table->namesakes, hash_stem(symbol->name));
    for (size_t step = 0; next && step < NAMESAKE_LIMIT; step++) {
        const struct symbol *other = &table->symbols.items[next - 1];
        if (demangle_stem_length(other->name) == length &&
            memcmp(other->name, symbol->name, length) == 0)
            vector_push(list, other);
        next = other->next_namesake;
    }
}

const struct symbol *symbol_table_original(struct symbol_table *table,
                                           const struct symbol *symbol) {
    if (!is_clone(symbol))
        return symbol;
    CLEANUP(vector_deinit) symbol_list namesakes = {0};
    list_namesakes(table, symbol, &namesakes);
    const struct symbol *original = symbol;
    VECTOR_FOR_EACH (other, &namesakes) {
        if (is_clone(*other))
            continue;
        if ((*other)->unit == symbol->unit)
            return *other;
        if (!(*other)->unit)
            original = *other;
    }
    return original;
}

void symbol_table_family(struct symbol_table *table, const struct symbol *symbol,
                         address_range_vector *ranges) {
    if (!table->complete) {
        vector_push(ranges, symbol->range);
        return;
    }
    uint32_t unit = symbol_table_original(table, symbol)->unit;
    CLEANUP(vector_deinit) symbol_list namesakes = {0};
    list_namesakes(table, symbol, &namesakes);
    VECTOR_FOR_EACH (other, &namesakes) {
        if ((*other)->unit == unit || (!unit && is_clone(*other)))
            vector_push(ranges, (*other)->range);
    }
}
