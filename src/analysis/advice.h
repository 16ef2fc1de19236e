/* What the measurements suggest doing next. A new rule is a function and a row in advice.c. */
#pragma once

#include "analysis/overview.h"

struct advice_item {
    const char *finding;
    const char *evidence; /* the measured numbers behind it */
    const char *next;     /* a command, or a sentence */
};

struct advice {
    struct arena arena;
    VECTOR(struct advice_item) items;
};

void advice_init(struct advice *advice, const struct overview *overview);
void advice_deinit(struct advice *advice);
