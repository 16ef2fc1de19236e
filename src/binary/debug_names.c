#include "binary/debug_names.h"

#include "base/buffer.h"
#include "base/text.h"

#include <dwarf.h>

#define ANCESTOR_LIMIT 32

/* An entry that has children, with the bytes that it and they take up. */
struct debug_branch {
    struct address_range extent;
    Dwarf_Die entry;
};

/* DWARF has no links to parents, so they are found from the root down, through these lists. */
struct debug_family {
    VECTOR(struct debug_branch) branches;
};

struct debug_definition {
    Dwarf_Die entry;
    uint64_t file, line;
};

struct ancestry {
    Dwarf_Die entries[ANCESTOR_LIMIT]; /* outermost first, without the unit's root */
    size_t count;
};

void debug_names_deinit(struct debug_names *names) {
    VECTOR_FOR_EACH (family, &names->families)
        vector_deinit(&family->branches);
    vector_deinit(&names->families);
    vector_deinit(&names->functions);
    vector_deinit(&names->definitions);
    map_deinit(&names->family_ids);
    map_deinit(&names->function_ids);
}

static const struct debug_family *family_of(struct debug_names *names, Dwarf_Die *parent) {
    uint32_t fresh = (uint32_t)names->families.count + 1;
    uint32_t id = map_intern(&names->family_ids, (uintptr_t)parent->addr, fresh);
    if (id == fresh) {
        struct debug_family family = {0};
        for (Dwarf_Die child = {0}; debug_entry_next_child(parent, &child);) {
            uint64_t begin = (uintptr_t)child.addr;
            if (family.branches.count && vector_last(&family.branches)->extent.end == UINT64_MAX)
                vector_last(&family.branches)->extent.end = begin;
            if (dwarf_haschildren(&child) > 0)
                vector_push(&family.branches, (struct debug_branch){{begin, UINT64_MAX}, child});
        }
        vector_push(&names->families, family);
    }
    return &names->families.items[id - 1];
}

static void find_ancestors(struct debug_names *names, Dwarf_Die *entry, struct ancestry *ancestry) {
    ancestry->count = 0;
    Dwarf_Die parent;
    if (!dwarf_diecu(entry, &parent, NULL, NULL))
        return;
    while (ancestry->count < ANCESTOR_LIMIT) {
        const struct debug_family *family = family_of(names, &parent);
        const struct debug_branch *branch = ADDRESS_FIND(&family->branches, (uintptr_t)entry->addr);
        if (!branch || branch->entry.addr == entry->addr)
            return;
        parent = branch->entry;
        ancestry->entries[ancestry->count++] = parent;
    }
}

static bool is_fortran(int language) {
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static bool is_c_plus_plus(int language) {
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static const char *mangled_name(Dwarf_Die *entry) {
    const char *name = debug_entry_string(entry, DW_AT_linkage_name);
    if (!name)
        name = debug_entry_string(entry, DW_AT_MIPS_linkage_name);
    return name && demangle_is_mangled(name) ? name : NULL;
}

/* What an ancestor adds to a qualified name, or NULL. */
static const char *qualifier(Dwarf_Die *ancestor, const char *function_name) {
    const char *name = debug_entry_string(ancestor, DW_AT_name);
    switch (dwarf_tag(ancestor)) {
    case DW_TAG_namespace:
        return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (name)
            return name;
        return text_starts_with(function_name, "operator()") ? "{lambda}" : "{unnamed type}";
    case DW_TAG_enumeration_type:
    case DW_TAG_module:
    case DW_TAG_subprogram:
        return name;
    default:
        return NULL;
    }
}

/* A definition stands apart from its declaration, whose place gives the scope. That holds for the
 * function around a local class too, so the name may be built in several rounds, inside out. */
static const char *qualified_name(struct debug_names *names, Dwarf_Die entry, const char *name) {
    AUTO_FREE char *text = memory_copy_string(name);
    bool moved = true;
    for (size_t round = 0; moved && round < ANCESTOR_LIMIT; round++) {
        debug_entry_follow(&entry, DW_AT_abstract_origin);
        debug_entry_follow(&entry, DW_AT_specification);
        struct ancestry ancestry;
        find_ancestors(names, &entry, &ancestry);
        moved = false;
        while (ancestry.count && !moved) {
            entry = ancestry.entries[--ancestry.count];
            const char *outer = qualifier(&entry, name);
            if (!outer)
                continue;
            char *longer = memory_format("%s::%s", outer, text);
            free(text);
            text = longer;
            moved = dwarf_hasattr(&entry, DW_AT_specification) ||
                    dwarf_hasattr(&entry, DW_AT_abstract_origin);
        }
    }
    return arena_copy_string(&names->reader->arena, text);
}

static const struct debug_function *describe(struct debug_names *names, Dwarf_Die entry,
                                             int language) {
    struct arena *arena = &names->reader->arena;
    struct debug_function *function = arena_allocate(arena, sizeof *function);
    Dwarf_Attribute attribute;
    Dwarf_Die root;
    function->file =
        debug_reader_file(names->reader, dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute));
    function->line = (uint32_t)debug_entry_number(&entry, DW_AT_decl_line);
    if (dwarf_diecu(&entry, &root, NULL, NULL) && dwarf_srclang(&root) > 0)
        language = dwarf_srclang(&root);
    function->beats_symbols = is_fortran(language);

    const char *mangled = mangled_name(&entry);
    const char *name = mangled ? mangled : debug_entry_string(&entry, DW_AT_name);
    bool has_scopes = is_c_plus_plus(language) || is_fortran(language) || language == DW_LANG_Rust;
    if (!name || !has_scopes || demangle_is_mangled(name)) {
        function->source = demangle(arena, name ? name : "");
        return function;
    }
    name = qualified_name(names, entry, name);
    function->source = (struct source_name){name, name};
    function->overloadable = is_c_plus_plus(language);
    return function;
}

static bool is_outlined(Dwarf_Die *entry) {
    const char *name = debug_entry_string(entry, DW_AT_name);
    return name && strstr(name, "._omp_");
}

static bool is_outlined_by_clang(Dwarf_Die *entry) {
    const char *name = debug_entry_string(entry, DW_AT_name);
    return name && strstr(name, ".omp_outlined");
}

static struct debug_definition definition_of(Dwarf_Die *entry) {
    return (struct debug_definition){*entry, debug_entry_number(entry, DW_AT_decl_file),
                                     debug_entry_number(entry, DW_AT_decl_line)};
}

/* A lambda is left out, since the function around it goes on after it. */
static bool may_hold_regions(Dwarf_Die *entry) {
    if (dwarf_tag(entry) != DW_TAG_subprogram || dwarf_hasattr(entry, DW_AT_declaration) ||
        dwarf_hasattr(entry, DW_AT_abstract_origin) || !debug_entry_string(entry, DW_AT_name))
        return false;
    const char *mangled = mangled_name(entry);
    return !is_outlined_by_clang(entry) && !(mangled && strncmp(mangled, "_ZZ", 3) == 0);
}

static void list_definitions(struct debug_names *names, Dwarf_Die root) {
    names->listed_unit = root.addr;
    names->definitions.count = 0;
    VECTOR(Dwarf_Die) scopes = {0};
    vector_push(&scopes, root);
    while (scopes.count) {
        Dwarf_Die scope = scopes.items[--scopes.count];
        for (Dwarf_Die child = {0}; debug_entry_next_child(&scope, &child);) {
            if (dwarf_tag(&child) == DW_TAG_namespace)
                vector_push(&scopes, child);
            else if (may_hold_regions(&child))
                vector_push(&names->definitions, definition_of(&child));
        }
    }
    vector_deinit(&scopes);
}

/* clang gives the body of an OpenMP region only its line. It belongs to the last function to begin
 * before that. Nothing tells to which of a template's instances, so there it keeps its own name. */
static Dwarf_Die function_around(struct debug_names *names, Dwarf_Die entry) {
    Dwarf_Die root;
    if (!dwarf_diecu(&entry, &root, NULL, NULL))
        return entry;
    if (names->listed_unit != root.addr)
        list_definitions(names, root);
    struct debug_definition body = definition_of(&entry), best = {entry};
    bool is_tied = false;
    VECTOR_FOR_EACH (other, &names->definitions) {
        if (other->file != body.file || other->line > body.line || other->line < best.line)
            continue;
        is_tied = other->line == best.line;
        best = *other;
    }
    return is_tied ? entry : best.entry;
}

/* gcc describes the body of an OpenMP region as a function within the one it was written in. */
static Dwarf_Die source_entry(struct debug_names *names, Dwarf_Die entry) {
    if (is_outlined_by_clang(&entry))
        return function_around(names, entry);
    if (!is_outlined(&entry))
        return entry;
    struct ancestry ancestry;
    find_ancestors(names, &entry, &ancestry);
    while (ancestry.count) {
        Dwarf_Die *outer = &ancestry.entries[--ancestry.count];
        if (dwarf_tag(outer) == DW_TAG_subprogram && !is_outlined(outer))
            return *outer;
    }
    return entry;
}

const struct debug_function *debug_names_function(struct debug_names *names, Dwarf_Die entry,
                                                  int language) {
    debug_entry_follow(&entry, DW_AT_abstract_origin);
    uint32_t fresh = (uint32_t)names->functions.count + 1;
    uint32_t id = map_intern(&names->function_ids, (uintptr_t)entry.addr, fresh);
    if (id == fresh)
        vector_push(&names->functions, describe(names, source_entry(names, entry), language));
    return names->functions.items[id - 1];
}
