#include "runtime/heap/operators.h"

#include "runtime/heap/allocator.h"
#include "runtime/heap/record.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>

#define OPERATOR_NAME(symbol, ...) #symbol,
static const char *const names[OPERATOR_COUNT] = {NEW_OPERATORS(OPERATOR_NAME)
                                                      DELETE_OPERATORS(OPERATOR_NAME)};

_Atomic(enum operator_owner) operators_found_owner;
void *_Atomic operators_found[OPERATOR_COUNT];

/* A program without C++ may load several libraries that have it, each with operators of its own
 * choice. So the wrapper is struck from this library's symbols, and they bind as they would have.
 * The table lies in a segment that is only read. */
static void withdraw(const char *name) {
    Dl_info place, own;
    ElfW(Sym) *symbol = NULL;
    if (!dladdr1(dlsym(RTLD_DEFAULT, name), &place, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        !dladdr(names, &own) || place.dli_fbase != own.dli_fbase)
        return;
    uintptr_t page = (uintptr_t)&symbol->st_value & -system_page_size();
    if (system_call(SYS_mprotect, page, system_page_size(), PROT_READ | PROT_WRITE) == 0) {
        symbol->st_value = 0;
        system_call(SYS_mprotect, page, system_page_size(), PROT_READ);
    }
}

static enum operator_owner look_up_all(void) {
    bool is_programs = allocator_is_overridden("malloc");
    for (size_t id = 0; id < OPERATOR_COUNT; id++) {
        operators_found[id] = dlsym(RTLD_NEXT, names[id]);
        is_programs = is_programs || !operators_found[id] || allocator_is_overridden(names[id]);
        if (!operators_found[id])
            withdraw(names[id]);
    }
    /* The second call frees the text of the first. */
    dlerror();
    dlerror();
    if (is_programs)
        return OWNER_PROGRAM;
    const void *plain = operators_found[OPERATOR__Znwm];
    return allocator_lies_in(plain, "/libstdc++.") || allocator_lies_in(plain, "/libc++")
               ? OWNER_STANDARD
               : OWNER_ALLOCATOR;
}

enum operator_owner operators_find(void) {
    int saved_errno = errno;
    RECORD_INSIDE(operators_found_owner = look_up_all());
    errno = saved_errno;
    return operators_found_owner;
}

__attribute__((constructor)) static void start(void) {
    operators_owner();
}

static void *find_in(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void *function = handle ? dlsym(handle, name) : NULL;
    return allocator_lies_in(function, PRELOAD_LIBRARY_PREFIX "heap") ? NULL : function;
}

/* For a library that was bound to a wrapper before that could be withdrawn. */
void *operators_find_late(enum operator_id id, const void *caller) {
    Dl_info place;
    void *next = dlsym(RTLD_NEXT, names[id]);
    if (!next && dladdr(caller, &place))
        next = find_in(place.dli_fname, names[id]);
    next = next ? next : find_in("libstdc++.so.6", names[id]);
    next = next ? next : find_in("libc++.so.1", names[id]);
    operators_found[id] = next;
    return next;
}
