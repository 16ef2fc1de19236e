/* A copy of registers and stack as the frames to store, by the mappings that its process has now.
 */
#pragma once

#include "track/tracker.h"
#include "unwind/unwinder.h"

/* Appends the frames, leaf first, and [incomplete] unless they reach the root. */
enum unwind_end user_frames_append(struct rule_cache *rules, struct process *process,
                                   struct snapshot *snapshot, u64_vector *frames);
