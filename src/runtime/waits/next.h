/* How a wrapper is defined, and how it finds the function that it stands in front of. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INTERNAL __attribute__((visibility("hidden")))
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* Begins the definition of the symbol `name`. In C it has another name, so that it does not inherit
 * the promises in the library's header: programs do pass NULL where that says that they may not. */
#define WRAPPER(type, name, ...)                                                                   \
    type wrap_##name(__VA_ARGS__) __asm__(#name);                                                  \
    type wrap_##name(__VA_ARGS__)

struct next_function {
    _Alignas(32) void *_Atomic address; /* so aligned, the compiler leaves no gaps in the section */
    const char *name;
    const char *version; /* NULL if all versions are alike */
    void *found;
};

INTERNAL __attribute__((cold)) void *next_find(struct next_function *function);

/* Whether another library, such as a sanitizer, stands between this one and the C library's locks.
 * It must see the very calls that the program makes. True until that is known. */
INTERNAL extern bool next_locks_are_foreign;

#define NEXT_OF_VERSION(wrapper, name, version)                                                    \
    ({                                                                                             \
        static struct next_function next_entry                                                     \
            __attribute__((section("next_functions"))) = {NULL, name, version};                    \
        void *next_address = atomic_load_explicit(&next_entry.address, memory_order_relaxed);      \
        (__typeof__(&(wrapper)))(LIKELY(next_address) ? next_address : next_find(&next_entry));    \
    })
#define NEXT(name) NEXT_OF_VERSION(wrap_##name, #name, NULL)
