/* A collector that is one rank of a job: where it writes, what it says, and who finalizes. */
#pragma once

#include "cli/invocation.h"
#include "collect/own_state.h"
#include "store/job_files.h"

struct rank {
    struct launcher_place place;
    struct job_member member;
    char *directory;
    uint64_t joined_ns;
    struct own_state original;
};

/* Finds or makes the job's directory. From then on, a notice that another rank has printed is
 * dropped. Even after an error the rank must be released, and may give up. */
MUST_USE struct error *rank_init(struct rank *rank, struct launcher_place place,
                                 const char *template, const char *suffix);
void rank_deinit(struct rank *rank);

/* For a rank whose collector could not start: it takes over the error, and the process becomes the
 * program. It returns an error only if there is none that can run. */
MUST_USE struct error *rank_give_up(struct rank *rank, struct error *cause, char *const *command);

/* After its journal is closed. True if this rank seems to be the last, and so should finalize. */
bool rank_end(const struct rank *rank);
/* True for one rank, of those that found so many parts and all of them ended. */
bool rank_claim_conclusion(const struct rank *rank, size_t part_count);
