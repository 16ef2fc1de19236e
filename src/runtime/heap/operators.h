/* The operators new and delete that the wrappers stand in front of, and whose they are. */
#pragma once

#include "runtime/waits/next.h"

/* F(symbol, its twin that does not throw, alignment, arguments, parameters) */
#define NEW_OPERATORS_OF(F, stem)                                                                  \
    F(stem, stem##RKSt9nothrow_t, 0, (size), size_t size)                                          \
    F(stem##RKSt9nothrow_t, stem##RKSt9nothrow_t, 0, (size, tag), size_t size, const void *tag)    \
    F(stem##St11align_val_t, stem##St11align_val_tRKSt9nothrow_t, alignment, (size, alignment),    \
      size_t size, size_t alignment)                                                               \
    F(stem##St11align_val_tRKSt9nothrow_t, stem##St11align_val_tRKSt9nothrow_t, alignment,         \
      (size, alignment, tag), size_t size, size_t alignment, const void *tag)
#define NEW_OPERATORS(F) NEW_OPERATORS_OF(F, _Znwm) NEW_OPERATORS_OF(F, _Znam)

/* F(symbol). After the block, each takes up to two words: a size, an alignment or a tag. */
#define DELETE_OPERATORS_OF(F, stem)                                                               \
    F(stem)                                                                                        \
    F(stem##m)                                                                                     \
    F(stem##RKSt9nothrow_t)                                                                        \
    F(stem##St11align_val_t) F(stem##mSt11align_val_t) F(stem##St11align_val_tRKSt9nothrow_t)
#define DELETE_OPERATORS(F) DELETE_OPERATORS_OF(F, _ZdlPv) DELETE_OPERATORS_OF(F, _ZdaPv)

#define OPERATOR_ID(symbol, ...) OPERATOR_##symbol,
enum operator_id {
    NEW_OPERATORS(OPERATOR_ID) DELETE_OPERATORS(OPERATOR_ID) OPERATOR_COUNT
};

enum operator_owner {
    OWNER_UNKNOWN,
    OWNER_STANDARD,  /* the C++ library's, which call malloc and free */
    OWNER_ALLOCATOR, /* another library's, which need not */
    OWNER_PROGRAM,   /* some are its own, or there were none at the start: calls are passed on */
};

INTERNAL extern _Atomic(enum operator_owner) operators_found_owner;
INTERNAL extern void *_Atomic operators_found[OPERATOR_COUNT];

INTERNAL __attribute__((cold)) enum operator_owner operators_find(void);
INTERNAL __attribute__((cold)) void *operators_find_late(enum operator_id id, const void *caller);

ALWAYS_INLINE enum operator_owner operators_owner(void) {
    enum operator_owner owner = operators_found_owner;
    return LIKELY(owner) ? owner : operators_find();
}

ALWAYS_INLINE void *operators_next(enum operator_id id, const void *caller) {
    void *next = operators_found[id];
    return LIKELY(next) ? next : operators_find_late(id, caller);
}
