/* A stack for each thread's ticks, so that they take no room on the program's: it may be a fiber
 * with a few hundred bytes to spare. */
#pragma once

#include <stddef.h>

#define SIGNAL_STACK_SIZE ((size_t)256 << 10)

/* NULL if there is no memory. Until it is installed, the caller may keep what it likes in it. */
void *signal_stack_take(void);
void signal_stack_give_back(void *stack);

/* These act on the calling thread. Removing also gives the stack back. */
void signal_stack_install(void *stack);
void signal_stack_remove(void);
void signal_stack_reset_after_fork(void);
