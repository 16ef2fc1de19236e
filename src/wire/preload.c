#include "wire/preload.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Without this, gcc's AddressSanitizer aborts a program that has anything preloaded. */
#define ASAN_SETTING "verify_asan_link_order=0"

enum {
    SCRIPT_DEPTH_LIMIT = 4,
    SHORT_PATH_SIZE = 256
};

/* Not pread, which is a point of cancellation and may be wrapped by others. */
static bool read_at(long descriptor, void *bytes, size_t size, uint64_t offset) {
    return syscall(SYS_pread64, descriptor, bytes, size, offset) > 0;
}

static bool is_our_loader(const struct preload_settings *settings, const struct stat *status) {
    return status->st_dev == settings->loader_device && status->st_ino == settings->loader_inode;
}

static enum preload_verdict judge_elf(const struct preload_settings *settings, long descriptor) {
    Elf64_Ehdr header = {0};
    if (!read_at(descriptor, &header, sizeof header, 0) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return PRELOAD_FOREIGN;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment = {0};
        char loader[SHORT_PATH_SIZE] = "";
        struct stat status;
        if (!read_at(descriptor, &segment, sizeof segment, header.e_phoff + i * sizeof segment))
            break;
        if (segment.p_type != PT_INTERP)
            continue;
        read_at(descriptor, loader, sizeof loader - 1, segment.p_offset);
        bool foreign = stat(loader, &status) == 0 && !is_our_loader(settings, &status);
        return foreign ? PRELOAD_FOREIGN : PRELOAD_WORKS;
    }
    return PRELOAD_STATIC;
}

static enum preload_verdict judge_file(const struct preload_settings *settings, const char *path,
                                       int depth) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || is_our_loader(settings, &status))
        return PRELOAD_WORKS;
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        return PRELOAD_SETUID;
    long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return PRELOAD_WORKS;
    char start[SHORT_PATH_SIZE] = "";
    read_at(descriptor, start, sizeof start - 1, 0);
    enum preload_verdict verdict =
        strncmp(start, ELFMAG, SELFMAG) == 0 ? judge_elf(settings, descriptor) : PRELOAD_WORKS;
    syscall(SYS_close, descriptor);
    if (strncmp(start, "#!", 2) != 0 || depth == SCRIPT_DEPTH_LIMIT)
        return verdict;
    char *interpreter = start + 2 + strspn(start + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = 0;
    return judge_file(settings, interpreter, depth + 1);
}

enum preload_verdict preload_judge(const struct preload_settings *settings, const char *program,
                                   const char *search_path) {
    /* After a change of user or root, the dynamic linker would complain of a missing library. */
    if (access(settings->library, R_OK) != 0)
        return PRELOAD_FOREIGN;
    if (!search_path || strchr(program, '/'))
        return judge_file(settings, program, 0);
    size_t name_size = strlen(program) + 1;
    for (const char *entry = search_path;; entry++) {
        char path[PATH_MAX];
        size_t length = strcspn(entry, ":");
        if (length + 1 + name_size <= sizeof path) {
            char *end = mempcpy(path, entry, length);
            if (length)
                *end++ = '/';
            memcpy(end, program, name_size);
            if (access(path, X_OK) == 0)
                return judge_file(settings, path, 0);
        }
        entry += length;
        if (!*entry)
            return PRELOAD_WORKS;
    }
}

static const char *value_of(const char *entry, const char *name) {
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

const char *preload_find(char *const *environment, const char *name) {
    for (; environment && *environment; environment++)
        if (value_of(*environment, name))
            return value_of(*environment, name);
    return NULL;
}

static const char *find_or_empty(char *const *environment, const char *name) {
    const char *value = preload_find(environment, name);
    return value ? value : "";
}

bool preload_same_variable(const char *entry, const char *other) {
    return strncmp(entry, other, strcspn(entry, "=") + 1) == 0;
}

static bool has_variable(char *const *environment, const char *entry) {
    for (; environment && *environment; environment++)
        if (preload_same_variable(entry, *environment))
            return true;
    return false;
}

/* Those of the environment, ours, the two lists that we extend, and the final NULL. */
static size_t most_entries(char *const *environment) {
    size_t count = PRELOAD_VARIABLE_COUNT + 3;
    for (; environment && *environment; environment++)
        count++;
    return count;
}

size_t preload_room(const struct preload_settings *settings, char *const *environment) {
    return most_entries(environment) * sizeof(char *) + strlen(settings->library) +
           strlen(settings->wrappers) + strlen(find_or_empty(environment, "LD_PRELOAD")) +
           strlen(find_or_empty(environment, "ASAN_OPTIONS")) +
           sizeof "LD_PRELOAD=: ASAN_OPTIONS=:" ASAN_SETTING " ";
}

/* Writes the list without any library of Sonde's, with a colon after each library. */
static char *put_other_libraries(char *out, const char *list) {

    while (*(list += strspn(list, ": "))) {
        size_t length = strcspn(list, ": ");
        if (!memmem(list, length, "/" PRELOAD_LIBRARY_PREFIX, strlen("/" PRELOAD_LIBRARY_PREFIX)))
            out = stpcpy(mempcpy(out, list, length), ":");
        list += length;
    }
    return out;
}

char **preload_environment(const struct preload_settings *settings, enum preload_verdict verdict,
                           char *const *environment, void *room) {
    char **entries = room, **next = entries;
    char *text = (char *)(entries + most_entries(environment));
    const char *libraries = find_or_empty(environment, "LD_PRELOAD");
    const char *asan = find_or_empty(environment, "ASAN_OPTIONS");
    bool wanted = verdict != PRELOAD_FOREIGN && verdict != PRELOAD_ON_DEMAND;
    /* A runtime that is there already may belong to a Sonde that runs under this one. */
    bool edits_libraries = wanted != (strstr(libraries, PRELOAD_LIBRARY_NAME) != NULL);
    bool edits_asan = wanted && !strstr(asan, ASAN_SETTING);
    for (char *const *entry = environment; entry && *entry; entry++)
        if (!(edits_libraries && value_of(*entry, "LD_PRELOAD")) &&
            !(edits_asan && value_of(*entry, "ASAN_OPTIONS")))
            *next++ = *entry;
    for (size_t i = 0; verdict != PRELOAD_FOREIGN && i < PRELOAD_VARIABLE_COUNT; i++)
        if (*settings->variables[i] && !has_variable(environment, settings->variables[i]))
            *next++ = (char *)settings->variables[i];
    if (edits_asan) {
        *next++ = text;
        text = stpcpy(stpcpy(text, "ASAN_OPTIONS="), asan);
        text = stpcpy(stpcpy(text, *asan ? ":" : ""), ASAN_SETTING) + 1;
    }
    if (edits_libraries) {
        size_t leading = wanted ? strnlen(settings->wrappers, settings->leading_length) : 0;
        char *list = stpcpy(text, "LD_PRELOAD=");
        char *end = put_other_libraries(mempcpy(list, settings->wrappers, leading), libraries);
        if (wanted)
            stpcpy(stpcpy(end, settings->wrappers + leading), settings->library);
        else if (end > list)
            end[-1] = 0;
        if (wanted || end > list)
            *next++ = text;
    }
    *next = NULL;
    return entries;
}
