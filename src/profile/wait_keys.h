/* What the keys `sync-object`, `file`, `holder` and `region` say of a sample. */
#pragma once

#include "profile/key.h"

uint64_t wait_key_object_id(const struct profile *profile, const struct subject *subject);
union cell wait_key_object(const struct profile *profile, const struct subject *subject);
union cell wait_key_kind(const struct profile *profile, const struct subject *subject);

uint64_t wait_key_holder_id(const struct profile *profile, const struct subject *subject);
union cell wait_key_holder(const struct profile *profile, const struct subject *subject);
bool wait_key_holder_matches(const struct profile *profile, const struct subject *subject,
                             const char *typed);

uint64_t wait_key_region_id(const struct profile *profile, const struct subject *subject);
union cell wait_key_region(const struct profile *profile, const struct subject *subject);
/* The function that holds the region, or its FILE:LINE. */
bool wait_key_region_matches(const struct profile *profile, const struct subject *subject,
                             const char *typed);
