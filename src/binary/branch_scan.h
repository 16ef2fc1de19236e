/* Finds where x86 code may call or jump to, from its bytes alone. That is many times faster than
 * decoding it, and misses nothing, but it also reports bytes that merely look like a branch. */
#pragma once

#include "base/macros.h"

enum branch_kind {
    BRANCH_TO_ENTRY, /* a call, or a short jump: believable only if a function starts there */
    BRANCH_FAR,      /* a long jump, which may lead into the cold part of a function */
    BRANCH_BY_SLOT,  /* the target is the address of a pointer to the callee */
};

/* Set the first three, and zero the rest. */
struct branch_scan {
    uint16_t machine;
    struct span code;
    uint64_t address;
    size_t offset;
    enum branch_kind kind;
    uint64_t target;
};

/* Sets `kind` and `target` to the next candidate, or returns false. */
bool branch_scan_next(struct branch_scan *scan);
