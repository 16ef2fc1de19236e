/* Who is in each communicator, as world ranks, and an id that its members agree on without a word
 * between them. These functions take the registry's lock themselves, unless they say otherwise. */
#pragma once

#include "runtime/mpi/registry.h"

struct group {
    uint32_t size;
    uint32_t first, stride; /* if there is no list */
    uint32_t *ranks;
};

struct communicator {
    uint64_t id;
    uint32_t number; /* for events; 0 if it reaches beyond the world */
    uint32_t users;  /* its handle, and windows, requests and calls */
    uint32_t children;
    uint32_t rank;
    bool is_inter;
    struct group local, peers; /* the same, but for an intercommunicator */
    uint32_t neighbor_count;
    uint64_t absent_neighbors; /* a bit for each that lies beyond the edge of a grid */
};

/* After MPI_Init, and before MPI_Finalize. */
void communicators_start(void);
void communicators_stop(void);

/* A use of what the handle stands for, or NULL if that is not known. */
static inline struct communicator *communicator_use(enum handle_class class, word argument) {
    registry_lock();
    struct communicator *found = system_pointer(registry_get(class, library_handle(argument)));
    if (found)
        found->users++;
    registry_unlock();
    return found;
}

/* With the lock held. */
void communicator_destroy(struct communicator *communicator);
static inline void communicator_drop_locked(struct communicator *communicator) {
    if (communicator && !--communicator->users)
        communicator_destroy(communicator);
}

/* For a valid handle whose making was not seen. Returns a use of it, or NULL. */
struct communicator *communicator_discover(word handle);

static inline uint32_t group_world_rank(const struct group *group, int rank) {
    if ((uint32_t)rank >= group->size)
        return MPI_NO_RANK;
    return group->ranks ? group->ranks[rank] : group->first + (uint32_t)rank * group->stride;
}

static inline uint32_t communicator_peer(const struct communicator *communicator, int rank) {
    return communicator ? group_world_rank(&communicator->peers, rank) : MPI_NO_RANK;
}

/* All members of `parent` have made `handle` together; some may have got the null handle. */
void communicator_derive(struct communicator *parent, word handle);
/* Likewise, for a copy that may not be ready for questions yet. */
void communicator_duplicate(struct communicator *parent, word handle);
/* Only its own members have made it. */
void communicator_assemble(word handle);
/* Makes the handle stand for `communicator`, or with NULL for nothing. */
void communicator_bind(enum handle_class class, word handle, struct communicator *communicator);
