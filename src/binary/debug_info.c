#include "binary/debug_info.h"

#include "binary/debug_body.h"
#include "binary/source_path.h"

#include <dwarf.h>
#include <sys/stat.h>

#define NESTING_LIMIT 64

/* A range of code, with the index of the unit or body that it belongs to. */
struct owned_range {
    struct address_range range;
    size_t owner;
};

typedef VECTOR(struct owned_range) owned_range_vector;

/* Most functions are at the top of their unit, which is quick to walk. Lambdas and nested functions
 * can be anywhere, and are looked for only when an address is in none of the others. */
enum unit_search {
    SEARCHED_NOTHING,
    SEARCHED_TOP,
    SEARCHED_ALL,
};

struct unit {
    Dwarf_Off offset;
    Dwarf_Die root;           /* in the .dwo file, if there is one */
    struct line_table *lines; /* NULL until the unit is opened */
    int language;
    enum unit_search searched;
    VECTOR(struct debug_body) bodies;
    owned_range_vector ranges;
};

struct debug_info {
    struct debug_reader reader;
    struct debug_names names;
    VECTOR(struct unit) units;
    struct map unit_ids; /* offset -> index + 1 */
    owned_range_vector ranges;
    bool all_units_listed;
    address_range_vector scratch;
};

static size_t unit_at(struct debug_info *info, Dwarf_Off offset) {
    uint32_t id = map_intern(&info->unit_ids, offset, (uint32_t)info->units.count + 1);
    if (id > info->units.count)
        vector_push(&info->units, (struct unit){.offset = offset});
    return id - 1;
}

static void read_address_table(struct debug_info *info) {
    struct cursor section = cursor_at(info->reader.own.data[DEBUG_ARANGES], 0);
    while (cursor_left(&section)) {
        size_t offset_size = 0;
        size_t start = section.offset;
        struct cursor set = cursor_at(debug_sections_read_unit(&section, &offset_size), 0);
        cursor_bytes(&set, 2); /* version */
        uint64_t offset = cursor_unsigned(&set, offset_size);
        size_t word = cursor_unsigned(&set, 1);
        cursor_bytes(&set, 1); /* the size of a segment */
        if (set.failed || (word != sizeof(uint32_t) && word != sizeof(uint64_t)))
            continue;
        size_t header_size = section.offset - start - cursor_left(&set);
        cursor_bytes(&set, -header_size % (2 * word));
        while (cursor_left(&set)) {
            uint64_t begin = cursor_unsigned(&set, word);
            uint64_t end = begin + cursor_unsigned(&set, word);
            if (begin > 1 && begin < end)
                vector_push(&info->ranges,
                            (struct owned_range){{begin, end}, unit_at(info, offset)});
        }
    }
    vector_sort(&info->ranges, address_compare);
}

static bool add_ranges(struct debug_info *info, Dwarf_Die *entry, size_t owner,
                       owned_range_vector *ranges) {
    info->scratch.count = 0;
    debug_entry_ranges(entry, &info->scratch);
    VECTOR_FOR_EACH (range, &info->scratch)
        vector_push(ranges, (struct owned_range){*range, owner});
    return info->scratch.count > 0;
}

/* clang and rustc leave their units out of .debug_aranges. */
static void list_other_units(struct debug_info *info) {
    info->all_units_listed = true;
    Dwarf *dwarf = info->reader.own.dwarf;
    Dwarf_Off next = 0;
    size_t header_size = 0;
    for (Dwarf_Off offset = 0;
         dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0 && next > offset;
         offset = next) {
        Dwarf_Die root;
        if (!map_get(&info->unit_ids, offset) && dwarf_offdie(dwarf, offset + header_size, &root) &&
            add_ranges(info, &root, info->units.count, &info->ranges))
            unit_at(info, offset);
    }
    vector_sort(&info->ranges, address_compare);
}

struct debug_info *debug_info_create(const struct elf_image *image,
                                     const struct elf_image *shared) {
    struct debug_info *info = memory_allocate(1, sizeof *info);
    if (!debug_reader_init(&info->reader, image, shared)) {
        free(info);
        return NULL;
    }
    info->names.reader = &info->reader;
    read_address_table(info);
    return info;
}

static void forget_bodies(struct unit *unit) {
    VECTOR_FOR_EACH (body, &unit->bodies)
        debug_body_deinit(body);
    vector_deinit(&unit->bodies);
    vector_deinit(&unit->ranges);
}

void debug_info_destroy(struct debug_info *info) {
    if (!info)
        return;
    VECTOR_FOR_EACH (unit, &info->units)
        forget_bodies(unit);
    vector_deinit(&info->units);
    vector_deinit(&info->ranges);
    vector_deinit(&info->scratch);
    map_deinit(&info->unit_ids);
    debug_names_deinit(&info->names);
    debug_reader_deinit(&info->reader);
    free(info);
}

/* libdw opens the .dwo file itself and checks its id, but it would wait forever on a pipe. */
static void enter_split_unit(Dwarf_Die *root) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(root, DW_AT_dwo_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr(root, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return;
    const char *directory = dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &attribute));
    AUTO_FREE char *path = source_path_join(directory ? directory : "", "", name);
    struct stat status;
    Dwarf_Die split = {0};
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
        *root = split;
}

static bool open_unit(struct debug_info *info, struct unit *unit) {
    Dwarf *dwarf = info->reader.own.dwarf;
    Dwarf_Off next = 0;
    size_t header_size = 0;
    if (dwarf_nextcu(dwarf, unit->offset, &next, &header_size, NULL, NULL, NULL) != 0 ||
        !dwarf_offdie(dwarf, unit->offset + header_size, &unit->root))
        return false;
    unit->lines = debug_reader_lines(&info->reader, unit->root.cu);
    Dwarf_CU *skeleton = unit->root.cu;
    enter_split_unit(&unit->root);
    debug_reader_share_lines(&info->reader, skeleton, unit->root.cu);
    unit->language = dwarf_srclang(&unit->root);
    return true;
}

static struct unit *find_unit(struct debug_info *info, uint64_t address) {
    const struct owned_range *found = ADDRESS_FIND(&info->ranges, address);
    if (!found && !info->all_units_listed) {
        list_other_units(info);
        found = ADDRESS_FIND(&info->ranges, address);
    }
    if (!found)
        return NULL;
    struct unit *unit = &info->units.items[found->owner];
    return unit->lines || open_unit(info, unit) ? unit : NULL;
}

static bool may_hold_functions(int tag, enum unit_search search) {
    if (tag == DW_TAG_namespace || tag == DW_TAG_module)
        return true;
    return search == SEARCHED_ALL &&
           (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
            tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
            tag == DW_TAG_enumeration_type || tag == DW_TAG_inlined_subroutine);
}

/* The second search skips the functions that the first one found. */
static void collect_bodies(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                           size_t depth, bool at_top) {
    bool wanted = !at_top || unit->searched == SEARCHED_TOP;
    for (Dwarf_Die child = {0}; debug_entry_next_child(parent, &child);) {
        int tag = dwarf_tag(&child);
        if (wanted && tag == DW_TAG_subprogram &&
            add_ranges(info, &child, unit->bodies.count, &unit->ranges))
            vector_push(&unit->bodies, (struct debug_body){.entry = child});
        if (depth < NESTING_LIMIT && may_hold_functions(tag, unit->searched))
            collect_bodies(info, unit, &child, depth + 1,
                           at_top && may_hold_functions(tag, SEARCHED_TOP));
    }
}

static const struct owned_range *find_body(struct debug_info *info, struct unit *unit,
                                           uint64_t address) {
    const struct owned_range *found = ADDRESS_FIND(&unit->ranges, address);
    while (!found && unit->searched != SEARCHED_ALL) {
        unit->searched++;
        collect_bodies(info, unit, &unit->root, 0, true);
        vector_sort(&unit->ranges, address_compare);
        found = ADDRESS_FIND(&unit->ranges, address);
    }
    return found;
}

struct debug_place debug_info_find(struct debug_info *info, uint64_t address) {
    struct unit *unit = find_unit(info, address);
    if (!unit) {
        size_t next = ADDRESS_RANK(&info->ranges, address);
        return (struct debug_place){.end_address = next < info->ranges.count
                                                       ? info->ranges.items[next].range.begin
                                                       : UINT64_MAX};
    }
    struct line_span span = line_table_find(unit->lines, address);
    struct debug_place place = {
        .file = span.file, .line = span.line, .end_address = span.end_address};
    const struct owned_range *body = find_body(info, unit, address);
    if (body) {
        place.end_address = MIN(place.end_address, body->range.end);
        place.scope = debug_body_find(&unit->bodies.items[body->owner], &info->names,
                                      unit->language, address, &place.end_address);
    }
    return place;
}

void debug_info_function_ranges(struct debug_info *info, uint64_t address,
                                address_range_vector *ranges) {
    struct unit *unit = find_unit(info, address);
    const struct owned_range *body = unit ? find_body(info, unit, address) : NULL;
    if (body)
        debug_entry_ranges(&unit->bodies.items[body->owner].entry, ranges);
}

const char *debug_info_producer(struct debug_info *info, uint64_t address) {
    struct unit *unit = find_unit(info, address);
    return unit ? debug_entry_string(&unit->root, DW_AT_producer) : NULL;
}

struct debug_source debug_info_source(struct debug_info *info, uint64_t address) {
    struct unit *unit = find_unit(info, address);
    if (!unit)
        return (struct debug_source){""};
    return (struct debug_source){debug_entry_string(&unit->root, DW_AT_comp_dir) ?: "",
                                 debug_entry_string(&unit->root, DW_AT_name)};
}
