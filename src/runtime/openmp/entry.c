/* A process may have several runtimes, each loaded privately for some module, as in Python. A
 * module must keep to one, since the functions that are not wrapped share state with those that
 * are. */
#include "runtime/openmp/entry.h"

#include "arch/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENTRY_STRING(name) #name,
#define TELLTALE "GOMP_single_start" /* every runtime has it, and it is not wrapped */

enum {
    CANNOT_RUN = 127
};

struct known_runtime {
    struct openmp_runtime runtime;
    struct known_runtime *next;
};

struct module {
    uintptr_t wanted_address; /* or 0 for the first that uses OpenMP */
    const char *path;
    uintptr_t begin_address, end_address;
    bool uses_openmp;
    uintptr_t bound_address; /* of a function that the dynamic linker has already found for it */
};

const struct openmp_runtime *entry_global_runtime;
THREAD_LOCAL struct binding entry_binding;

static struct known_runtime *_Atomic known_runtimes;

static bool is_within(uintptr_t address, uintptr_t begin_address, uintptr_t end_address) {
    return address >= begin_address && address < end_address;
}

bool entry_is_own(uintptr_t address) {
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    extern const char etext[] __attribute__((visibility("hidden")));
    return is_within(address, (uintptr_t)__ehdr_start, (uintptr_t)etext);
}

static uintptr_t dynamic_value(const ElfW(Dyn) * entry, ElfW(Sxword) tag) {
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The dynamic linker has relocated the section's addresses, unless it is read-only. */
static const void *dynamic_table(const ElfW(Dyn) * dynamic, ElfW(Sxword) tag, uintptr_t base) {
    uintptr_t address = dynamic_value(dynamic, tag);
    return system_pointer(address && address < base ? address + base : address);
}

static void read_imports(struct module *module, uintptr_t base, const ElfW(Dyn) * dynamic,
                         ElfW(Sxword) table_tag, ElfW(Sxword) size_tag) {
    const ElfW(Sym) *symbols = dynamic_table(dynamic, DT_SYMTAB, base);
    const char *names = dynamic_table(dynamic, DT_STRTAB, base);
    const ElfW(Rela) *relocations = dynamic_table(dynamic, table_tag, base);
    size_t count = symbols && names && relocations
                       ? dynamic_value(dynamic, size_tag) / sizeof *relocations
                       : 0;
    for (size_t i = 0; i < count && !module->bound_address; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = names + symbol->st_name;
        if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF ||
            (strncmp(name, "GOMP_", 5) != 0 && strncmp(name, "omp_get_", 8) != 0 &&
             strncmp(name, "__kmpc_", 7) != 0 &&
             !(strncmp(name, "omp_", 4) == 0 && strstr(name, "_lock"))))
            continue;
        module->uses_openmp = true;
        uintptr_t target = *(const uintptr_t *)system_pointer(base + relocations[i].r_offset);
        if (!is_within(target, module->begin_address, module->end_address) && !entry_is_own(target))
            module->bound_address = target;
    }
}

static int visit_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct module *found = context;
    struct module module = {found->wanted_address, info->dlpi_name, UINTPTR_MAX};
    const ElfW(Dyn) *dynamic = NULL;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t address = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            dynamic = system_pointer(address);
        if (segment->p_type != PT_LOAD)
            continue;
        module.begin_address = address < module.begin_address ? address : module.begin_address;
        module.end_address = address + segment->p_memsz;
    }
    if (!dynamic || (module.wanted_address &&
                     !is_within(module.wanted_address, module.begin_address, module.end_address)))
        return 0;
    read_imports(&module, info->dlpi_addr, dynamic, DT_JMPREL, DT_PLTRELSZ);
    read_imports(&module, info->dlpi_addr, dynamic, DT_RELA, DT_RELASZ);
    if (!module.wanted_address && !module.uses_openmp)
        return 0;
    *found = module;
    return 1;
}

static struct module find_module(uintptr_t address) {
    struct module module = {address};
    dl_iterate_phdr(visit_module, &module);
    return module;
}

static void *open_module(const struct module *module) {
    return module->path ? dlopen(*module->path ? module->path : NULL, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
}

static const struct openmp_runtime *known_runtime_at(uintptr_t address) {
    for (const struct known_runtime *known = known_runtimes; known; known = known->next)
        if (is_within(address, known->runtime.begin_address, known->runtime.end_address))
            return &known->runtime;
    return NULL;
}

/* The handle stays open, so that what is known of a runtime stays true. */
static const struct openmp_runtime *runtime_at(uintptr_t address) {
    static const char *const names[ENTRY_COUNT] = {ENTRY_NAMES(ENTRY_STRING)};
    const struct openmp_runtime *runtime = known_runtime_at(address);
    if (runtime || !address)
        return runtime;
    struct module module = find_module(address);
    void *handle = open_module(&module);
    struct known_runtime *known = handle ? calloc(1, sizeof *known) : NULL;
    if (!known)
        return NULL;
    known->runtime = (struct openmp_runtime){module.begin_address, module.end_address,
                                             dlsym(handle, "__kmpc_fork_call")};
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        known->runtime.entries[i] = (entry_function *)dlsym(handle, names[i]);
    dlerror();
    known->next = known_runtimes;
    while (!atomic_compare_exchange_weak(&known_runtimes, &known->next, known))
        continue;
    return &known->runtime;
}

static uintptr_t find_globally(void) {
    uintptr_t address = (uintptr_t)dlsym(RTLD_NEXT, TELLTALE);
    dlerror();
    return address;
}

static const struct openmp_runtime *runtime_of(const struct module *module) {
    uintptr_t address = module->bound_address ? module->bound_address : find_globally();
    void *handle = address ? NULL : open_module(module);
    if (handle) {
        address = (uintptr_t)dlsym(handle, TELLTALE);
        dlclose(handle);
    }
    return runtime_at(address);
}

static int count_unloads(struct dl_phdr_info *info, size_t size, void *unloads) {
    (void)size;
    *(unsigned long long *)unloads = info->dlpi_subs;
    return 1;
}

/* After a tail call, `address` is in a module that may know nothing of OpenMP. */
static const struct openmp_runtime *look_up(uintptr_t address, unsigned long long unloads) {
    struct module module = find_module(address);
    if (!module.uses_openmp && entry_binding.runtime)
        return entry_binding.runtime;
    if (!module.uses_openmp)
        module = find_module(0);
    entry_binding =
        (struct binding){module.begin_address, module.end_address, runtime_of(&module), unloads};
    if (!entry_binding.runtime) {
        fputs("sonde: the program calls OpenMP, but no OpenMP runtime is loaded\n", stderr);
        _exit(CANNOT_RUN);
    }
    return entry_binding.runtime;
}

const struct openmp_runtime *entry_find_runtime(const void *code) {
    uintptr_t address = (uintptr_t)code;
    const struct openmp_runtime *runtime = known_runtime_at(address);
    if (runtime)
        return runtime;
    unsigned long long unloads = 0;
    dl_iterate_phdr(count_unloads, &unloads);
    if (unloads == entry_binding.unloads &&
        is_within(address, entry_binding.begin_address, entry_binding.end_address))
        return entry_binding.runtime;
    int saved_errno = errno;
    runtime = look_up(address, unloads);
    errno = saved_errno;
    return runtime;
}

__attribute__((constructor)) static void find_global_runtime(void) {
    int saved_errno = errno;
    entry_global_runtime = runtime_at(find_globally());
    errno = saved_errno;
}
