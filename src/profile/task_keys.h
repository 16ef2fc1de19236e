/* What the keys `task`, `task-path` and `frame` say of a sample. */
#pragma once

#include "profile/key.h"

#define TASK_PATH_SEPARATOR "/"

uint64_t task_key_name_id(const struct profile *profile, const struct subject *subject);
union cell task_key_name(const struct profile *profile, const struct subject *subject);
bool task_key_name_matches(const struct profile *profile, const struct subject *subject,
                           const char *typed);

uint64_t task_key_path_id(const struct profile *profile, const struct subject *subject);
union cell task_key_path(const struct profile *profile, const struct subject *subject);
/* The path or the name of the task, or of any task around it. */
bool task_key_path_matches(const struct profile *profile, const struct subject *subject,
                           const char *typed);

uint64_t task_key_frame_id(const struct profile *profile, const struct subject *subject);
union cell task_key_frame(const struct profile *profile, const struct subject *subject);
/* FIRST-LAST, or FIRST:STOP as in --start-frame and --stop-frame. Either end may be left out. */
bool task_key_frame_matches(const struct profile *profile, const struct subject *subject,
                            const char *typed);
