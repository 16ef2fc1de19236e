#include "binary/debug_reader.h"

#include <dwarf.h>

#define REFERENCE_CHAIN_LIMIT 16
#define RANGE_COUNT_LIMIT (1 << 20)

bool debug_reader_init(struct debug_reader *reader, const struct elf_image *image,
                       const struct elf_image *shared) {
    *reader = (struct debug_reader){0};
    bool has_shared = shared && debug_sections_init(&reader->shared, shared, NULL);
    if (debug_sections_init(&reader->own, image, has_shared ? &reader->shared : NULL))
        return true;
    debug_sections_deinit(&reader->shared);
    return false;
}

void debug_reader_deinit(struct debug_reader *reader) {
    VECTOR_FOR_EACH (table, &reader->tables)
        line_table_destroy(*table);
    vector_deinit(&reader->tables);
    map_deinit(&reader->table_ids);
    interner_deinit(&reader->paths);
    arena_deinit(&reader->arena);
    debug_sections_deinit(&reader->own);
    debug_sections_deinit(&reader->shared);
}

struct line_table *debug_reader_lines(struct debug_reader *reader, Dwarf_CU *unit) {
    uint32_t id =
        map_intern(&reader->table_ids, (uintptr_t)unit, (uint32_t)reader->tables.count + 1);
    if (id <= reader->tables.count)
        return reader->tables.items[id - 1];
    const struct debug_sections *sections = &reader->own;
    const char *directory = NULL;
    Dwarf_Word offset = UINT64_MAX;
    Dwarf_Die root;
    Dwarf_Attribute attribute;
    if (dwarf_cu_die(unit, &root, NULL, NULL, NULL, NULL, NULL, NULL) &&
        dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &offset) == 0) {
        directory = debug_entry_string(&root, DW_AT_comp_dir);
        if (dwarf_cu_getdwarf(root.cu) == reader->shared.dwarf)
            sections = &reader->shared;
    }
    vector_push(&reader->tables, line_table_create(sections, offset, directory, &reader->paths));
    return *vector_last(&reader->tables);
}

void debug_reader_share_lines(struct debug_reader *reader, Dwarf_CU *skeleton, Dwarf_CU *split) {
    map_set(&reader->table_ids, (uintptr_t)split, map_get(&reader->table_ids, (uintptr_t)skeleton));
}

const char *debug_reader_file(struct debug_reader *reader, Dwarf_Attribute *attribute) {
    Dwarf_Word index = 0;
    if (!attribute || dwarf_formudata(attribute, &index) != 0)
        return NULL;
    return line_table_file(debug_reader_lines(reader, attribute->cu), index);
}

uint64_t debug_entry_number(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0 ? value : 0;
}

const char *debug_entry_string(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

bool debug_entry_follow(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    size_t steps = 0;
    for (; steps < REFERENCE_CHAIN_LIMIT; steps++) {
        if (!dwarf_formref_die(dwarf_attr(entry, name, &attribute), &next))
            break;
        *entry = next;
    }
    return steps > 0;
}

void debug_entry_ranges(Dwarf_Die *entry, address_range_vector *ranges) {
    Dwarf_Addr base = 0;
    struct address_range range;
    ptrdiff_t next = 0;
    for (size_t count = 0; count < RANGE_COUNT_LIMIT; count++) {
        next = dwarf_ranges(entry, next, &base, &range.begin, &range.end);
        if (next <= 0)
            break;
        /* Linkers put the code that they discard at 0 or 1. */
        if (range.begin > 1 && range.begin < range.end)
            vector_push(ranges, range);
    }
}

/* A corrupt DW_AT_sibling must not lead backwards. */
bool debug_entry_next_child(Dwarf_Die *parent, Dwarf_Die *child) {
    const char *previous = child->addr;
    if (!previous)
        return dwarf_child(parent, child) == 0;
    return dwarf_siblingof(child, child) == 0 && (const char *)child->addr > previous;
}
