#include "store/own_code.h"

#include "base/text.h"

#include <string.h>

static const char *const system_modules[] = {
    "libc.so",  "libc-2.",      "libpthread", "ld-linux", "libstdc++", "libc++",
    "libgcc_s", "libgfortran.", "libtbb.",    "libstd-",  "[vdso]",    "[kernel",
};
static const char *const sonde_modules[] = {"libsonde-"};
static const char *const openmp_modules[] = {"libgomp", "libomp", "libiomp5"};

/* With their bindings, and the libraries under them. */
static const char *const mpi_modules[] = {
    "libmpi.",     "libmpi_",      "libmpich",   "libmpifort",   "libmpicxx",
    "libopen-pal", "libopen-rte",  "libmca_",    "mca_",         "libpmi",
    "libfabric",   "libucp.",      "libuct",     "libucs.",      "libpsm",
    "MPI.cpython", "MPI.openmpi.", "MPI.mpich.", "libboost_mpi",
};

/* Of code that headers and static libraries put into the program's modules. */
static const char *const system_names[] = {
    "std::",      "__gnu_cxx::", "__gthread_", "__glibcxx_",   "core::",
    "alloc::",    "<std::",      "<core::",    "<alloc::",     "pthread_",
    "__pthread_", "___pthread_", "__lll_",     "__futex_",     "__libc_",
    "__GI_",      "_IO_",        "MPI::",      "boost::mpi::", "operator new",
};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(text, prefixes[i]))
            return true;
    return false;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

bool own_code_is_sonde(const char *module_name) {
    return starts_with_any(or_empty(module_name), sonde_modules, COUNT_OF(sonde_modules));
}

bool own_code_is_openmp(const char *module_name) {
    return starts_with_any(or_empty(module_name), openmp_modules, COUNT_OF(openmp_modules));
}

bool own_code_is_mpi(const char *module_name) {
    return starts_with_any(or_empty(module_name), mpi_modules, COUNT_OF(mpi_modules));
}

bool own_function(const struct result *result, uint32_t function) {
    const struct result_function *row = &result->functions.items[function];
    const char *module = or_empty(result->modules.items[row->module].name);
    return !row->marker && !own_code_is_sonde(module) && !own_code_is_openmp(module) &&
           !own_code_is_mpi(module) &&
           !starts_with_any(module, system_modules, COUNT_OF(system_modules)) &&
           !starts_with_any(or_empty(row->name), system_names, COUNT_OF(system_names)) &&
           !text_starts_with(or_empty(result->files.items[row->file].path), "/usr/include/");
}

uint32_t own_site(const struct result *result, uint32_t stack) {
    uint32_t in_code = 0, marker = 0;
    for (; stack; stack = result->stacks.items[stack].parent) {
        uint32_t site = result->locations.items[result->stacks.items[stack].location].site;
        for (; site; site = result->sites.items[site].host) {
            uint32_t function = result->sites.items[site].function;
            if (own_function(result, function))
                return site;
            const struct result_function *row = &result->functions.items[function];
            uint32_t *chosen = row->marker ? &marker : &in_code;
            if (!*chosen || own_code_is_openmp(result->modules.items[row->module].name))
                *chosen = site;
        }
    }
    return in_code ? in_code : marker;
}
