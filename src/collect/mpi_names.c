#include "collect/mpi_threads.h"

#include <string.h>

#define DESCRIBE(name, kind, ...) {"MPI_" #name, MPI_KIND_##kind},
static const struct { const char *name, *kind; } functions[] = {MPI_FUNCTIONS(DESCRIBE)};

void mpi_names_deinit(struct mpi_names *names) {
    map_deinit(&names->communicators);
    map_deinit(&names->program_stacks);
}

const char *mpi_function_name(uint32_t number) {
    return functions[number].name;
}

uint32_t mpi_function_object(struct mpi_names *names, uint32_t number) {
    if (!names->functions[number])
        names->functions[number] = recorder_add_object(
            mpi_recorder(names), (struct journal_object){.role = ROLE_MPI,
                                                         .kind = functions[number].kind,
                                                         .label = functions[number].name});
    return names->functions[number];
}

static bool is_in_binding(const struct mpi_names *names, frame_code frame) {
    static const char *const bindings[] = {"libmpi_mpifh", "libmpi_usempi", "libmpi_cxx",
                                           "libmpichfort", "libmpifort",    "libmpichcxx",
                                           "libmpicxx"};
    const char *name =
        module_table_name(&names->annotations->tracker->modules, frame_module(frame));
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (strncmp(name, bindings[i], strlen(bindings[i])) == 0)
            return true;
    return false;
}

uint32_t mpi_program_stack(struct mpi_names *names, uint32_t stack) {
    uint32_t known = map_get(&names->program_stacks, stack);
    if (known || !stack)
        return known;
    struct frame_list list = stack_table_get(&names->annotations->stacks, stack);
    size_t first = 0;
    while (first + 1 < list.count && is_in_binding(names, list.frames[first]))
        first++;
    CLEANUP(vector_deinit) u64_vector frames = {0};
    stack_table_append(&names->annotations->stacks, stack, &frames);
    known = stack_table_add(&names->annotations->stacks,
                            (struct frame_list){frames.items + first, frames.count - first});
    map_set(&names->program_stacks, stack, known);
    return known;
}
