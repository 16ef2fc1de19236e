/* The modules of a run. Each file is opened once, when it is first mapped, and then held, so that
 * it can still be read after it is deleted or its mount namespace ends. */
#pragma once

#include "track/recorder.h"
#include "unwind/address_space.h"

/* An executable mapping, as the kernel reports it. */
struct mapping_report {
    uint32_t pid;
    uint64_t begin_address, end_address, file_offset;
    const char *path;
    struct span build_id; /* if this is empty, the inode identifies the file */
    uint64_t inode;
    bool initial; /* the runtime knows that it stays for the life of the program */
};

/* Set `recorder`, and zero the rest. */
struct module_table {
    struct recorder *recorder;
    struct interner keys;  /* of reports and of files; several may lead to one module */
    struct map module_ids; /* by key */
    VECTOR(struct mapped_module *) modules;
    u32_vector names;                   /* of their files, among the keys */
    struct map namespace_roots;         /* mount namespace to descriptor */
    const struct mapped_module *kernel; /* the one used last */
    uint64_t kernel_base;
    uint64_t announced_size; /* how much of module_table_announced is in use */
    /* Set for a run that another tool recorded, of which /proc knows nothing. It gives the module
     * of a file or the vDSO. */
    const struct mapped_module *(*resolve_recorded)(void *context,
                                                    const struct mapping_report *report);
    void *context;
};

/* The files stay open, for finalizing. */
void module_table_deinit(struct module_table *table);

struct mapping module_table_resolve(struct module_table *table,
                                    const struct mapping_report *report);

/* NULL if no module was added with this key. */
const struct mapped_module *module_table_find(const struct module_table *table, const char *key);
/* Gives the record its id, and takes over the image, which may be NULL. */
const struct mapped_module *module_table_add(struct module_table *table, const char *key,
                                             struct journal_module record, struct elf_image *image);
/* NULL if there is none. */
struct elf_image *module_table_copy_own_vdso(void);

/* Without the folder; empty if there is no such module. Valid until the next one is added. */
const char *module_table_name(const struct module_table *table, uint32_t id);

/* A module that may yet be mapped. Set `name`, and zero the rest. */
struct awaited_module {
    const char *name;
    uint32_t id, modules_seen;
};
/* Its id, or 0 so far. Each module's name is compared once. */
uint32_t module_table_await(const struct module_table *table, struct awaited_module *awaited);

frame_code module_table_kernel_frame(struct module_table *table, uint64_t address);

/* The module in which each function that a JIT compiler announces gets a range. */
const struct mapped_module *module_table_announced(struct module_table *table);
