#include "analysis/snapshot_stacks.h"

#include "store/own_code.h"

#include <fnmatch.h>
#include <string.h>

const struct snapshot_use_name snapshot_use_names[USE_COUNT] = {
    [USE_WORK] = {"work", "computing"},
    [USE_ALLOCATOR] = {"allocator", "allocating"},
    [USE_KERNEL] = {"kernel", "in the kernel"},
    [USE_IO] = {"io", "in I/O"},
    [USE_LOCK] = {"locks", "at locks"},
    [USE_OPENMP] = {"openmp", "waiting in OpenMP"},
    [USE_MPI] = {"mpi", "in MPI, with its start"},
    [USE_OTHER_WAIT] = {"other_waits", "waiting otherwise"},
};

/* Names are matched without the prefixes that glibc gives to its inner copies. */
static const struct {
    enum snapshot_use use;
    bool is_streaming;
    const char *pattern;
} patterns[] = {
    {USE_LOCK, false, "pthread_@(mutex|rwlock|spin)_*lock*"},
    {USE_LOCK, false, "@(mtx_*lock|lll_lock_wait*|std::sys::*mutex::*lock_contended)"},
    {USE_LOCK, false, "@(GOMP_critical_*|GOMP_atomic_*|omp_?(un)set_*lock*)"},
    {USE_LOCK, false, "kmpc_@(critical*|end_critical|?(un)set_*lock)"},
    {USE_ALLOCATOR, false, "@(malloc|free|cfree|calloc|realloc|memalign|posix_memalign)"},
    {USE_ALLOCATOR, false, "@(int_malloc|int_free|aligned_alloc|operator new*|operator delete*)"},
    {USE_IO, true, "?(p)@(read|write)?(v)?(64)?(_nocancel)"},
    {USE_IO, false, "@(fsync|fdatasync|sync|syncfs|sync_file_range|msync|sendfile?(64))"},
    {USE_IO, false, "@(open?(at)?(64)?(_nocancel)|close?(_nocancel)|lseek?(64)|copy_file_range)"},
    {USE_IO, false, "@(?(l|f)stat?(at)?(64)|statx|unlink|rename|mkdir|getdents64|ftruncate?(64))"},
};

enum place {
    IN_PROGRAM,
    IN_SYSTEM, /* on behalf of its caller */
    IN_KERNEL,
    IN_OPENMP,
    IN_MPI,
};

struct function_traits {
    uint8_t place, use;
    bool is_known, is_own, is_streaming;
};

static const char *plain_name(const char *name) {
    static const char *const prefixes[] = {"GI_", "libc_"};
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            name += strlen(prefixes[i]);
        name += strspn(name, "_");
    }
    return name;
}

static enum place place_of(const struct result *result, const struct result_function *function) {
    const struct result_module *module = &result->modules.items[function->module];
    if (function->marker == MARKER_KERNEL || module->kind == MODULE_KERNEL)
        return IN_KERNEL;
    if (own_code_is_openmp(module->name))
        return IN_OPENMP;
    if (own_code_is_mpi(module->name))
        return IN_MPI;
    /* A region's body may end in a jump to memset or its kin. */
    bool is_system =
        fnmatch("@(libc[.-]*|libpthread*|ld-linux*)", module->name, FNM_EXTMATCH) == 0 &&
        !strstr(function->name, "mem");
    return is_system || function->marker || module->kind == MODULE_VDSO ||
                   own_code_is_sonde(module->name)
               ? IN_SYSTEM
               : IN_PROGRAM;
}

static struct function_traits judge_function(const struct result *result, uint32_t id) {
    const struct result_function *function = &result->functions.items[id];
    struct function_traits traits = {(uint8_t)place_of(result, function), USE_WORK, true,
                                     own_function(result, id)};
    const char *name = plain_name(function->name);
    for (size_t i = 0; traits.place != IN_KERNEL && i < COUNT_OF(patterns); i++) {
        /* A program may well have a `read` or an `open` of its own. */
        if ((patterns[i].use == USE_IO && traits.is_own) ||
            fnmatch(patterns[i].pattern, name, FNM_EXTMATCH) != 0)
            continue;
        traits.use = (uint8_t)patterns[i].use;
        traits.is_streaming = patterns[i].is_streaming;
    }
    return traits;
}

static void enter(struct snapshot_stack *stack, struct function_traits traits) {
    if (traits.place == IN_OPENMP && !stack->within_openmp) {
        stack->within_openmp = true;
        stack->is_worker = !stack->has_own_code && !stack->is_incomplete;
    }
    stack->has_own_code |= traits.is_own;
    if (traits.place == IN_MPI)
        stack->use = USE_MPI;
    if (stack->use != USE_WORK && stack->use != USE_OPENMP)
        return;
    if (traits.place == IN_OPENMP) {
        stack->use = traits.use == USE_LOCK ? USE_LOCK : USE_OPENMP;
    } else if (stack->use == USE_WORK || traits.place == IN_PROGRAM) {
        stack->use = traits.place == IN_KERNEL ? USE_KERNEL : traits.use;
        stack->is_streaming = traits.is_streaming;
    }
}

struct snapshot_stack *snapshot_stacks_judge(const struct result *result) {
    struct snapshot_stack *stacks = memory_allocate(result->stacks.count, sizeof *stacks);
    AUTO_FREE struct function_traits *traits =
        memory_allocate(result->functions.count, sizeof *traits);
    for (size_t id = 1; id < result->stacks.count; id++) {
        const struct result_stack *row = &result->stacks.items[id];
        uint32_t function =
            result->sites.items[result_stack_owner_site(result, (uint32_t)id)].function;
        if (!traits[function].is_known)
            traits[function] = judge_function(result, function);
        uint32_t marker = result->functions.items[function].marker;
        stacks[id] = stacks[row->parent];
        stacks[id].is_incomplete |= !row->parent && marker;
        enter(&stacks[id], traits[function]);
    }
    return stacks;
}

enum snapshot_use snapshot_stack_sleep(const struct snapshot_stack *stack, bool on_file) {
    if (stack->use == USE_MPI)
        return USE_MPI;
    if (on_file)
        return USE_IO;
    return stack->use == USE_WORK || stack->is_streaming ? USE_OTHER_WAIT
                                                         : (enum snapshot_use)stack->use;
}
