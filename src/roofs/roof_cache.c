/* A file is a line with the hash of the rest, then a line for each roof. */
#include "roofs/roof_cache.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZE_LIMIT 16384
#define LOCK_WAIT_NS (20 * NS_PER_S)
#define LOCK_POLL_US 50000

/* Virtual machines give one model name to CPUs with different caches and instructions. */
static uint64_t machine_hash(const struct machine *machine) {
    CLEANUP(buffer_deinit) struct buffer key = {0};
    buffer_format(&key, "%s\n%s\n", SONDE_VERSION, machine->model);
    VECTOR_FOR_EACH (kernel, &machine->kernels)
        buffer_format(&key, "%s\n", kernel->name);
    for (enum roof_kind kind = ROOF_L1; kind <= ROOF_DRAM; kind++)
        buffer_format(&key, "%zu\n",
                      machine_working_set(machine, kind, (uint32_t)machine->cpus.count));
    return text_hash(buffer_text(&key));
}

char *roof_cache_path(const struct machine *machine) {
    AUTO_FREE char *folder = file_cache_folder();
    if (!folder)
        return NULL;
    return memory_format("%s/roofs-%016" PRIx64 "-%zu", folder, machine_hash(machine),
                         machine->cpus.count);
}

static bool make_folder(const char *path) {
    AUTO_FREE char *folder = memory_format("%.*s", (int)(file_base_name(path) - path - 1), path);
    return file_make_directories(folder, 0700);
}

int roof_cache_lock(const char *path) {
    AUTO_FREE char *name = memory_format("%s.lock", path);
    int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int lock = make_folder(path) ? open(name, flags, 0600) : -1;
    uint64_t end_ns = clock_now_ns() + LOCK_WAIT_NS;
    while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           clock_now_ns() < end_ns)
        usleep(LOCK_POLL_US);
    return lock;
}

/* Moves `line` to the next one. */
static bool parse_roof(char **line, const struct machine *machine, struct result_roof *roof) {
    uint64_t numbers[5];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = strtoull(*line, line, 10);
        if (**line != ' ')
            return false;
    }
    *roof = (struct result_roof){(uint32_t)numbers[0], (uint32_t)numbers[1], numbers[2], numbers[3],
                                 numbers[4] != 0};
    ++*line;
    const char *name = strsep(line, "\n");
    VECTOR_FOR_EACH (kernel, &machine->kernels)
        if (strcmp(kernel->name, name) == 0)
            roof->kernel = kernel->name;
    return *line && roof->kernel && roof->kind < ROOF_KIND_COUNT && roof->threads && roof->rate;
}

bool roof_cache_read(const char *path, const struct machine *machine, roof_vector *roofs) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct stat status;
    if (stat(path, &status) != 0 || !file_read(path, SIZE_LIMIT, &text))
        return false;
    bool is_recent = labs(time(NULL) - status.st_mtime) < ROOF_CACHE_DISTURBED_S;
    char *line;
    uint64_t hash = strtoull(buffer_text(&text), &line, 16);
    bool is_good = *line == '\n' && text_hash(++line) == hash && *line;
    while (is_good && *line) {
        struct result_roof roof = {0};
        is_good = parse_roof(&line, machine, &roof) && (is_recent || !roof.is_disturbed);
        vector_push(roofs, roof);
    }
    if (!is_good)
        roofs->count = 0;
    return is_good;
}

bool roof_cache_write(const char *path, const roof_vector *roofs) {
    CLEANUP(buffer_deinit) struct buffer rows = {0};
    VECTOR_FOR_EACH (roof, roofs)
        buffer_format(&rows, "%u %u %" PRIu64 " %" PRIu64 " %u %s\n", roof->kind, roof->threads,
                      roof->rate, roof->working_set_bytes, roof->is_disturbed, roof->kernel);
    uint64_t hash = text_hash(buffer_text(&rows));
    AUTO_FREE char *text = memory_format("%016" PRIx64 "\n%s", hash, buffer_text(&rows));
    AUTO_FREE char *draft = memory_format("%s.XXXXXX", path);
    int file = make_folder(path) ? mkostemp(draft, O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool is_written = file_write_all(file, text, strlen(text));
    if (close(file) == 0 && is_written && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}
