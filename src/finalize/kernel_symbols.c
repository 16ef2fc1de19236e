#include "finalize/kernel_symbols.h"

#include "base/clock.h"

#include <sys/utsname.h>

/* The list has no sizes, and the code of a kernel module is followed by a gap. */
#define FUNCTION_SIZE_LIMIT (1 << 17)

void kernel_symbols_deinit(struct kernel_symbols *table) {
    vector_deinit(&table->symbols);
    arena_deinit(&table->arena);
}

void kernel_symbols_parse(struct kernel_symbols *table, FILE *list) {
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, list) > 0;) {
        char *rest = NULL;
        uint64_t address = strtoull(line, &rest, 16);
        if (!address || strlen(rest) < strlen(" t x") || !strchr("tTwW", rest[1]))
            continue;
        const char *name = rest + strlen(" t ");
        name = arena_copy(&table->arena, name, strcspn(name, " \t\n"));
        bool ends_code = strcmp(name, "_etext") == 0;
        vector_push(&table->symbols, (struct kernel_symbol){address, ends_code ? NULL : name});
    }
    vector_sort(&table->symbols, address_compare);
}

static bool is_this_boot(const struct result *result) {
    struct utsname system;
    uint64_t boot_unix_ns = clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
    return uname(&system) == 0 && strcmp(system.nodename, result_fact(result, FACT_HOST)) == 0 &&
           result_number(result, FACT_START_UNIX_NS) > boot_unix_ns;
}

static bool is_this_release(const struct result *result) {
    struct utsname system;
    return uname(&system) == 0 && strcmp(system.release, result_fact(result, FACT_KERNEL)) == 0 &&
           strcmp(system.nodename, result_fact(result, FACT_HOST)) == 0;
}

static bool begins_at(const struct kernel_symbols *table, uint64_t address) {
    VECTOR_FOR_EACH (symbol, &table->symbols)
        if (symbol->address == address && symbol->name &&
            (strcmp(symbol->name, "_text") == 0 || strcmp(symbol->name, "_stext") == 0))
            return true;
    return false;
}

/* An import does not know when it was recorded, but where the kernel lay. */
void kernel_symbols_load(struct kernel_symbols *table, const struct result *result) {
    uint64_t text_address = result_number(result, FACT_KERNEL_TEXT);
    bool may_fit = text_address ? is_this_release(result) : is_this_boot(result);
    FILE *list = may_fit ? fopen("/proc/kallsyms", "re") : NULL;
    if (!list)
        return;
    kernel_symbols_parse(table, list);
    fclose(list);
    if (text_address && !begins_at(table, text_address))
        table->symbols.count = 0;
}

const struct kernel_symbol *kernel_symbols_find(const struct kernel_symbols *table,
                                                uint64_t address) {
    size_t rank = ADDRESS_RANK(&table->symbols, address);
    const struct kernel_symbol *symbol = rank ? &table->symbols.items[rank - 1] : NULL;
    return symbol && symbol->name && address - symbol->address < FUNCTION_SIZE_LIMIT ? symbol
                                                                                     : NULL;
}
