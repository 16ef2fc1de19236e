#include "track/module_table.h"

#include "arch/system.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"
enum {
    VDSO_SIZE_LIMIT = 1 << 20
};

void module_table_deinit(struct module_table *table) {
    VECTOR_FOR_EACH (module, &table->modules) {
        frame_index_destroy((*module)->frames);
        elf_image_destroy((struct elf_image *)(*module)->image);
        free(*module);
    }
    vector_deinit(&table->modules);
    vector_deinit(&table->names);
    interner_deinit(&table->keys);
    map_deinit(&table->module_ids);
    map_deinit(&table->namespace_roots);
}

const struct mapped_module *module_table_find(const struct module_table *table, const char *key) {
    uint32_t id = map_get(&table->module_ids, interner_find(&table->keys, key));
    return id ? table->modules.items[id - 1] : NULL;
}

const struct mapped_module *module_table_add(struct module_table *table, const char *key,
                                             struct journal_module record,
                                             struct elf_image *image) {
    struct mapped_module *module = memory_allocate(1, sizeof *module);
    record.id = (uint32_t)table->modules.count + 1;
    map_set(&table->module_ids, interner_add(&table->keys, key), record.id);
    *module = (struct mapped_module){record.id, image, image ? frame_index_create(image) : NULL,
                                     record.kind == MODULE_ANONYMOUS};
    vector_push(&table->modules, module);
    vector_push(&table->names, interner_add(&table->keys, file_base_name(record.path)));
    journal_write_module(table->recorder->journal, &record);
    return module;
}

/* A module without a file spans all the addresses that share their high bits. */
static const struct mapped_module *region_module(struct module_table *table, enum module_kind kind,
                                                 uint32_t pid, uint64_t address) {
    struct journal_module record = {.kind = kind,
                                    .path = kind == MODULE_KERNEL ? "[kernel]" : "[anonymous]",
                                    .base = address & ~FRAME_OFFSET_MASK,
                                    .pid = pid};
    AUTO_FREE char *key = memory_format("region %" PRIu32 " %" PRIx64, pid, record.base);
    const struct mapped_module *module = module_table_find(table, key);
    return module ? module : module_table_add(table, key, record, NULL);
}

frame_code module_table_kernel_frame(struct module_table *table, uint64_t address) {
    if (!table->kernel || (address & ~FRAME_OFFSET_MASK) != table->kernel_base) {
        table->kernel = region_module(table, MODULE_KERNEL, 0, address);
        table->kernel_base = address & ~FRAME_OFFSET_MASK;
    }
    return frame_make(table->kernel->id, address);
}

struct elf_image *module_table_copy_own_vdso(void) {
    const Elf64_Ehdr *header = system_pointer(getauxval(AT_SYSINFO_EHDR));
    struct elf_image *image = NULL;
    if (header)
        error_destroy(elf_image_from_memory(
            (struct span){(const uint8_t *)header,
                          header->e_shoff + (size_t)header->e_shnum * header->e_shentsize},
            &image));
    return image;
}

static struct elf_image *copy_vdso(const struct mapping_report *report) {
    size_t size = MIN(report->end_address - report->begin_address, VDSO_SIZE_LIMIT);
    AUTO_FREE uint8_t *bytes = memory_allocate(size, 1);
    AUTO_FREE char *path = memory_format("/proc/%" PRIu32 "/mem", report->pid);
    CLEANUP(file_close) int memory = open(path, O_RDONLY | O_CLOEXEC);
    struct elf_image *image = NULL;
    if (memory >= 0 && pread(memory, bytes, size, (off_t)report->begin_address) == (ssize_t)size)
        error_destroy(elf_image_from_memory((struct span){bytes, size}, &image));
    return image;
}

/* Every process of one word size has the same vDSO. */
static const struct mapped_module *vdso_module(struct module_table *table,
                                               const struct mapping_report *report) {
    bool native = report->begin_address > UINT32_MAX;
    const char *key = native ? "vdso" : "32-bit vdso";
    const struct mapped_module *module = module_table_find(table, key);
    if (module)
        return module;
    struct elf_image *image = native ? module_table_copy_own_vdso() : copy_vdso(report);
    if (!image)
        return NULL;
    struct journal_module record = {
        .kind = MODULE_VDSO, .path = "[vdso]", .build_id = image->build_id, .image = image->file};
    return module_table_add(table, key, record, image);
}

static bool is_same_file(const struct mapping_report *report, int descriptor,
                         const struct elf_image *image) {
    struct stat status;
    if (report->build_id.size)
        return image->build_id.size == report->build_id.size &&
               memcmp(image->build_id.bytes, report->build_id.bytes, report->build_id.size) == 0;
    /* Not the device: overlay and btrfs file systems report another one here than in a mapping. */
    return fstat(descriptor, &status) == 0 && status.st_ino == report->inode;
}

/* Returns a descriptor, or -1. */
static int open_mapped_file(const struct mapping_report *report, const char *path,
                            struct elf_image **image) {
    AUTO_FREE char *in_its_root = memory_format("/proc/%" PRIu32 "/root%s", report->pid, path);
    AUTO_FREE char *program = memory_format("/proc/%" PRIu32 "/exe", report->pid);
    AUTO_FREE char *mapped = memory_format("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
                                           report->pid, report->begin_address, report->end_address);
    const char *candidates[] = {in_its_root, path, program, mapped};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        int descriptor = file_open_regular(candidates[i]);
        if (descriptor < 0)
            continue;
        error_destroy(elf_image_map(descriptor, image));
        if (*image && is_same_file(report, descriptor, *image))
            return descriptor;
        elf_image_destroy(*image);
        *image = NULL;
        close(descriptor);
    }
    return -1;
}

static char *held_path(int descriptor) {
    return descriptor > 0 ? memory_format("/proc/%d/fd/%d", getpid(), descriptor) : NULL;
}

/* A descriptor of the process's root, if its mount namespace is not ours; else -1. */
static int hold_foreign_root(struct module_table *table, uint32_t pid) {
    AUTO_FREE char *namespace_path = memory_format("/proc/%" PRIu32 "/ns/mnt", pid);
    struct stat theirs, ours;
    if (stat(namespace_path, &theirs) != 0 || stat("/proc/self/ns/mnt", &ours) != 0 ||
        theirs.st_ino == ours.st_ino)
        return -1;
    int root = (int)map_get(&table->namespace_roots, theirs.st_ino);
    if (root)
        return root;
    AUTO_FREE char *root_path = memory_format("/proc/%" PRIu32 "/root", pid);
    root = open(root_path, O_PATH | O_CLOEXEC);
    /* The second descriptor is never used: it keeps the namespace's mounts alive. */
    if (root > 0 && open(namespace_path, O_RDONLY | O_CLOEXEC) >= 0)
        map_set(&table->namespace_roots, theirs.st_ino, (uint32_t)root);
    return root;
}

static bool is_memory_file(const char *path) {
    static const char *const prefixes[] = {"/memfd:", "/dev/zero", "/SYSV", "/anon_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static char *identify_file(const char *path, const struct elf_image *image) {
    struct buffer key = {0};
    buffer_format(&key, "file %s %zu %" PRIu64 " ", path, image->file.size, image->modified_ns);
    text_append_hex(&key, image->build_id);
    return buffer_text(&key);
}

static const struct mapped_module *add_file(struct module_table *table, const char *key,
                                            const struct mapping_report *report, const char *path,
                                            int descriptor, struct elf_image *image) {
    AUTO_FREE char *held = held_path(descriptor);
    AUTO_FREE char *root = held_path(hold_foreign_root(table, report->pid));
    struct journal_module record = {.kind = MODULE_FILE,
                                    .path = path,
                                    .held_path = held,
                                    .root_path = root,
                                    .build_id = image ? image->build_id : report->build_id,
                                    .file_size = image ? image->file.size : 0,
                                    .modified_ns = image ? image->modified_ns : 0};
    return module_table_add(table, key, record, image);
}

static const struct mapped_module *file_module(struct module_table *table,
                                               const struct mapping_report *report) {
    AUTO_FREE char *path = memory_copy_string(report->path);
    size_t length = strlen(path), suffix_length = strlen(DELETED_SUFFIX);
    if (length > suffix_length && strcmp(path + length - suffix_length, DELETED_SUFFIX) == 0)
        path[length - suffix_length] = 0;

    CLEANUP(buffer_deinit) struct buffer key = {0};
    buffer_format(&key, "%s %" PRIu64 " ", path, report->inode);
    text_append_hex(&key, report->build_id);
    /* Without a build id, a file may have been overwritten in place since it was last mapped. */
    struct stat status;
    if (!report->build_id.size && stat(path, &status) == 0 && status.st_ino == report->inode)
        buffer_format(&key, "%ld.%ld", status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    const struct mapped_module *module = module_table_find(table, buffer_text(&key));
    if (module)
        return module;

    struct elf_image *image = NULL;
    int descriptor = open_mapped_file(report, path, &image);
    if (!image && is_memory_file(path))
        return NULL;
    /* The runtime identifies a file by its build id, and /proc by its inode. */
    AUTO_FREE char *file_key =
        image ? identify_file(path, image) : memory_copy_string(buffer_text(&key));
    module = module_table_find(table, file_key);
    if (module) {
        elf_image_destroy(image);
        file_close(&descriptor);
    } else {
        module = add_file(table, file_key, report, path, descriptor, image);
    }
    map_set(&table->module_ids, interner_add(&table->keys, buffer_text(&key)), module->id);
    return module;
}

struct mapping module_table_resolve(struct module_table *table,
                                    const struct mapping_report *report) {
    struct mapping mapping = {report->begin_address, report->end_address, report->file_offset};
    bool is_vdso = strcmp(report->path, "[vdso]") == 0;
    bool is_file = report->path[0] == '/' && strcmp(report->path, "//anon") != 0;
    if (is_vdso)
        mapping.offset = 0;
    if (table->resolve_recorded) {
        if (is_vdso || (is_file && !is_memory_file(report->path)))
            mapping.module = table->resolve_recorded(table->context, report);
    } else if (is_vdso) {
        mapping.module = vdso_module(table, report);
    } else if (is_file) {
        mapping.module = file_module(table, report);
    }
    if (!mapping.module) {
        mapping.module = region_module(table, MODULE_ANONYMOUS, report->pid, report->begin_address);
        mapping.offset = report->begin_address & FRAME_OFFSET_MASK;
    }
    return mapping;
}

const struct mapped_module *module_table_announced(struct module_table *table) {
    return region_module(table, MODULE_ANONYMOUS, 0, 0);
}

const char *module_table_name(const struct module_table *table, uint32_t id) {
    return id && id <= table->names.count
               ? interner_string(&table->keys, table->names.items[id - 1])
               : "";
}

uint32_t module_table_await(const struct module_table *table, struct awaited_module *awaited) {
    while (!awaited->id && awaited->modules_seen < table->modules.count)
        if (strcmp(module_table_name(table, ++awaited->modules_seen), awaited->name) == 0)
            awaited->id = awaited->modules_seen;
    return awaited->id;
}
