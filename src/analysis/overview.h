/* The run in brief: what the summary shows, and what its findings are drawn from. */
#pragma once

#include "analysis/allocations.h"
#include "analysis/data_objects.h"
#include "analysis/io_totals.h"
#include "analysis/mpi_overview.h"
#include "analysis/roofline.h"
#include "analysis/suitability.h"
#include "analysis/survey_isa.h"
#include "analysis/threading.h"

struct overview_function {
    const struct result_function *function;
    uint64_t self_ns;
};

struct overview_module {
    const struct result_module *module;
    uint64_t self_ns;
};

struct overview {
    const struct result *result;
    /* Of the whole run: */
    uint64_t elapsed_ns, paused_ns, cpu_ns, system_ns, interval_ns;
    uint64_t tick_interval_ns; /* 0 without the timer */
    bool has_perf;
    /* An import has no total of the kernel's, and only that of a perf.data has threads, times and
     * single samples. */
    bool is_imported, has_timeline;
    bool knows_completeness;            /* of its stacks */
    const struct result_module *kernel; /* NULL unless perf sampled the kernel's own code */
    uint64_t samples, lost_samples;
    size_t threads, processes;
    double attributed_fraction; /* of the kernel's total; 1 if that is 0 */
    double complete_fraction;   /* of the attributed time; 1 if that is 0 */
    bool ended_cleanly;
    bool has_calls;
    uint64_t calls;
    /* Of the selection: */
    uint64_t selected_ns;
    uint64_t counting_ns;                       /* in the hooks that count calls */
    VECTOR(struct overview_function) functions; /* those that ran, hottest first */
    VECTOR(struct overview_module) stripped; /* that ran and have no symbol table, hottest first */
    struct threading threading;
    struct mpi_overview mpi;
    struct allocations allocations; /* by function */
    struct data_objects data;       /* empty unless the result has some */
    struct io_totals io;            /* by file and function */
    struct survey *survey; /* NULL unless that was the analysis: decoding code takes time */
    struct survey_isa_gap isa_gap;
    struct roofline *roofline;       /* NULL without counts and roofs */
    struct suitability *suitability; /* NULL unless loops were counted */
    char *result_option;             /* "-r DIRECTORY", quoted for a shell */
};

/* Release the overview even if this fails. */
MUST_USE struct error *overview_init(struct overview *overview, struct profile *profile);
void overview_deinit(struct overview *overview);

/* The hottest that is real code, or NULL. */
const struct overview_function *overview_hottest(const struct overview *overview);

static inline uint64_t overview_recorded_ns(const struct overview *overview) {
    return overview->elapsed_ns - MIN(overview->paused_ns, overview->elapsed_ns);
}

static inline double overview_share(const struct overview *overview, uint64_t time_ns) {
    return overview->selected_ns ? (double)time_ns / (double)overview->selected_ns : 0;
}

/* A result holds neither the source nor the instructions of generated code. */
static inline bool overview_is_generated(const struct overview *overview,
                                         const struct overview_function *entry) {
    return overview->result->modules.items[entry->function->module].kind == MODULE_ANONYMOUS;
}
