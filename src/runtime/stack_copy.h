/* Copies an interrupted thread's stack into a tick record. Safe in a signal handler. */
#pragma once

#include "runtime/link.h"

struct stack_copier {
    uintptr_t low, high; /* a stack pointer between these is on the thread's own stack */
    uint64_t spent;      /* bytes copied and not yet paid for by CPU time */
};

static inline bool stack_copy_fits(const struct stack_copier *copier, const ucontext_t *context,
                                   size_t size) {
    uintptr_t stack_pointer = context_stack_pointer(context);
    return stack_pointer >= copier->low && copier->high - stack_pointer < size &&
           stack_pointer - (uintptr_t)context->uc_stack.ss_sp >= context->uc_stack.ss_size;
}

/* `cpu_ns` is the thread's CPU time since the last call. NULL if the pool is full. */
struct wire_tick *stack_copy_take(struct stack_copier *copier, const ucontext_t *context,
                                  uint64_t cpu_ns);

/* How much of the calling thread's stack is worth copying from this address up. */
size_t stack_copy_size_above(const struct stack_copier *copier, uintptr_t stack_pointer);
/* Copies a piece of that, and returns how much of it there was. */
size_t stack_copy_piece(const struct stack_copier *copier, void *to, uintptr_t from, size_t size);
