/* The tick sampler: a timer on each thread's CPU time, which fires on each tick of the kernel that
 * finds the thread running. Its signal arrives on the way back to user mode, so it interrupts no
 * system call, and it shows the stack on whose behalf the kernel worked. */
#pragma once

#include "runtime/stack_copy.h"

/* glibc keeps this signal for itself, to spread setuid across threads, and lets no program block,
 * handle or wait for it. So the program has all its signals, and needs no wrappers for them. */
#define TICK_SIGNAL 33

/* Call it again after anything that may have made glibc install its own handler. */
void tick_install_handler(void);

/* These act on the calling thread. Its stack lies between `low` and `high`. With `is_new`, the CPU
 * time that it has used so far is charged too. */
void tick_set_stack(uintptr_t low, uintptr_t high);
const struct stack_copier *tick_stack(void);
bool tick_start(bool is_new);
void tick_stop(void);
/* In the child of a fork, which inherits no timer. */
void tick_forget(void);
