#include "runtime/stack_copy.h"

#include <errno.h>
#include <sys/uio.h>

enum {
    PAGE = 4096,
    LARGEST_COPY = POOL_WORD_UNITS * CHANNEL_STACK_UNIT - PAGE,
    /* Of a stack that is too large to copy whole. */
    PARTIAL_COPY = CHANNEL_STACK_UNIT - PAGE,
    /* Of a stack whose end is not known, such as a fiber's. */
    BLIND_COPY = 2 * CHANNEL_STACK_UNIT - PAGE,
    /* Copying may take about 3% of a thread's time, after a first burst. */
    BYTES_PER_US = 640,
    BURST = 16 << 20,
    LARGEST_SIGNAL_FRAME = 16 << 10,
};

struct range {
    uintptr_t begin;
    size_t size;
    size_t certain_size; /* that is surely mapped */
};

static atomic_bool kernel_copy_denied;

static struct range range_above(const struct stack_copier *copier, uintptr_t stack_pointer) {
    if (stack_pointer < copier->low || stack_pointer >= copier->high)
        return (struct range){stack_pointer, BLIND_COPY, -stack_pointer % PAGE};
    size_t size = copier->high - stack_pointer;
    return (struct range){stack_pointer, size, size};
}

/* A handler runs on the alternate stack. The kernel's frame at the top of it, which repeats the
 * stack's own description, tells where the thread was before. */
static uintptr_t find_interrupted_stack(const stack_t *alternate, uintptr_t stack_pointer) {
    uintptr_t top = ((uintptr_t)alternate->ss_sp + alternate->ss_size) & ~(uintptr_t)15;
    for (size_t depth = 512; depth < LARGEST_SIGNAL_FRAME && depth <= top - stack_pointer;
         depth += 16) {
        const ucontext_t *frame = system_pointer(top - depth);
        if (frame->uc_stack.ss_sp == alternate->ss_sp &&
            frame->uc_stack.ss_size == alternate->ss_size && !frame->uc_link)
            return context_stack_pointer(frame);
    }
    return 0;
}

/* The kernel stops at a guard page, where a plain copy would crash the program. */
static size_t copy_range(uint32_t tid, uint8_t *to, struct range range) {
    if (!range.size)
        return 0;
    if (!kernel_copy_denied) {
        struct iovec local = {to, range.size}, remote = {system_pointer(range.begin), range.size};
        long copied = system_call(SYS_process_vm_readv, tid, &local, 1, &remote, 1);
        if (copied != -EPERM && copied != -ENOSYS && copied != -EACCES)
            return copied < 0 ? 0 : (size_t)copied;
        kernel_copy_denied = true;
    }
    size_t size = range.size < range.certain_size ? range.size : range.certain_size;
    system_copy(to, system_pointer(range.begin), size);
    return size;
}

size_t stack_copy_size_above(const struct stack_copier *copier, uintptr_t stack_pointer) {
    return range_above(copier, stack_pointer).size;
}

size_t stack_copy_piece(const struct stack_copier *copier, void *to, uintptr_t from, size_t size) {
    struct range range = range_above(copier, from);
    range.size = size < range.size ? size : range.size;
    return copy_range((uint32_t)system_call(SYS_gettid), to, range);
}

static struct wire_tick *take_for(const struct range ranges[2]) {
    size_t size = sizeof(struct wire_tick) + ranges[0].size + ranges[1].size;
    return link_take(&link_to_collector.stacks, WIRE_TICK, size);
}

struct wire_tick *stack_copy_take(struct stack_copier *copier, const ucontext_t *context,
                                  uint64_t cpu_ns) {
    uintptr_t stack_pointer = context_stack_pointer(context);
    const stack_t *alternate = &context->uc_stack;
    struct range ranges[2] = {range_above(copier, stack_pointer)};
    size_t depth = stack_pointer - (uintptr_t)alternate->ss_sp;
    if (depth < alternate->ss_size) {
        size_t size = alternate->ss_size - depth;
        uintptr_t interrupted = find_interrupted_stack(alternate, stack_pointer);
        ranges[0] = (struct range){stack_pointer, size, size};
        if (interrupted)
            ranges[1] = range_above(copier, interrupted);
    }

    uint64_t paid = cpu_ns / 1000 * BYTES_PER_US, size = ranges[0].size + ranges[1].size;
    copier->spent -= paid < copier->spent ? paid : copier->spent;
    struct wire_tick *tick =
        size <= LARGEST_COPY && copier->spent + size <= BURST ? take_for(ranges) : NULL;
    if (!tick) {
        ranges[0].size = ranges[0].size < PARTIAL_COPY ? ranges[0].size : PARTIAL_COPY;
        ranges[1].size = 0;
        tick = take_for(ranges);
    }
    for (size_t i = 0, used = 0; tick && i < 2; i++) {
        size_t copied = copy_range(tick->header.tid, tick->bytes + used, ranges[i]);
        tick->copies[i].address = ranges[i].begin;
        tick->copies[i].size = copied;
        used += copied;
        copier->spent += copied;
    }
    return tick;
}
