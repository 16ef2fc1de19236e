/* perf's time stamps ignore a time namespace, and a process's own clock does not. */
#pragma once

#include <stdint.h>

/* How far this process's CLOCK_MONOTONIC is ahead of perf's. It does not allocate. */
int64_t time_namespace_offset_ns(void);
