/* What the parts of the OTF2 export share. Events are written first, and what they refer to is
 * numbered as it comes up. */
#pragma once

#include "base/interner.h"
#include "export/otf2_library.h"
#include "profile/profile.h"
#include "store/trace.h"

/* A rank's first location has the rank as its id. */
struct otf2_location {
    uint64_t id, event_count;
    uint32_t thread; /* 0 for a rank without a trace */
};

struct otf2_region {
    const char *name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

struct otf2_group {
    u64_vector members; /* world ranks */
};

/* Groups are counted from 1. */
struct otf2_communicator {
    const char *name;
    uint32_t group, other_group; /* the latter only in an intercommunicator */
};

/* What one object of the result stands for. Each is counted from 1, and 0 until it is needed. */
struct otf2_meaning {
    uint32_t region;
    uint32_t communicator, local_group, peer_group;
    OTF2_CollectiveOp operation;
};
#define OTF2_NO_OPERATION UINT8_MAX

struct otf2_archive {
    const struct profile *profile;
    OTF2_Archive *handle;
    uint32_t rank_count;
    uint64_t last_ns;
    uint64_t omitted; /* messages and collectives whose communicator is not known */
    char *failure;    /* the first thing that went wrong */

    VECTOR(struct otf2_location) locations;
    VECTOR(struct otf2_region) regions;
    VECTOR(struct otf2_group) groups;
    VECTOR(struct otf2_communicator) communicators;
    struct otf2_meaning *meanings; /* by object */
    struct interner region_names, group_names;
    struct map communicator_ids;
    struct map places; /* by group and world rank: the rank within the group, plus 1 */
};

/* Whether writing failed, or a signal asks Sonde to end. */
bool otf2_archive_must_stop(struct otf2_archive *archive);

/* `threads` are those of the rank that have a trace, and may be none. */
MUST_USE struct error *otf2_events_write(struct otf2_archive *archive, uint32_t rank,
                                         const uint32_t *threads, size_t thread_count);

OTF2_RegionRef otf2_definitions_program(struct otf2_archive *archive, const char *name);
const struct otf2_meaning *otf2_definitions_function(struct otf2_archive *archive,
                                                     const struct trace_event *event);
/* NULL if its members are not known. */
const struct otf2_meaning *otf2_definitions_communicator(struct otf2_archive *archive,
                                                         uint32_t object);
void otf2_definitions_write(struct otf2_archive *archive);
void otf2_definitions_deinit(struct otf2_archive *archive);
