/* The compiler calls these on its own. The runtime has private ones, because a sanitizer's would
 * object to a copy of the stack, and are not safe in a signal handler. */
#include "arch/system.h"

void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memset(void *to, int byte, size_t size);

void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    system_copy(to, from, size);
    return to;
}

void *memset(void *to, int byte, size_t size) {
    system_fill(to, byte, size);
    return to;
}
