/* The selected CPU time by the data that it touched. */
#pragma once

#include "profile/profile.h"

struct data_object {
    uint32_t id; /* in the result's objects; 0 for the unknown */
    uint64_t time_ns;
};

struct data_objects {
    VECTOR(struct data_object) objects; /* hottest first; their times add up to `total_ns` */
    uint64_t total_ns, unknown_ns;
    uint64_t no_access_ns; /* of computing, and of the kernel's own work */
};

bool data_objects_exist(const struct result *result);

/* Release them even if this fails. */
MUST_USE struct error *data_objects_init(struct data_objects *data, struct profile *profile);
void data_objects_deinit(struct data_objects *data);

/* False for the rows that stand for unknown data, or for none. */
bool data_objects_is_memory(const struct result *result, uint32_t id);
/* The function that allocated it; empty if there is none. */
const char *data_objects_allocator(const struct result *result, uint32_t id);
