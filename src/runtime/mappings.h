/* Without perf, the runtime reports the program's libraries.
 *
 * dlopen is not wrapped, since it would then search the wrapper's paths and not its caller's. The
 * collector looks in /proc when it meets an unknown address. What is about to be unloaded may be
 * gone by then, so it is reported here, dated back to the last time that anything was unloaded. */
#pragma once

#include <stdbool.h>

void mappings_report_initial(void);
void mappings_reset_after_fork(bool had_threads);
