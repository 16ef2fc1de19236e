/* What instrumented code calls. These take the place of the C library's profiler, whose timer and
 * gmon.out would otherwise tell of a run without calls. */
#include "runtime/annotate.h"
#include "runtime/calls/table.h"

#include <sys/gmon.h>

CALL_HOOKS_DEFINE;

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void __cyg_profile_func_exit(void *function, void *caller);
void moncontrol(int records);

void __cyg_profile_func_exit(void *function, void *caller) {
    (void)function, (void)caller;
}

void __monstartup(unsigned long begin_address, unsigned long end_address) {
    (void)begin_address, (void)end_address;
}

void monstartup(unsigned long begin_address, unsigned long end_address) {
    (void)begin_address, (void)end_address;
}

void _mcleanup(void) {
}

void moncontrol(int records) {
    sonde_runtime_annotate(records ? STREAM_RESUME : STREAM_PAUSE, NULL, false, 0, 0);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
