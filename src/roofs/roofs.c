#include "roofs/roofs.h"

#include "base/file.h"
#include "base/notice.h"
#include "roofs/roof_cache.h"

#include <string.h>

static struct error *measure(const struct machine *machine, roof_vector *roofs) {
    TRY(trials_measure(machine, 1, roofs));
    if (machine->cpus.count > 1)
        TRY(trials_measure(machine, (uint32_t)machine->cpus.count, roofs));
    return NULL;
}

static void find_roofs(struct result *result, const struct machine *machine, bool measures_again,
                       roof_vector *roofs) {
    AUTO_FREE char *path = roof_cache_path(machine);
    if (path && !measures_again && roof_cache_read(path, machine, roofs))
        return;
    CLEANUP(file_close) int lock = path ? roof_cache_lock(path) : -1;
    if (lock >= 0 && !measures_again && roof_cache_read(path, machine, roofs))
        return;
    struct error *error = measure(machine, roofs);
    if (error)
        result_add_note(result, "Not all of this machine's roofs could be measured: %s.",
                        error->message);
    else if (!path || !roof_cache_write(path, roofs))
        notice("cannot keep this machine's roofs, so each run measures them for a few seconds; "
               "set XDG_CACHE_HOME to a folder that you may write to");
    error_destroy(error);
}

void roofs_record(struct result *result, bool measures_again) {
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    CLEANUP(vector_deinit) roof_vector roofs = {0};
    find_roofs(result, &machine, measures_again, &roofs);
    vector_resize(&result->roofs, 1);
    VECTOR_FOR_EACH (roof, &roofs)
        vector_push(&result->roofs, *roof);
    const char *surveyed = result_fact(result, FACT_CPU_MODEL);
    if (*surveyed && *machine.model && strcmp(surveyed, machine.model) != 0)
        result_add_note(result,
                        "The times are from a CPU '%s', but the roofs from a '%s'. Collect both "
                        "on one kind of machine.",
                        surveyed, machine.model);
}
