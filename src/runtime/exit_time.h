/* A thread's last tens of microseconds are spent in the kernel, after its timer is gone. With many
 * short threads that adds up. The kernel's ticks still fall there, and show as the system time of
 * the process that none of its threads has seen. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* With `is_new`, the process's clocks began with it, as after a fork. */
void exit_time_start(bool is_new);
/* Safe in a signal handler. */
void exit_time_count_seen(uint64_t system_ns);
/* Reports, now and then, what the threads that ended before this one have left. */
void exit_time_thread_ends(void);
