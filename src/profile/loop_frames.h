/* Loops as frames of a call tree. Their ids follow those of the result's functions. */
#pragma once

#include "profile/profile.h"

/* Puts loops into the profile's later call trees, if its selection asks for that. */
MUST_USE struct error *loop_frames_enable(struct profile *profile);

/* Of functions and loops together. */
size_t loop_frames_count(const struct profile *profile);
/* The source loop that a frame stands for, or 0 for a function. */
uint32_t loop_frames_loop(const struct profile *profile, uint32_t frame);
const struct result_function *loop_frames_describe(const struct profile *profile, uint32_t frame);

/* `frames` has the functions of the location, innermost first. This puts its loops among them. */
void loop_frames_insert(const struct profile *profile, uint32_t location, u32_vector *frames);
