/* A thread has one alternate stack, so the program's sigaltstack is wrapped. A small stack has no
 * room for a tick on top of the program's own handler: ours stays in its place, and the program is
 * told of its own. A large one is really installed, since coroutine libraries depend on that. */
#include "runtime/signal_stack.h"

#include "runtime/link.h"
#include "runtime/tick.h"

#include <errno.h>
#include <sys/mman.h>

#define ROOMY_STACK_SIZE ((size_t)32 << 10)
/* Slabs are few mappings, of which a process may have only so many. The first are small, for
 * programs with few threads and a limit on their address space. */
enum {
    SLAB_LIMIT = 2048,
    SMALL_SLABS = 8,
    SMALL_SLAB_STACKS = 2
};

static struct slab {
    _Atomic uint64_t taken;
    uint8_t *_Atomic stacks;
} slabs[SLAB_LIMIT];

static THREAD_LOCAL stack_t ours, programs;

static size_t stacks_in(const struct slab *slab) {
    return slab < slabs + SMALL_SLABS ? SMALL_SLAB_STACKS : POOL_WORD_UNITS;
}

static uint8_t *stacks_of(struct slab *slab) {
    uint8_t *stacks = slab->stacks;
    if (stacks)
        return stacks;
    size_t size = stacks_in(slab) * SIGNAL_STACK_SIZE;
    long address = system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
    if (address < 0)
        return NULL;
    if (!atomic_compare_exchange_strong(&slab->stacks, &stacks, system_pointer((uintptr_t)address)))
        system_call(SYS_munmap, address, size);
    return slab->stacks;
}

void *signal_stack_take(void) {
    for (struct slab *slab = slabs; slab < slabs + SLAB_LIMIT; slab++) {
        uint8_t *stacks = stacks_of(slab);
        if (!stacks)
            break;
        /* The bits past a small slab's stacks fill up like the others, and are never cleared. */
        int index = pool_take_bits(&slab->taken, 1);
        if (index >= 0 && (size_t)index < stacks_in(slab))
            return stacks + (size_t)index * SIGNAL_STACK_SIZE;
    }
    return NULL;
}

/* The stack's bit, if it lies in this slab; else 0. */
static uint64_t bit_in(const struct slab *slab, const void *stack) {
    size_t index = ((uintptr_t)stack - (uintptr_t)slab->stacks) / SIGNAL_STACK_SIZE;
    return index < stacks_in(slab) ? UINT64_C(1) << index : 0;
}

void signal_stack_give_back(void *stack) {
    for (struct slab *slab = slabs; slab < slabs + SLAB_LIMIT && slab->stacks; slab++)
        if (bit_in(slab, stack))
            slab->taken &= ~bit_in(slab, stack);
}

void signal_stack_reset_after_fork(void) {
    for (struct slab *slab = slabs; slab < slabs + SLAB_LIMIT && slab->stacks; slab++)
        slab->taken = bit_in(slab, ours.ss_sp);
}

static long set_and_get(const stack_t *wanted, stack_t *before) {
    return system_call(SYS_sigaltstack, wanted, before);
}

/* Installs ours unless what the kernel now has is roomy. */
static void substitute_if_needed(void) {
    set_and_get(NULL, &programs);
    if (programs.ss_size < ROOMY_STACK_SIZE)
        set_and_get(&ours, NULL);
}

void signal_stack_install(void *stack) {
    ours = (stack_t){.ss_sp = stack, .ss_size = SIGNAL_STACK_SIZE};
    substitute_if_needed();
}

void signal_stack_remove(void) {
    stack_t installed = {0};
    set_and_get(NULL, &installed);
    if (ours.ss_sp && (installed.ss_sp != ours.ss_sp || set_and_get(&programs, NULL) == 0))
        signal_stack_give_back(ours.ss_sp);
    ours.ss_sp = NULL;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int sigaltstack(const stack_t *restrict wanted, stack_t *restrict before) {
    uint64_t tick = UINT64_C(1) << (TICK_SIGNAL - 1), mask = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &tick, &mask, sizeof mask);
    long result = set_and_get(wanted, before);
    if (result == 0 && ours.ss_sp) {
        if (before && before->ss_sp == ours.ss_sp) {
            int on_it = programs.ss_size ? before->ss_flags & SS_ONSTACK : 0;
            *before = programs;
            before->ss_flags |= on_it;
        }
        if (wanted)
            substitute_if_needed();
    }
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}
