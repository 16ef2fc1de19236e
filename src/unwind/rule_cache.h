/* The rule that unwinds each address, compiled when the address is first met. */
#pragma once

#include "base/map.h"
#include "unwind/address_space.h"
#include "unwind/frame_row.h"

enum rule_kind {
    RULE_SIMPLE,       /* nearly all code */
    RULE_GENERAL,      /* needs its whole row */
    RULE_ROOT,         /* the thread began here */
    RULE_UNKNOWN,      /* the frame is real, and its caller cannot be found */
    RULE_FIBER_EXIT,   /* no frame: a function's address stands where a fiber's entry returns to */
    RULE_FALSE_RETURN, /* no frame: nothing calls from here, so the step that led here was wrong */
};

/* The CFA is a register plus an offset, and the return address and callee-saved registers lie a few
 * words below it. A return address that is not among them is still in the link register. */
struct rule {
    uint8_t kind; /* enum rule_kind */
    bool walked;  /* derived from the code, for want of unwind data */
    uint8_t cfa_register;
    uint8_t saved_count;
    int32_t cfa_offset; /* for RULE_GENERAL, the index of the row */
    struct {
        uint8_t number, words_below;
    } saved[ABI_SAVED_LIMIT + 1];
};

/* A zeroed cache is empty. Few rules are distinct, so they are shared and stay in the CPU's cache.
 */
struct rule_cache {
    struct map sampled, returned_to; /* frame code to rule, counted from 1 */
    struct map walked;               /* likewise, by where the walk began */
    struct map by_content;
    VECTOR(struct rule) rules;
    VECTOR(struct frame_row) rows;
};

void rule_cache_deinit(struct rule_cache *cache);

/* `frame` is in `module`. For a caller, it is the return address less one. The rule is valid until
 * the next call. */
const struct rule *rule_cache_find(struct rule_cache *cache, const struct abi *abi,
                                   const struct mapped_module *module, frame_code frame,
                                   bool is_caller);
