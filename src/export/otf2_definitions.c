#include "analysis/mpi_totals.h"
#include "base/clock.h"
#include "base/text.h"
#include "export/otf2_archive.h"
#include "store/members.h"

#include <string.h>

#define LONGEST_NAME 200

void otf2_definitions_deinit(struct otf2_archive *archive) {
    VECTOR_FOR_EACH (group, &archive->groups)
        vector_deinit(&group->members);
    vector_deinit(&archive->groups);
    vector_deinit(&archive->locations);
    vector_deinit(&archive->regions);
    vector_deinit(&archive->communicators);
    interner_deinit(&archive->region_names);
    interner_deinit(&archive->group_names);
    map_deinit(&archive->communicator_ids);
    map_deinit(&archive->places);
    free(archive->meanings);
    free(archive->failure);
}

static uint32_t find_region(struct otf2_archive *archive, struct otf2_region region) {
    uint32_t id = interner_add(&archive->region_names, region.name);
    if (id > archive->regions.count)
        vector_push(&archive->regions, region);
    return id;
}

OTF2_RegionRef otf2_definitions_program(struct otf2_archive *archive, const char *name) {
    struct otf2_region region = {name, OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_USER};
    return find_region(archive, region) - 1;
}

/* Whether `name` is a form of the function `stem`: non-blocking, persistent, or for large counts.
 */
static bool is_form_of(const char *name, const char *stem) {
    if (strncmp(name, "MPI_", strlen("MPI_")) != 0)
        return false;
    name += strlen("MPI_") + (strncmp(name, "MPI_I", strlen("MPI_I")) == 0);
    size_t length = strlen(stem);
    return strncasecmp(name, stem, length) == 0 && (!name[length] || name[length] == '_');
}

static OTF2_CollectiveOp operation_of(const char *name) {
#define OPERATION(stem)                                                                            \
    { #stem, OTF2_COLLECTIVE_OP_##stem }
    static const struct {
        const char *stem;
        OTF2_CollectiveOp operation;
    } operations[] = {
        OPERATION(BARRIER),
        OPERATION(BCAST),
        OPERATION(GATHER),
        OPERATION(GATHERV),
        OPERATION(SCATTER),
        OPERATION(SCATTERV),
        OPERATION(ALLGATHER),
        OPERATION(ALLGATHERV),
        OPERATION(ALLTOALL),
        OPERATION(ALLTOALLV),
        OPERATION(ALLTOALLW),
        OPERATION(ALLREDUCE),
        OPERATION(REDUCE_SCATTER_BLOCK),
        OPERATION(REDUCE_SCATTER),
        OPERATION(REDUCE),
        OPERATION(SCAN),
        OPERATION(EXSCAN),
        {"Comm_free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
        {"Comm", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
        {"Cart", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
    };
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (is_form_of(name, operations[i].stem))
            return operations[i].operation;
    return OTF2_NO_OPERATION;
}

static OTF2_RegionRole role_of(const struct result_object *function, enum trace_kind kind) {
    static const OTF2_RegionRole roles[MPI_KIND_COUNT] = {
        OTF2_REGION_ROLE_POINT2POINT, OTF2_REGION_ROLE_COLL_OTHER, OTF2_REGION_ROLE_RMA,
        OTF2_REGION_ROLE_FILE_IO, OTF2_REGION_ROLE_FUNCTION};
    static const OTF2_RegionRole collective_roles[] = {
        OTF2_REGION_ROLE_BARRIER, OTF2_REGION_ROLE_COLL_ALL2ALL, OTF2_REGION_ROLE_COLL_ONE2ALL,
        OTF2_REGION_ROLE_COLL_ALL2ONE, OTF2_REGION_ROLE_COLL_OTHER};
    if (mpi_kind_of(function) == MPI_IS_COLLECTIVE && kind >= TRACE_BARRIER)
        return collective_roles[kind - TRACE_BARRIER];
    return roles[mpi_kind_of(function)];
}

const struct otf2_meaning *otf2_definitions_function(struct otf2_archive *archive,
                                                     const struct trace_event *event) {
    const struct result_object *function =
        &archive->profile->result->objects.items[event->function];
    struct otf2_meaning *meaning = &archive->meanings[event->function];
    if (!meaning->region) {
        meaning->region = find_region(archive, (struct otf2_region){function->name,
                                                                    role_of(function, event->kind),
                                                                    OTF2_PARADIGM_MPI});
        meaning->operation = operation_of(function->name);
    }
    return meaning;
}

/* False if they are malformed, or name a rank twice. */
static bool read_members(struct otf2_archive *archive, uint32_t group, const char *text) {
    u64_vector *members = &archive->groups.items[group - 1].members;
    for (struct members_run run; members_next_run(&text, &run);) {
        if (members_highest(run) >= archive->rank_count)
            return false;
        for (uint32_t step = 0; step <= members_highest(run) - members_lowest(run); step++) {
            uint32_t rank = run.from < run.to ? run.from + step : run.from - step;
            vector_push(members, rank);
            uint32_t place = (uint32_t)members->count;
            if (map_intern(&archive->places, map_pair(group, rank), place) != place)
                return false;
        }
    }
    return !*text;
}

/* 0 if its members are not known. */
static uint32_t find_group(struct otf2_archive *archive, const char *text) {
    uint32_t group = interner_add(&archive->group_names, text);
    if (group > archive->groups.count) {
        vector_push(&archive->groups, (struct otf2_group){0});
        if (!read_members(archive, group, text))
            vector_last(&archive->groups)->members.count = 0;
    }
    return archive->groups.items[group - 1].members.count ? group : 0;
}

const struct otf2_meaning *otf2_definitions_communicator(struct otf2_archive *archive,
                                                         uint32_t object) {
    struct otf2_meaning *meaning = &archive->meanings[object];
    if (meaning->communicator)
        return meaning;
    const struct result_object *row = &archive->profile->result->objects.items[object];
    AUTO_FREE char *local = memory_copy_string(row->name);
    char *remote = strchr(local, '|');
    if (remote)
        *remote++ = '\0';
    meaning->local_group = find_group(archive, local);
    meaning->peer_group = remote ? find_group(archive, remote) : meaning->local_group;
    if (!meaning->local_group || !meaning->peer_group)
        return NULL;
    meaning->communicator = map_intern(&archive->communicator_ids, row->address,
                                       (uint32_t)archive->communicators.count + 1);
    if (meaning->communicator > archive->communicators.count)
        vector_push(&archive->communicators,
                    (struct otf2_communicator){row->name, meaning->local_group,
                                               remote ? meaning->peer_group : 0});
    return meaning;
}

struct definer {
    const struct otf2_archive *archive;
    OTF2_GlobalDefWriter *writer;
    struct interner strings, hosts;
};

static void definer_deinit(struct definer *definer) {
    interner_deinit(&definer->strings);
    interner_deinit(&definer->hosts);
}

static OTF2_StringRef string(struct definer *definer, const char *text) {
    AUTO_FREE char *brief = memory_format("%.*s", LONGEST_NAME, text);
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_append_printable(&printable, brief);
    size_t known = definer->strings.strings.count;
    OTF2_StringRef id = interner_add(&definer->strings, buffer_text(&printable)) - 1;
    if (id == known)
        otf2.GlobalDefWriter_WriteString(definer->writer, id, buffer_text(&printable));
    return id;
}

/* Node 0 is the machine. */
static OTF2_SystemTreeNodeRef host_node(struct definer *definer, const char *host) {
    size_t known = definer->hosts.strings.count;
    OTF2_SystemTreeNodeRef node = interner_add(&definer->hosts, host);
    if (node > known) {
        OTF2_StringRef name = string(definer, *host ? host : "unknown");
        otf2.GlobalDefWriter_WriteSystemTreeNode(definer->writer, node, name,
                                                 string(definer, "node"), 0);
        otf2.GlobalDefWriter_WriteSystemTreeNodeDomain(definer->writer, node,
                                                       OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    return node;
}

static void write_system(struct definer *definer) {
    const struct otf2_archive *archive = definer->archive;
    const struct result *result = archive->profile->result;
    OTF2_StringRef machine = string(definer, "machine");
    otf2.GlobalDefWriter_WriteSystemTreeNode(definer->writer, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    otf2.GlobalDefWriter_WriteSystemTreeNodeDomain(definer->writer, 0,
                                                   OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    AUTO_FREE uint32_t *parts = memory_allocate(archive->rank_count, sizeof *parts);
    for (size_t id = 1; id < result->ranks.count; id++)
        parts[result->ranks.items[id].number] = result->ranks.items[id].part;
    for (uint32_t rank = 0; rank < archive->rank_count; rank++) {
        AUTO_FREE char *name = memory_format("MPI Rank %u", rank);
        OTF2_SystemTreeNodeRef node = host_node(definer, result->parts.items[parts[rank]].host);
        otf2.GlobalDefWriter_WriteLocationGroup(definer->writer, rank, string(definer, name),
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, node,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
    }
    VECTOR_FOR_EACH (location, &archive->locations) {
        const struct result_thread *thread = &result->threads.items[location->thread];
        AUTO_FREE char *name = location->thread ? memory_format("%s %u", thread->name, thread->tid)
                                                : memory_copy_string("not traced");
        otf2.GlobalDefWriter_WriteLocation(definer->writer, location->id, string(definer, name),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, location->event_count,
                                           (uint32_t)location->id);
    }
}

/* Group 0 gives each world rank its location. */
static void write_communicators(struct definer *definer) {
    const struct otf2_archive *archive = definer->archive;
    AUTO_FREE uint64_t *world = memory_allocate(archive->rank_count, sizeof *world);
    for (uint32_t rank = 0; rank < archive->rank_count; rank++)
        world[rank] = rank;
    OTF2_StringRef unnamed = string(definer, "");
    otf2.GlobalDefWriter_WriteGroup(definer->writer, 0, unnamed, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, archive->rank_count,
                                    world);
    for (uint32_t id = 1; id <= archive->groups.count; id++) {
        const u64_vector *members = &archive->groups.items[id - 1].members;
        otf2.GlobalDefWriter_WriteGroup(definer->writer, id, unnamed, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                        (uint32_t)members->count, members->items);
    }
    for (uint32_t id = 0; id < archive->communicators.count; id++) {
        const struct otf2_communicator *communicator = &archive->communicators.items[id];
        AUTO_FREE char *text = memory_format("Ranks %s", communicator->name);
        OTF2_StringRef name = string(definer, text);
        if (communicator->other_group)
            otf2.GlobalDefWriter_WriteInterComm(definer->writer, id, name, communicator->group,
                                                communicator->other_group, OTF2_UNDEFINED_COMM,
                                                OTF2_COMM_FLAG_NONE);
        else
            otf2.GlobalDefWriter_WriteComm(definer->writer, id, name, communicator->group,
                                           OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
}

void otf2_definitions_write(struct otf2_archive *archive) {
    CLEANUP(definer_deinit)
    struct definer definer = {archive, otf2.Archive_GetGlobalDefWriter(archive->handle)};
    uint64_t origin_ns = result_number(archive->profile->result, FACT_ORIGIN_UNIX_NS);
    otf2.GlobalDefWriter_WriteClockProperties(definer.writer, NS_PER_S, 0, archive->last_ns + 1,
                                              origin_ns ? origin_ns : OTF2_UNDEFINED_TIMESTAMP);
    OTF2_StringRef empty = string(&definer, "");
    otf2.GlobalDefWriter_WriteParadigm(definer.writer, OTF2_PARADIGM_MPI, string(&definer, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    write_system(&definer);
    for (uint32_t id = 0; id < archive->regions.count; id++) {
        const struct otf2_region *region = &archive->regions.items[id];
        OTF2_StringRef name = string(&definer, region->name);
        otf2.GlobalDefWriter_WriteRegion(definer.writer, id, name, name, empty, region->role,
                                         region->paradigm, OTF2_REGION_FLAG_NONE, empty, 0, 0);
    }
    write_communicators(&definer);
}
