/* The MPI library that the program has loaded, which Sonde knows without its header.
 *
 * Every argument of MPI is an integer or a pointer, and travels here as a word. Of an int, and so
 * of MPICH's handles, only the low half of the word means anything. */
#pragma once

#include "arch/system.h"
#include "wire/mpi.h"

typedef uint64_t word;

/* Large enough for the status of every ABI. */
struct status {
    word words[3];
};

struct abi_facts {
    size_t handle_size, status_size;
    word handle_mask;
    word world, self, null_communicator, no_operation;
    word in_place, ignored_status;
    int any_source, null_rank, root, cartesian, graph;
    bool count_is_split; /* the layout of a status */
};

/* Functions that ask no other rank, and are not wrapped. */
/* clang-format off */
#define LIBRARY_QUERIES(Q) \
    Q(Query_thread) Q(Type_size_x) Q(Comm_rank) Q(Comm_test_inter) Q(Comm_group) \
    Q(Comm_remote_group) Q(Group_size) Q(Group_translate_ranks) Q(Group_free) Q(Topo_test) \
    Q(Cartdim_get) Q(Cart_shift) Q(Graph_neighbors_count) Q(Dist_graph_neighbors_count)
/* clang-format on */

#define LIBRARY_QUERY_FIELD(name) int (*(name))(word, ...);
struct library {
    struct abi_facts abi;
    uintptr_t begin_address, size; /* of its code */
    LIBRARY_QUERIES(LIBRARY_QUERY_FIELD)
};
extern struct library library;

/* The function that the code at `caller` would have reached without Sonde, or NULL. */
void *library_find(const char *name, const void *caller);
/* Fills in `library`. False if its ABI is unknown. */
bool library_identify(const void *caller);

static inline word library_handle(word argument) {
    return argument & library.abi.handle_mask;
}

static inline word library_handle_at(word array, size_t index) {
    return library.abi.handle_size == sizeof(word)
               ? ((const word *)system_pointer(array))[index]
               : ((const uint32_t *)system_pointer(array))[index];
}

static inline int library_int_at(word array, size_t index) {
    return ((const int *)system_pointer(array))[index];
}

/* The type is not looked at unless there are elements. */
static inline uint64_t library_bytes(int64_t count, word type) {
    int64_t size = 0;
    if (count <= 0 || library.Type_size_x(type, &size) != 0 || size < 0)
        return 0;
    return (uint64_t)count * (uint64_t)size;
}

struct arrival {
    int source, tag;
    uint64_t bytes;
    bool is_cancelled;
};

static inline struct arrival library_read_status(word statuses, size_t index) {
    const uint32_t *fields = system_pointer(statuses + index * library.abi.status_size);
    if (library.abi.count_is_split)
        return (struct arrival){(int)fields[2], (int)fields[3],
                                (uint64_t)(fields[1] >> 1) << 32 | fields[0], fields[1] & 1};
    return (struct arrival){(int)fields[0], (int)fields[1], (uint64_t)fields[5] << 32 | fields[4],
                            fields[3] != 0};
}
