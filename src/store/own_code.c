#include "store/own_code.h"

#include <string.h>

static const char *const system_modules[] = {
    "libc.so",  "libc-2.", "libpthread", "ld-linux", "libstdc++", "libc++",
    "libgcc_s", "libgomp", "libomp",     "libiomp5", "libsonde-", "libgfortran.",
    "libtbb.",  "libstd-", "[vdso]",     "[kernel",
};

/* Of code that headers and static libraries put into the program's modules. */
static const char *const system_names[] = {
    "std::",  "__gnu_cxx::", "__gthread_", "__glibcxx_", "core::",     "alloc::",
    "<std::", "<core::",     "<alloc::",   "pthread_",   "__pthread_", "___pthread_",
    "__lll_", "__futex_",    "__libc_",    "__GI_",      "_IO_",
};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

bool own_function(const struct result *result, uint32_t function) {
    const struct result_function *row = &result->functions.items[function];
    return !row->marker &&
           !starts_with_any(or_empty(result->modules.items[row->module].name), system_modules,
                            COUNT_OF(system_modules)) &&
           !starts_with_any(or_empty(row->name), system_names, COUNT_OF(system_names)) &&
           strncmp(or_empty(result->files.items[row->file].path), "/usr/include/",
                   strlen("/usr/include/")) != 0;
}

uint32_t own_site(const struct result *result, uint32_t stack) {
    uint32_t in_code = 0, marker = 0;
    for (; stack; stack = result->stacks.items[stack].parent) {
        uint32_t site = result->locations.items[result->stacks.items[stack].location].site;
        for (; site; site = result->sites.items[site].host) {
            uint32_t function = result->sites.items[site].function;
            if (own_function(result, function))
                return site;
            uint32_t *first = result->functions.items[function].marker ? &marker : &in_code;
            *first = *first ? *first : site;
        }
    }
    return in_code ? in_code : marker;
}
