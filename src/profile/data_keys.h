/* The key `data-object`. */
#pragma once

#include "profile/key.h"

uint64_t data_key_id(const struct profile *profile, const struct subject *subject);
union cell data_key_name(const struct profile *profile, const struct subject *subject);
union cell data_key_kind(const struct profile *profile, const struct subject *subject);
/* By the function or the FILE:LINE that allocated it, or a mapped file's own name. */
bool data_key_matches(const struct profile *profile, const struct subject *subject,
                      const char *typed);

/* Of object 0 too. */
const char *data_key_object_name(const struct result *result, uint32_t object);
