/* The selected input and output, summed by any combination of keys. Here a key of frames looks at
 * the program's own frame, and not at the library that made the call for it. */
#pragma once

#include "profile/key.h"

struct io_sums {
    uint64_t read_bytes, written_bytes, calls;
    uint64_t time_ns; /* elapsed in the calls, summed over threads */
};

struct io_group {
    struct subject subject; /* a member, from which the keys read their fields */
    struct io_sums sums;
    uint64_t storage_ns; /* the part of the time that was spent on storage */
};

struct io_totals {
    VECTOR(struct io_group) groups; /* by falling time */
    struct io_sums all;             /* of the groups */
    /* The part of that on files and disks. The rest is on pipes, sockets, terminals and the like,
     * where time is mostly a wait for someone else. */
    struct io_sums storage;
    struct io_sums unseen; /* bytes that the kernel counted and no wrapper saw; in no group */
};

/* Whether the run's I/O was recorded, even if there was none. */
bool io_totals_exist(const struct result *result);
bool io_totals_is_storage(const struct result_object *file);

/* Of a group that has the file among its keys. */
const struct result_object *io_totals_file(const struct result *result,
                                           const struct io_group *group);

/* The file and the function. */
struct key_list io_totals_usual_keys(void);

/* `keys` may be empty. Release the totals even if this fails. */
MUST_USE struct error *io_totals_init(struct io_totals *totals, const struct profile *profile,
                                      const struct key_list *keys);
void io_totals_deinit(struct io_totals *totals);
