/* C++'s new and delete. Wrapping malloc alone would miss another allocator's, and would take the
 * standard operator for the caller. No exception may leave while the thread is marked as inside, so
 * a first try is made that cannot throw; if that fails, the real operator has the last word. */
#include "runtime/heap/allocator.h"
#include "runtime/heap/operators.h"
#include "runtime/heap/record.h"

ALWAYS_INLINE void *try_standard(size_t size, size_t alignment) {
    size_t wanted = size ? size : 1;
    if (!alignment)
        return allocator_next()->malloc(wanted);
    void *block = NULL;
    alignment = alignment < sizeof block ? sizeof block : alignment;
    return allocator_next()->posix_memalign(&block, alignment, wanted) ? NULL : block;
}

ALWAYS_INLINE void *try_allocator(enum operator_id id, size_t size, size_t alignment) {
    static const char tag;
    void *next = operators_found[id];
    return alignment ? ((void *(*)(size_t, size_t, const void *))next)(size, alignment, &tag)
                     : ((void *(*)(size_t, const void *))next)(size, &tag);
}

ALWAYS_INLINE void *try_new(enum operator_id twin, size_t size, size_t alignment,
                            const void *caller) {
    enum operator_owner owner = operators_owner();
    if (owner == OWNER_PROGRAM || !record_enter(caller))
        return NULL;
    return record_leave(owner == OWNER_STANDARD ? try_standard(size, alignment)
                                                : try_allocator(twin, size, alignment),
                        size, caller);
}

#define WRAP_NEW(symbol, twin, alignment, arguments, ...)                                          \
    WRAPPER(void *, symbol, __VA_ARGS__) {                                                         \
        void *block = try_new(OPERATOR_##twin, size, alignment, PROBE_CALLER);                     \
        if (LIKELY(block))                                                                         \
            return block;                                                                          \
        __typeof__(&wrap_##symbol) next = operators_next(OPERATOR_##symbol, PROBE_CALLER);         \
        return next arguments;                                                                     \
    }
NEW_OPERATORS(WRAP_NEW)

ALWAYS_INLINE void delete_block(enum operator_id id, void *block, size_t second, size_t third,
                                const void *caller) {
    enum operator_owner owner = operators_owner();
    void (*next)(void *, size_t, size_t) = operators_next(id, caller);
    if (owner == OWNER_PROGRAM) {
        next(block, second, third);
        return;
    }
    record_free(block);
    RECORD_INSIDE(owner == OWNER_STANDARD ? allocator_next()->free(block)
                                          : next(block, second, third));
}

#define WRAP_DELETE(symbol)                                                                        \
    WRAPPER(void, symbol, void *block, size_t second, size_t third) {                              \
        delete_block(OPERATOR_##symbol, block, second, third, PROBE_CALLER);                       \
    }
DELETE_OPERATORS(WRAP_DELETE)
