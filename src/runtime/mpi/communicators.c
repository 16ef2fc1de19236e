#include "runtime/mpi/communicators.h"

#include "runtime/mpi/record.h"

enum {
    DISTRIBUTED_GRAPH = 3,
    RANKS_AT_ONCE = 256,
};

static word world_group;
static _Atomic uint32_t last_number;

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 29;
}

static void *allocate(size_t size) {
    registry_lock();
    void *memory = registry_allocate(size);
    registry_unlock();
    return memory;
}

static size_t list_size(const struct group *group) {
    return group->size * sizeof *group->ranks;
}

void communicator_destroy(struct communicator *communicator) {
    registry_free(communicator->local.ranks, list_size(&communicator->local));
    if (communicator->is_inter)
        registry_free(communicator->peers.ranks, list_size(&communicator->peers));
    registry_free(communicator, sizeof *communicator);
}

static void drop_list_if_regular(struct group *group) {
    group->first = group->ranks[0];
    group->stride = group->size > 1 ? group->ranks[1] - group->first : 0;
    for (uint32_t i = 0; i < group->size; i++)
        if (group->ranks[i] != group->first + i * group->stride)
            return;
    registry_lock();
    registry_free(group->ranks, list_size(group));
    registry_unlock();
    group->ranks = NULL;
}

/* It is empty if there is no memory. */
static struct group read_group(int (*get_group)(word, ...), word communicator) {
    word handle = 0;
    int size = 0;
    if (get_group(communicator, &handle) != 0)
        return (struct group){0};
    library.Group_size(handle, &size);
    struct group group = {(uint32_t)size, .stride = 1};
    bool is_world = communicator == library.abi.world;
    if (!is_world && !(group.ranks = allocate(list_size(&group))))
        group.size = 0;
    for (int done = 0; group.ranks && done < size; done += RANKS_AT_ONCE) {
        int ranks[RANKS_AT_ONCE], translated[RANKS_AT_ONCE];
        int count = size - done < RANKS_AT_ONCE ? size - done : RANKS_AT_ONCE;
        for (int i = 0; i < count; i++) {
            ranks[i] = done + i;
            translated[i] = -1;
        }
        library.Group_translate_ranks(handle, count, ranks, world_group, translated);
        for (int i = 0; i < count; i++)
            group.ranks[done + i] = translated[i] < 0 ? MPI_NO_RANK : (uint32_t)translated[i];
    }
    library.Group_free((word)&handle);
    if (group.ranks && size)
        drop_list_if_regular(&group);
    return group;
}

static struct group copy_group(struct group group) {
    const uint32_t *ranks = group.ranks;
    if (ranks && !(group.ranks = allocate(list_size(&group))))
        return (struct group){0};
    if (ranks)
        system_copy(group.ranks, ranks, list_size(&group));
    return group;
}

static void read_topology(struct communicator *communicator, word handle) {
    int topology = 0, count = 0;
    library.Topo_test(handle, &topology);
    if (topology == library.abi.cartesian) {
        library.Cartdim_get(handle, &count);
        for (int dimension = 0; dimension < count && dimension < 32; dimension++) {
            int below = 0, above = 0;
            library.Cart_shift(handle, dimension, 1, &below, &above);
            communicator->absent_neighbors |= (uint64_t)((below < 0) | (above < 0) << 1)
                                              << 2 * dimension;
        }
        count *= 2;
    } else if (topology == library.abi.graph) {
        library.Graph_neighbors_count(handle, communicator->rank, &count);
    } else if (topology == DISTRIBUTED_GRAPH) {
        library.Dist_graph_neighbors_count(handle, &(int){0}, &count, &(int){0});
    }
    communicator->neighbor_count = (uint32_t)count;
}

static struct communicator *describe(word handle) {
    struct communicator *made =
        handle == library.abi.null_communicator ? NULL : allocate(sizeof *made);
    if (!made)
        return NULL;
    int rank = 0, is_inter = 0;
    library.Comm_rank(handle, &rank);
    library.Comm_test_inter(handle, &is_inter);
    *made = (struct communicator){.rank = (uint32_t)rank, .is_inter = is_inter};
    made->local = read_group(library.Comm_group, handle);
    made->peers = is_inter ? read_group(library.Comm_remote_group, handle) : made->local;
    if (!is_inter)
        read_topology(made, handle);
    return made;
}

static uint64_t hash_group(const struct group *group) {
    uint64_t hash = mix(mix(group->size, group->first), group->stride);
    for (uint32_t i = 0; group->ranks && i < group->size; i++)
        hash = mix(hash, group->ranks[i]);
    return hash;
}

/* The same on both sides of an intercommunicator. */
static uint64_t hash_members(const struct communicator *communicator) {
    return hash_group(&communicator->local) + hash_group(&communicator->peers);
}

static bool is_within_world(const struct group *group) {
    for (uint32_t i = 0; i < group->size; i++)
        if (group_world_rank(group, (int)i) == MPI_NO_RANK)
            return false;
    return group->size;
}

static void announce_group(const struct group *group, bool is_remote) {
    struct mpi_members_record record = {MPI_RECORD_MEMBERS, .starts_remote_group = is_remote};
    for (int i = 0, size = (int)group->size; i < size;) {
        uint32_t first = group_world_rank(group, i++), last = first;
        uint32_t step = group_world_rank(group, i) < first ? UINT32_MAX : 1;
        for (; i < size && group_world_rank(group, i) == last + step; i++)
            last += step;
        record.runs[record.count].first = first;
        record.runs[record.count++].last = last;
        if (record.count == MPI_RUN_LIMIT || i == size) {
            record_send(&record, sizeof record);
            record.count = record.starts_remote_group = 0;
        }
    }
}

static void publish(struct communicator *made, word handle, uint64_t origin) {
    made->id = mix(origin, hash_members(made));
    made->number =
        is_within_world(&made->local) && is_within_world(&made->peers) ? ++last_number : 0;
    if (made->number && record_traces) {
        announce_group(&made->local, false);
        if (made->is_inter)
            announce_group(&made->peers, true);
        struct mpi_communicator_record record = {MPI_RECORD_COMMUNICATOR, made->number, made->id};
        record_send(&record, sizeof record);
    }
    communicator_bind(HANDLE_COMMUNICATOR, handle, made);
}

void communicator_bind(enum handle_class class, word handle, struct communicator *communicator) {
    registry_lock();
    struct communicator *old = system_pointer(registry_get(class, handle));
    if (communicator)
        communicator->users++;
    if (!registry_set(class, handle, (word)communicator))
        communicator_drop_locked(communicator);
    communicator_drop_locked(old);
    registry_unlock();
}

/* Members make their collective calls on a communicator in the same order. */
static uint64_t next_origin(struct communicator *parent) {
    return parent ? mix(parent->id, ++parent->children) : 0;
}

void communicator_derive(struct communicator *parent, word handle) {
    uint64_t origin = next_origin(parent);
    struct communicator *made = describe(handle);
    if (made)
        publish(made, handle, origin);
}

void communicator_duplicate(struct communicator *parent, word handle) {
    uint64_t origin = next_origin(parent);
    struct communicator *made = parent ? allocate(sizeof *made) : NULL;
    if (!made)
        return;
    *made = *parent;
    made->users = made->children = 0;
    made->local = copy_group(parent->local);
    made->peers = made->is_inter ? copy_group(parent->peers) : made->local;
    publish(made, handle, origin);
}

void communicator_assemble(word handle) {
    struct communicator *made = describe(handle);
    if (!made)
        return;
    uint64_t members = hash_members(made);
    registry_lock();
    uint64_t count = registry_get(HANDLE_MEMBERS, members) + 1;
    registry_set(HANDLE_MEMBERS, members, count);
    registry_unlock();
    publish(made, handle, count);
}

struct communicator *communicator_discover(word handle) {
    communicator_derive(NULL, library_handle(handle));
    return communicator_use(HANDLE_COMMUNICATOR, handle);
}

void communicators_start(void) {
    int rank = 0, size = 0;
    library.Comm_group(library.abi.world, &world_group);
    library.Group_size(world_group, &size);
    library.Comm_rank(library.abi.world, &rank);
    struct mpi_world_record record = {MPI_RECORD_WORLD, (uint32_t)rank, (uint32_t)size};
    record_send(&record, sizeof record);
    communicator_assemble(library.abi.world);
    communicator_assemble(library.abi.self);
}

void communicators_stop(void) {
    library.Group_free((word)&world_group);
}
