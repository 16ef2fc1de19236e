/* The keys of a job: rank and host. */
#pragma once

#include "profile/key.h"

/* The rank's number plus one, or 0 for a process that is none. */
uint64_t job_key_rank_id(const struct profile *profile, const struct subject *subject);
union cell job_key_rank(const struct profile *profile, const struct subject *subject);
bool job_key_rank_matches(const struct profile *profile, const struct subject *subject,
                          const char *typed);

uint64_t job_key_host_id(const struct profile *profile, const struct subject *subject);
union cell job_key_host(const struct profile *profile, const struct subject *subject);
