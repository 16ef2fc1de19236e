#include "track/generated_code.h"

#include "base/clock.h"
#include "base/file.h"
#include "binary/address_range.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAP_SIZE_LIMIT (INT64_C(1) << 30)
enum {
    LINE_LIMIT = 4096
};

void generated_code_deinit(struct generated_code *code) {
    address_space_deinit(&code->announced);
    map_deinit(&code->unnamed);
}

void generated_code_announce(struct generated_code *code, struct module_table *modules,
                             struct mapping range, const char *name) {
    uint64_t size = range.end_address - range.begin_address;
    if (!size || size > UINT32_MAX)
        return;
    range.module = module_table_announced(modules);
    range.offset = modules->announced_size;
    modules->announced_size += size;
    address_space_map(&code->announced, range);
    journal_write_code(
        modules->recorder->journal,
        &(struct journal_code){frame_make(range.module->id, range.offset), size, name});
}

frame_code generated_code_frame(struct generated_code *code, frame_code frame, uint64_t address) {
    const struct mapping *announced = address_space_find(&code->announced, address);
    if (announced)
        return mapping_frame(announced, address);
    map_set(&code->unnamed, address, frame_module(frame));
    return frame;
}

/* The first of the sorted addresses that is not below `address`, or 0. */
static uint64_t first_from(const u64_vector *addresses, uint64_t address) {
    size_t low =
        address ? address_rank(addresses->items, addresses->count, sizeof address, address - 1) : 0;
    return low < addresses->count ? addresses->items[low] : 0;
}

/* Anyone may write to /tmp, so only this user's file counts. */
static FILE *open_map(uint32_t pid, uint64_t started_unix_ns) {
    AUTO_FREE char *path = memory_format("/tmp/perf-%" PRIu32 ".map", pid);
    int descriptor = file_open_regular(path);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_size <= MAP_SIZE_LIMIT &&
        (status.st_uid == geteuid() || geteuid() == 0) &&
        (uint64_t)(status.st_mtime + 2) * NS_PER_S >= started_unix_ns)
        return fdopen(descriptor, "r");
    file_close(&descriptor);
    return NULL;
}

/* A line is: START SIZE NAME, with the numbers in hexadecimal. A later line wins. */
void generated_code_read_map(struct generated_code *code, struct journal_writer *journal,
                             uint32_t pid, uint64_t started_unix_ns) {
    FILE *file = code->unnamed.count ? open_map(pid, started_unix_ns) : NULL;
    if (!file)
        return;
    CLEANUP(vector_deinit) u64_vector addresses = {0};
    for (size_t i = 0; i < code->unnamed.capacity; i++)
        if (code->unnamed.entries[i].value)
            vector_push(&addresses, code->unnamed.entries[i].key);
    vector_sort(&addresses, address_compare);
    char line[LINE_LIMIT];
    for (bool whole = true, continues; continues = !whole, fgets(line, sizeof line, file);) {
        whole = strchr(line, '\n');
        line[strcspn(line, "\r\n")] = 0;
        char *rest;
        uint64_t begin = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
        uint64_t sampled = first_from(&addresses, begin);
        const char *name = rest + strspn(rest, " \t");
        if (!continues && isblank((unsigned char)*rest) && *name && sampled &&
            sampled - begin < size)
            journal_write_code(
                journal, &(struct journal_code){frame_make(map_get(&code->unnamed, sampled), begin),
                                                size, name});
    }
    (void)fclose(file);
}
