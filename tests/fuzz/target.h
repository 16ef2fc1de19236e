/* The fuzz targets. Each hands one input to a parser, and on to what uses its output. A refusal is
 * no finding; a crash, a leak or a hang is. */
#pragma once

#include "base/vector.h"
#include "store/result.h"

#include <stdio.h>

typedef void fuzz_function(struct span input);
fuzz_function fuzz_journal, fuzz_unwind, fuzz_gmon, fuzz_perf_data, fuzz_folded, fuzz_records,
    fuzz_ring, fuzz_query;

struct fuzz_target {
    const char *name; /* of its dictionary, and of its folder of inputs */
    fuzz_function *run;
};
extern const struct fuzz_target fuzz_targets[];
extern const size_t fuzz_target_count;

/* Runs it in silence, and removes the scratch folder afterwards. */
void fuzz_run(const struct fuzz_target *target, struct span input);

/* For targets. */

/* A mark divides an input into parts. Unlike a length, it survives most mutations. */
#define FUZZ_MARK "\n--8<--\n"
#define FUZZ_RANK_MARK "\n--rank--\n"
/* Takes the next part off `rest`. False if none is left. */
bool fuzz_take_part(struct span *rest, const char *mark, struct span *part);

/* A folder that is empty at the start of each run. */
const char *fuzz_scratch(void);
void fuzz_remove_scratch(void);
/* Writes a file there. The caller frees its path. */
char *fuzz_write(const char *name, struct span content);

/* Aborts on an error: for the steps that no input can make fail. */
void fuzz_require(struct error *error);
/* Releases the error. True if there was none. */
bool fuzz_succeeds(struct error *error);

/* A stream that discards its text. */
FILE *fuzz_sink(void);

/* Finalizes the journals in the scratch folder. NULL if they are refused. */
struct result *fuzz_finalize(void);
/* Likewise for an input of the journal's target. */
struct result *fuzz_finalize_input(struct span input);
/* Writes one of the reports that apply, which the input picks, and releases the result. Accepts
 * NULL. */
void fuzz_report(struct result *result, struct span input);
