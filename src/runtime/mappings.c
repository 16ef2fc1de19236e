#include "runtime/mappings.h"

#include "runtime/link.h"
#include "runtime/start.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum {
    PATH_ROOM = POOL_WORD_UNITS * CHANNEL_EVENT_UNIT - sizeof(struct wire_mapping)
};

/* The loader lists objects in the order of loading, and never unloads the initial ones. */
static size_t initial_count;
static _Atomic uint64_t unchanged_since_ns;

/* The child of a fork inherits the lock on that list as it was, perhaps held by a thread that is
 * gone. Only a change of the list proves it free. Until then, this is the list's length; else 0. */
static _Atomic size_t count_under_doubtful_lock;

struct visit {
    bool initial;
    size_t count;
};

static bool is_reporting(void) {
    return link_is_open() && link_to_collector.channel->reports_mappings;
}

static void copy_build_id(const struct dl_phdr_info *object, struct wire_mapping *record) {
    record->build_id_size = 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        size_t mask = segment->p_align == 8 ? 7 : 3;
        for (size_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const uint8_t *notes = system_pointer(object->dlpi_addr + segment->p_vaddr);
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;
            at = (content + note->n_descsz + mask) & ~mask;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                note->n_descsz <= sizeof record->build_id && at <= segment->p_memsz) {
                record->build_id_size = (uint8_t)note->n_descsz;
                system_copy(record->build_id, notes + content, note->n_descsz);
                return;
            }
        }
    }
}

/* Writes an absolute path, or "[vdso]", and returns its length; or 0. */
static size_t find_path(const struct dl_phdr_info *object, char path[PATH_ROOM]) {
    const char *name = object->dlpi_name;
    long length = 0;
    if ((uintptr_t)object->dlpi_phdr - getauxval(AT_SYSINFO_EHDR) < 4096) {
        name = "[vdso]";
    } else if (!*name) {
        length = system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_ROOM - 1);
    } else if (*name != '/') {
        length = system_call(SYS_getcwd, path, PATH_ROOM);
        if (length > 0)
            path[length - 1] = '/';
    }
    size_t name_size = strlen(name) + 1;
    if (length < 0 || (size_t)length + name_size > PATH_ROOM)
        return 0;
    system_copy(path + length, name, name_size);
    return (size_t)length + name_size - 1;
}

static int report_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct visit *visit = context;
    if (++visit->count <= initial_count)
        return 0;
    char path[PATH_ROOM];
    size_t length = find_path(object, path);
    struct stat status = {0};
    if (length)
        system_call(SYS_newfstatat, AT_FDCWD, path, &status);
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         length && segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        struct wire_mapping *record =
            link_take(&link_to_collector.events, WIRE_MAPPING, sizeof *record + length + 1);
        if (!record)
            break;
        if (!visit->initial)
            record->header.time_ns = unchanged_since_ns;
        record->begin_address = object->dlpi_addr + segment->p_vaddr;
        record->end_address = record->begin_address + segment->p_memsz;
        record->file_offset = segment->p_offset;
        record->inode = status.st_ino;
        record->initial = visit->initial;
        copy_build_id(object, record);
        system_copy(record->path, path, length + 1);
        pool_publish(&link_to_collector.events, record);
    }
    return 0;
}

void mappings_report_initial(void) {
    struct visit visit = {.initial = true};
    if (is_reporting())
        dl_iterate_phdr(report_object, &visit);
    initial_count = visit.count;
    unchanged_since_ns = link_now_ns();
}

static size_t count_objects(void) {
    size_t count = 0;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        count++;
    return count;
}

static bool is_lock_safe(void) {
    if (count_under_doubtful_lock && count_under_doubtful_lock != count_objects())
        count_under_doubtful_lock = 0;
    return !count_under_doubtful_lock;
}

void mappings_reset_after_fork(bool had_threads) {
    if (had_threads && is_reporting())
        count_under_doubtful_lock = count_objects();
    unchanged_since_ns = link_now_ns();
}

__attribute__((destructor)) static void report_loaded(void) {
    int saved_errno = errno;
    if (is_reporting() && is_lock_safe())
        dl_iterate_phdr(report_object, &(struct visit){0});
    errno = saved_errno;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int dlclose(void *library) {
    if (!is_reporting())
        return start_next_functions()->dlclose(library);
    report_loaded();
    link_to_collector.channel->unloads++;
    int result = start_next_functions()->dlclose(library);
    struct wire_header *record = link_take(&link_to_collector.events, WIRE_UNLOAD, sizeof *record);
    if (record)
        pool_publish(&link_to_collector.events, record);
    unchanged_since_ns = link_now_ns();
    return result;
}
