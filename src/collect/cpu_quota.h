/* The CPU time that control groups allow, as containers and batch systems set it. */
#pragma once

#include <stdint.h>

/* In cores, rounded up; UINT32_MAX without a quota. `groups` is the text of /proc/PID/cgroup, and
 * `root` the folder where they are mounted. */
uint32_t cpu_quota_cores(const char *groups, const char *root);
