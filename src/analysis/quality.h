/* How far the numbers can be trusted, in sentences. The result's notes tell the rest: damage, and
 * how to get missing names. */
#pragma once

#include "analysis/overview.h"

/* With fewer, shares are too rough to draw conclusions from. */
#define QUALITY_ENOUGH_SAMPLES 100

struct quality_check {
    bool passed;
    const char *text;
};

struct quality {
    struct arena arena;
    bool too_short;
    VECTOR(struct quality_check) checks;
};

void quality_init(struct quality *quality, const struct overview *overview);
void quality_deinit(struct quality *quality);
