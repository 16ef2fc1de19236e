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

void kernel_symbols_load(struct kernel_symbols *table, const struct result *result) {
    FILE *list = is_this_boot(result) ? fopen("/proc/kallsyms", "re") : NULL;
    if (!list)
        return;
    kernel_symbols_parse(table, list);
    fclose(list);
}

const struct kernel_symbol *kernel_symbols_find(const struct kernel_symbols *table,
                                                uint64_t address) {
    size_t rank = ADDRESS_RANK(&table->symbols, address);
    const struct kernel_symbol *symbol = rank ? &table->symbols.items[rank - 1] : NULL;
    return symbol && symbol->name && address - symbol->address < FUNCTION_SIZE_LIMIT ? symbol
                                                                                     : NULL;
}
