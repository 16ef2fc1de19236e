/* System calls and signal contexts without the C library. They leave errno alone, cannot be
 * interposed or cancelled, and are safe in a signal handler. */
#pragma once

#ifdef __aarch64__
#include "arch/aarch64/system.h"
#else
#include "arch/x86_64/system.h"
#endif

#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    system_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* Addresses cross the kernel's and the ring's interfaces as numbers. */
static inline void *system_pointer(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* What rt_sigaction takes. */
struct system_signal_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};
#define SYSTEM_SA_RESTORER 0x04000000
