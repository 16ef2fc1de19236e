#include "runtime/mpi/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

struct library library;

static const struct abi_facts open_mpi = {.handle_size = 8,
                                          .status_size = 24,
                                          .handle_mask = UINT64_MAX,
                                          .in_place = 1,
                                          .ignored_status = 0,
                                          .any_source = -1,
                                          .null_rank = -2,
                                          .root = -4,
                                          .cartesian = 1,
                                          .graph = 2};

static const struct abi_facts mpich = {.handle_size = 4,
                                       .status_size = 20,
                                       .handle_mask = UINT32_MAX,
                                       .world = 0x44000000,
                                       .self = 0x44000001,
                                       .null_communicator = 0x04000000,
                                       .no_operation = 0x5800000e,
                                       .in_place = UINT64_MAX,
                                       .ignored_status = 1,
                                       .any_source = -2,
                                       .null_rank = -1,
                                       .root = -3,
                                       .cartesian = 2,
                                       .graph = 1,
                                       .count_is_split = true};

/* The linker defines these. */
__attribute__((visibility("hidden"))) extern const char __ehdr_start[], _etext[];

static bool is_ours(const void *address) {
    return (uintptr_t)address - (uintptr_t)__ehdr_start < (uintptr_t)(_etext - __ehdr_start);
}

/* An object that has the symbol stays open, as its address is kept. */
static void *find_through(const char *object, const char *name) {
    void *handle = dlopen(object, RTLD_LAZY | RTLD_NOLOAD);
    void *found = handle ? dlsym(handle, name) : NULL;
    if (found && !is_ours(found))
        return found;
    if (handle)
        dlclose(handle);
    return NULL;
}

struct object_choice {
    size_t skipped;
    char path[1024];
};

static int choose_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct object_choice *choice = context;
    size_t length = strlen(object->dlpi_name);
    if (!length || length >= sizeof choice->path || choice->skipped--)
        return 0;
    memcpy(choice->path, object->dlpi_name, length + 1);
    return 1;
}

/* What was opened with RTLD_LOCAL, as Python does, is not in the order that RTLD_NEXT searches. And
 * after a tail call, the caller is not the object that needs MPI. */
void *library_find(const char *name, const void *caller) {
    int saved_errno = errno;
    void *found = dlsym(RTLD_NEXT, name);
    Dl_info object;
    if (!found && dladdr(caller, &object))
        found = find_through(object.dli_fname, name);
    for (size_t i = 0; !found; i++) {
        struct object_choice choice = {i};
        if (!dl_iterate_phdr(choose_object, &choice))
            break;
        found = find_through(choice.path, name);
    }
    errno = saved_errno;
    return found;
}

/* The program may have its own copy of a variable, which the library then uses too. */
static word find_variable(const char *object, const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    return (word)(found ? found : find_through(object, name));
}

static bool choose_abi(const char *object) {
    /* Both families also come with the ABI of MPI 5, under the same version text. */
    if (strstr(object, "libmpi_abi"))
        return false;
    if (find_through(object, "ompi_mpi_comm_world")) {
        library.abi = open_mpi;
        library.abi.world = find_variable(object, "ompi_mpi_comm_world");
        library.abi.self = find_variable(object, "ompi_mpi_comm_self");
        library.abi.null_communicator = find_variable(object, "ompi_mpi_comm_null");
        library.abi.no_operation = find_variable(object, "ompi_mpi_op_no_op");
        return true;
    }
    static char version[8192 + 1];
    int (*get_version)(char *, int *) = find_through(object, "PMPI_Get_library_version");
    library.abi = mpich;
    return get_version && get_version(version, &(int){0}) == 0 &&
           (strstr(version, "MPICH") || strstr(version, "MVAPICH") ||
            strstr(version, "Intel(R) MPI"));
}

static int find_code(struct dl_phdr_info *object, size_t size, void *address) {
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t begin = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)address - begin < segment->p_memsz) {
            library.begin_address = begin;
            library.size = segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

static bool find_queries(const char *object) {
    bool has_all = true;
#define FIND_QUERY(name) has_all &= (library.name = find_through(object, "PMPI_" #name)) != NULL;
    LIBRARY_QUERIES(FIND_QUERY)
    return has_all;
}

bool library_identify(const void *caller) {
    int saved_errno = errno;
    void *landmark = library_find("PMPI_Comm_rank", caller);
    Dl_info object;
    bool is_known = landmark && dladdr(landmark, &object) && choose_abi(object.dli_fname) &&
                    find_queries(object.dli_fname) && dl_iterate_phdr(find_code, landmark);
    errno = saved_errno;
    return is_known;
}
