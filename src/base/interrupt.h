/* Removing what is half-made when a signal ends Sonde. There is one such thing at a time. */
#pragma once

#include <signal.h>

/* Holds back the signals that ask a process to end, and gives the mask to restore. Whatever the
 * remover reads may change only while they are held. */
void interrupt_hold(sigset_t *mask);
void interrupt_release(const sigset_t *mask);

/* From now on such a signal calls `remove`, which must be safe in a handler, and then ends Sonde as
 * it would have. One that was ignored stays so. */
void interrupt_guard(void (*remove)(void));
void interrupt_unguard(void);
