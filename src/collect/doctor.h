/* What this machine allows this user, found by trying it as a collection would. A new check is a
 * function and a row in doctor.c. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct doctor_finding {
    const char *topic;
    const char *state;
    const char *cost;   /* NULL if all is well */
    const char *remedy; /* NULL if there is none to add */
};

struct doctor {
    struct arena arena;
    VECTOR(struct doctor_finding) findings;
    bool can_sample;
};

/* Raises this process's limit on descriptors, and briefly starts a child. */
void doctor_init(struct doctor *doctor);
void doctor_deinit(struct doctor *doctor);
