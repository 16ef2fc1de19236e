#include "records/record_search.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNASKED_ENTRY_LIMIT 50000
#define COMMON_TEXT_NAME "opt-info.txt"

static const char *const suffixes[] = {[RECORD_GCC_JSON] = ".opt-record.json.gz",
                                       [RECORD_GCC_TEXT] = ".optinfo",
                                       [RECORD_CLANG_YAML] = ".opt.yaml"};

bool compilation_is_by_gcc(const struct compilation *compilation) {
    return strncmp(compilation->producer, "GNU ", 4) == 0;
}

bool compilation_tells_flags(const struct compilation *compilation) {
    return compilation_is_by_gcc(compilation) && strstr(compilation->producer, " -");
}

bool compilation_asks_for(const struct compilation *compilation, enum record_format format) {
    return strstr(compilation->producer,
                  format == RECORD_GCC_TEXT ? " -fopt-info" : " -fsave-optimization-record");
}

/* The file that the flags name for -fopt-info, or NULL. A path may have spaces. */
static char *flagged_path(const struct compilation *compilation) {
    for (const char *flag = compilation->producer; (flag = strstr(flag, " -fopt-info")); flag++) {
        const char *path = flag + 1 + strcspn(flag + 1, " =");
        if (*path++ != '=')
            continue;
        const char *end = strstr(path, " -") ?: path + strlen(path);
        return memory_format("%s%s%.*s", *path == '/' ? "" : compilation->directory,
                             *path == '/' ? "" : "/", (int)(end - path), path);
    }
    return NULL;
}

static enum record_format format_of(const char *name) {
    if (text_ends_with(name, suffixes[RECORD_GCC_JSON]))
        return RECORD_GCC_JSON;
    return text_ends_with(name, suffixes[RECORD_CLANG_YAML]) ? RECORD_CLANG_YAML : RECORD_GCC_TEXT;
}

static bool is_folder(DIR *listing, const struct dirent *entry) {
    struct stat status;
    return entry->d_type == DT_DIR ||
           (entry->d_type == DT_UNKNOWN &&
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISDIR(status.st_mode));
}

/* The folder's id. */
static uint32_t list(struct record_search *search, const char *path) {
    uint32_t id = interner_add(&search->paths, path);
    if (id < search->folders.count)
        return id;
    vector_resize(&search->folders, id + 1);
    struct record_folder *folder = &search->folders.items[id];
    DIR *listing = opendir(path);
    if (!listing)
        return id;
    for (const struct dirent *entry; search->entries_left && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        search->entries_left--;
        if (text_ends_with(name, suffixes[format_of(name)]) ||
            strcmp(name, COMMON_TEXT_NAME) == 0 || interner_find(&search->text_names, name))
            vector_push(&folder->files, arena_format(&search->arena, "%s/%s", path, name));
        else if (*name != '.' && is_folder(listing, entry))
            vector_push(&folder->folders, arena_format(&search->arena, "%s/%s", path, name));
    }
    closedir(listing);
    return id;
}

/* Breadth first, so that the limit cuts off what is farthest. */
static void walk(struct record_search *search, const char *root) {
    CLEANUP(vector_deinit) string_vector queue = {0};
    vector_push(&queue, root);
    for (size_t i = 0; i < queue.count && search->entries_left; i++) {
        uint32_t id = list(search, queue.items[i]);
        struct record_folder *folder = &search->folders.items[id];
        if (folder->was_walked)
            continue;
        folder->was_walked = true;
        VECTOR_FOR_EACH (file, &folder->files)
            vector_push(&search->far_files, *file);
        VECTOR_FOR_EACH (inner, &folder->folders)
            vector_push(&queue, *inner);
    }
}

struct finder {
    struct record_search *search;
    const struct compilation *compilation;
    record_candidates *candidates;
    const char *source_name, *stem; /* "loops.c" and "loops" */
    const char *flagged_path;       /* or NULL */
};

enum naming {
    NAMED_BY_FLAG,
    NAMED_FOR_BOTH, /* "program-loops.c" */
    NAMED_FOR_SOURCE,
    NAMED_FOR_TARGET, /* "libsolver_a-loops.c" */
    NAMED_FOR_BINARY,
    NAMED_IN_COMMON,
    NAMED_OTHERWISE,
};

/* An object's name, to which gcc adds the source's extension: "loops", "loops.c" or "loops.c.c". */
static bool is_named_for(const struct finder *finder, const char *name, const char *stem) {
    const char *extension = finder->source_name + strlen(finder->stem);
    if (!text_starts_with(name, stem))
        return false;
    name += strlen(stem);
    while (*extension && text_starts_with(name, extension))
        name += strlen(extension);
    return !*name;
}

/* When gcc compiles and links at once, it puts the program's name in front, or "a" for a.out. */
static enum naming naming_of_prefixed(const struct finder *finder, const char *path,
                                      const char *prefix) {
    const char *binary = file_base_name(finder->compilation->binary);
    size_t length = strlen(prefix);
    if (strncmp(binary, prefix, length) == 0 &&
        (!binary[length] || !strcmp(binary + length, ".out")))
        return NAMED_FOR_BOTH;
    AUTO_FREE char *program = memory_format("%.*s%s", (int)(file_base_name(path) - path), path,
                                            strcmp(prefix, "a") == 0 ? "a.out" : prefix);
    struct stat status;
    return stat(program, &status) == 0 && S_ISREG(status.st_mode) ? NAMED_OTHERWISE
                                                                  : NAMED_FOR_TARGET;
}

static enum naming naming_of(const struct finder *finder, const char *path) {
    const char *whole = file_base_name(path);
    const char *suffix = suffixes[format_of(whole)];
    if (finder->flagged_path && strcmp(whole, file_base_name(finder->flagged_path)) == 0)
        return NAMED_BY_FLAG;
    if (!text_ends_with(whole, suffix))
        return strcmp(whole, COMMON_TEXT_NAME) == 0 ? NAMED_IN_COMMON : NAMED_OTHERWISE;
    AUTO_FREE char *name = memory_format("%.*s", (int)(strlen(whole) - strlen(suffix)), whole);
    if (is_named_for(finder, name, finder->stem))
        return NAMED_FOR_SOURCE;
    if (is_named_for(finder, name, file_base_name(finder->compilation->binary)))
        return NAMED_FOR_BINARY;
    for (char *dash = name; (dash = strchr(dash, '-')); dash++) {
        if (is_named_for(finder, dash + 1, finder->stem)) {
            *dash = 0;
            return naming_of_prefixed(finder, path, name);
        }
    }
    return NAMED_OTHERWISE;
}

static void consider(struct finder *finder, const char *path, bool is_near) {
    enum naming naming = naming_of(finder, path);
    struct stat status;
    if (naming == NAMED_OTHERWISE || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const struct compilation *compilation = finder->compilation;
    enum record_format format = naming == NAMED_BY_FLAG ? RECORD_GCC_TEXT : format_of(path);
    uint64_t modified_ns = clock_timespec_ns(status.st_mtim);
    bool is_foreign = (format == RECORD_CLANG_YAML) == compilation_is_by_gcc(compilation);
    uint64_t gap_ms =
        (MAX(modified_ns, compilation->built_ns) - MIN(modified_ns, compilation->built_ns)) /
        NS_PER_MS;
    /* By compiler, flags, format, name, place, and then nearness in time to the binary. */
    uint64_t order = (uint64_t)is_foreign << 7 |
                     (uint64_t)!compilation_asks_for(compilation, format) << 6 |
                     (uint64_t)format << 4 | (uint64_t)naming << 1 | !is_near;
    vector_push(finder->candidates,
                (struct record_candidate){arena_copy_string(&finder->search->arena, path), format,
                                          modified_ns, order << 48 | gap_ms,
                                          is_near && naming <= NAMED_FOR_SOURCE});
}

static void look_in(struct finder *finder, const char *path) {
    uint32_t id = list(finder->search, path);
    VECTOR_FOR_EACH (file, &finder->search->folders.items[id].files)
        consider(finder, *file, true);
}

/* The object of ROOT/PART/REST/loops.c is in BUILD/PART/CMakeFiles/TARGET.dir/REST. The compiler
 * ran in BUILD or in BUILD/PART. `rest` is a tail of the source's folder, which starts with "/". */
static void look_in_targets(struct finder *finder, const char *base, const char *rest) {
    AUTO_FREE char *path = memory_format("%s/CMakeFiles", base);
    uint32_t id = list(finder->search, path);
    for (size_t i = 0; i < finder->search->folders.items[id].folders.count; i++) {
        const char *target = finder->search->folders.items[id].folders.items[i];
        if (!text_ends_with(target, ".dir"))
            continue;
        AUTO_FREE char *folder = memory_format("%s%s", target, rest);
        look_in(finder, folder);
    }
}

static void look_in_cmake_tree(struct finder *finder, const char *source_folder) {
    const char *build = finder->compilation->directory;
    AUTO_FREE char *marker = memory_format("%s/CMakeFiles", build);
    if (access(marker, F_OK) != 0)
        return;
    for (const char *rest = source_folder;; rest = strchrnul(rest + 1, '/')) {
        for (const char *part = source_folder;; part = strchrnul(part + 1, '/')) {
            AUTO_FREE char *base = memory_format("%s%.*s", build, (int)(rest - part), part);
            look_in_targets(finder, base, rest);
            if (part == rest)
                break;
        }
        if (!*rest)
            return;
    }
}

static bool is_system_file(const char *path) {
    static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
                                          "/usr/bin/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (text_starts_with(path, folders[i]))
            return true;
    return false;
}

static const char *folder_of(struct record_search *search, const char *path) {
    size_t length = (size_t)(file_base_name(path) - path);
    return arena_copy(&search->arena, path, length - !!length);
}

static void look_nearby(struct finder *finder) {
    static const char *const object_folders[] = {"", "/obj", "/build", "/.libs"};
    const struct compilation *compilation = finder->compilation;
    if (!is_system_file(compilation->binary))
        look_in(finder, folder_of(finder->search, compilation->binary));
    if (finder->flagged_path && *finder->flagged_path == '/')
        consider(finder, finder->flagged_path, true);
    if (*compilation->directory != '/')
        return;
    for (size_t i = 0; i < COUNT_OF(object_folders); i++) {
        AUTO_FREE char *folder = memory_format("%s%s", compilation->directory, object_folders[i]);
        look_in(finder, folder);
    }
    const char *source_folder = folder_of(finder->search, compilation->source);
    look_in(finder, source_folder);
    look_in_cmake_tree(finder, source_folder);
    if (compilation_asks_for(compilation, RECORD_GCC_JSON) &&
        !(finder->candidates->count && strstr(finder->candidates->items[0].path, suffixes[0])))
        walk(finder->search, compilation->directory);
}

static int compare_candidates(const void *left, const void *right) {
    const struct record_candidate *a = left;
    const struct record_candidate *b = right;
    return COMPARE(a->rank, b->rank) ?: strcmp(a->path, b->path);
}

void record_search_expect(struct record_search *search, const struct compilation *compilation) {
    AUTO_FREE char *path = flagged_path(compilation);
    if (path)
        interner_add(&search->text_names, file_base_name(path));
}

void record_search_find(struct record_search *search, const struct compilation *compilation,
                        record_candidates *candidates) {
    if (!search->has_begun) {
        search->has_begun = true;
        search->entries_left = RECORD_SEARCH_ENTRY_LIMIT;
        VECTOR_FOR_EACH (directory, search->search_directories)
            walk(search, *directory);
        search->is_incomplete = !search->entries_left;
        search->entries_left = UNASKED_ENTRY_LIMIT;
    }
    const char *name = file_base_name(compilation->source);
    const char *extension = strrchr(name, '.') ?: name + strlen(name);
    AUTO_FREE char *stem = memory_format("%.*s", (int)(extension - name), name);
    AUTO_FREE char *path = flagged_path(compilation);
    struct finder finder = {search, compilation, candidates, name, stem, path};
    look_nearby(&finder);
    VECTOR_FOR_EACH (file, &search->far_files)
        consider(&finder, *file, false);
    vector_sort(candidates, compare_candidates);
}

void record_search_deinit(struct record_search *search) {
    VECTOR_FOR_EACH (folder, &search->folders) {
        vector_deinit(&folder->files);
        vector_deinit(&folder->folders);
    }
    vector_deinit(&search->folders);
    vector_deinit(&search->far_files);
    interner_deinit(&search->paths);
    interner_deinit(&search->text_names);
    arena_deinit(&search->arena);
}
