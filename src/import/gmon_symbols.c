#include "import/gmon_symbols.h"

#include "base/text.h"
#include "binary/section.h"

/* Bins and symbols are laid over each other in steps of this many bytes. */
#define STEP_SIZE 2

/* Whether every suffix is a number, as in "solve.1", or marks a copy for constant arguments. */
static bool has_plain_suffixes(const char *name) {
    for (const char *at = name + strcspn(name, "."); *at;) {
        if (text_starts_with(at, ".clone.") || text_starts_with(at, ".constprop."))
            at = strchr(at + 1, '.');
        size_t digits = strspn(at + 1, "0123456789");
        at += 1 + digits;
        if (!digits || (*at && *at != '.'))
            return false;
    }
    return true;
}

static bool is_chosen(const struct elf_image *image, const GElf_Sym *entry, const char *name,
                      enum gmon_symbol_choice choice) {
    unsigned type = GELF_ST_TYPE(entry->st_info);
    struct section section;
    if (!*name || type == STT_SECTION || type == STT_FILE || entry->st_shndx == SHN_UNDEF ||
        !section_at(image, entry->st_shndx, &section))
        return false;
    bool is_code = section.header.sh_flags & SHF_EXECINSTR;
    if (choice == GMON_SYMBOLS_ALL)
        return is_code && *name != '$';
    if (type == STT_GNU_IFUNC)
        return false;
    if (GELF_ST_BIND(entry->st_info) == STB_WEAK)
        return type != STT_OBJECT && type != STT_TLS;
    if (GELF_ST_BIND(entry->st_info) != STB_LOCAL)
        return is_code;
    return is_code && choice == GMON_SYMBOLS_USUAL && !strchr(name, '$') &&
           has_plain_suffixes(name);
}

/* Of the names of one address, the one to keep comes first. */
static int compare_symbols(const void *left, const void *right) {
    const struct gmon_symbol *a = left;
    const struct gmon_symbol *b = right;
    int order = COMPARE(a->address, b->address);
    if (!order)
        order = COMPARE(a->is_local, b->is_local);
    if (!order)
        order = COMPARE(b->is_function, a->is_function);
    if (!order)
        order = COMPARE(MIN(strspn(a->name, "_"), 2), MIN(strspn(b->name, "_"), 2));
    return order ? order : COMPARE(a->position, b->position);
}

void gmon_symbols_read(gmon_symbols *symbols, const struct elf_image *image,
                       enum gmon_symbol_choice choice) {
    struct section table;
    struct section strings;
    if (!section_named(image, ".symtab", &table) || !table.stored.size ||
        !section_at(image, table.header.sh_link, &strings))
        return;
    Elf_Data *data = elf_getdata(table.handle, NULL);
    GElf_Sym entry;
    for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
        struct gmon_symbol symbol = {.address = entry.st_value,
                                     .name = section_string(strings.stored, entry.st_name),
                                     .position = (uint32_t)i,
                                     .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
                                     .is_function = GELF_ST_TYPE(entry.st_info) == STT_FUNC};
        if (is_chosen(image, &entry, symbol.name, choice))
            vector_push(symbols, symbol);
    }
    vector_sort(symbols, compare_symbols);
    size_t kept = 0;
    VECTOR_FOR_EACH (symbol, symbols) {
        if (!kept || symbols->items[kept - 1].address != symbol->address)
            symbols->items[kept++] = *symbol;
    }
    symbols->count = kept;
}

static uint64_t end_of(const gmon_symbols *symbols, size_t index) {
    return index + 1 < symbols->count ? symbols->items[index + 1].address : UINT64_MAX;
}

void gmon_symbols_split_lines(gmon_symbols *symbols, struct binary *binary) {
    gmon_symbols lines = {0};
    for (size_t i = 0; i < symbols->count; i++) {
        struct gmon_symbol row = symbols->items[i];
        do {
            struct debug_place place = binary_find_place(binary, row.address);
            if (!row.continues ||
                (place.file && (place.file != row.file || place.line != row.line))) {
                row.file = place.file;
                row.line = place.line;
                vector_push(&lines, row);
            }
            row.continues = true;
            row.address = place.end_address;
        } while (row.address < end_of(symbols, i));
    }
    vector_deinit(symbols);
    *symbols = lines;
}

const struct gmon_symbol *gmon_symbols_find(const gmon_symbols *symbols, uint64_t address) {
    size_t rank = ADDRESS_RANK(symbols, address);
    return rank ? &symbols->items[rank - 1] : NULL;
}

/* A bin's edges are rounded down to whole steps, while its samples are spread over its exact width.
 * So its shares need not add up to it; that is how gprof arrives at its self times. */
static void apportion_bin(const gmon_symbols *symbols, const struct gmon_histogram *histogram,
                          size_t bin, gmon_shares *shares) {
    uint64_t steps = (histogram->high_address - histogram->low_address) / STEP_SIZE;
    double width = (double)steps / (double)histogram->bins.count;
    uint64_t base = histogram->low_address / STEP_SIZE;
    uint64_t low = base + (uint64_t)(width * (double)bin);
    uint64_t high = base + (uint64_t)(width * (double)(bin + 1));
    size_t rank = ADDRESS_RANK(symbols, low * STEP_SIZE);
    for (size_t i = rank ? rank - 1 : 0; i < symbols->count; i++) {
        uint64_t address = symbols->items[i].address;
        if (address / STEP_SIZE >= high)
            break;
        uint64_t begin = MAX(low, address / STEP_SIZE);
        uint64_t end = MIN(high, end_of(symbols, i) / STEP_SIZE);
        double samples = (double)(end - begin) * (double)histogram->bins.items[bin] / width;
        if (begin < end)
            vector_push(shares, (struct gmon_share){i, MAX(address, begin * STEP_SIZE), samples});
    }
}

void gmon_symbols_apportion(const gmon_symbols *symbols, const struct gmon *gmon,
                            gmon_shares *shares) {
    VECTOR_FOR_EACH (histogram, &gmon->histograms) {
        for (size_t bin = 0; bin < histogram->bins.count; bin++)
            if (histogram->bins.items[bin])
                apportion_bin(symbols, histogram, bin, shares);
    }
}
