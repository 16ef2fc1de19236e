/* The selected waits, summed by any combination of keys. Here a key of frames looks at the
 * program's own frame, and not at the library that did the waiting for it. */
#pragma once

#include "profile/key.h"

/* In the order in which they deserve attention. */
enum wait_tier {
    WAIT_TIER_CONTENTION,
    WAIT_TIER_OTHER,
    WAIT_TIER_IDLE,
    WAIT_TIER_COUNT,
};

struct wait_group {
    struct subject subject; /* a member, from which the keys read their fields */
    enum wait_tier tier;    /* the first of its members' */
    uint64_t count;
    uint64_t wait_ns, spin_ns;
    uint64_t tier_ns[WAIT_TIER_COUNT]; /* they add up to `wait_ns` */
    uint32_t site, holder_site;        /* those that had the most time, or 0 */
};

struct waits {
    /* By tier if the object is a key; then by falling wait time, of which idle time counts last. */
    VECTOR(struct wait_group) groups;
    struct wait_group sum; /* its count and times are set */
};

/* The object, the function and the holder. */
struct key_list waits_usual_keys(void);

/* A sample does not tell who held the lock, so holders share the spin time as they do the wait
 * time. Release the waits even if this fails. */
MUST_USE struct error *waits_init(struct waits *waits, const struct profile *profile,
                                  const struct key_list *keys);
void waits_deinit(struct waits *waits);

enum wait_tier waits_tier(const struct result_object *object);
/* Such as "contention". */
const char *waits_role_name(const struct result_object *object);
/* The empty string for site 0. */
const char *waits_function(const struct result *result, uint32_t site);
/* "FILE:LINE", or the empty string. */
const char *waits_location(struct arena *arena, const struct result *result, uint32_t site);
