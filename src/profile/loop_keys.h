/* What the keys `loop` and `basic-block` say of a frame. They need the profile's loop table. */
#pragma once

#include "profile/key.h"

/* The source loop, or 0. */
uint32_t loop_key_loop(const struct profile *profile, const struct subject *subject);
/* Moves the subject to the loop around its own. False if there is none. */
bool loop_key_step_out(const struct profile *profile, struct subject *subject);
/* Whether any of these keys has no loop or block to name for the subject. */
bool loop_key_is_remainder(const struct profile *profile, const struct key_list *keys,
                           const struct subject *subject);

uint64_t loop_key_id(const struct profile *profile, const struct subject *subject);
union cell loop_key_name(const struct profile *profile, const struct subject *subject);
union cell loop_key_number(const struct profile *profile, const struct subject *subject);
union cell loop_key_module(const struct profile *profile, const struct subject *subject);
/* The FILE:LINE in its name, or that at which it is written. */
bool loop_key_matches(const struct profile *profile, const struct subject *subject,
                      const char *typed);

uint64_t loop_key_block_id(const struct profile *profile, const struct subject *subject);
union cell loop_key_block(const struct profile *profile, const struct subject *subject);
union cell loop_key_block_owner(const struct profile *profile, const struct subject *subject);
union cell loop_key_block_module(const struct profile *profile, const struct subject *subject);
