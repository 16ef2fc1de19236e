/* Which of the watched loops are worth threading, for what gain, and with which directive. */
#pragma once

#include "analysis/dependences.h"
#include "analysis/gain_model.h"
#include "analysis/loop_pragma.h"
#include "analysis/survey.h"
#include "loops/loop_counts.h"

/* Of several that apply, the first counts. */
enum suitability_verdict {
    SUITABILITY_NOT_WATCHED,
    SUITABILITY_ALREADY_PARALLEL,
    SUITABILITY_DEPENDENT,
    SUITABILITY_UNKNOWN, /* it has a pragma if only its gain is in doubt */
    /* These have gains: */
    SUITABILITY_TOO_SHORT,
    SUITABILITY_LITTLE_TIME,
    /* These have a pragma too: */
    SUITABILITY_UNVERIFIED, /* it does something that the bursts did not show */
    SUITABILITY_NESTED,     /* it lies within a better loop, or around one */
    SUITABILITY_RECOMMENDED,
};

struct loop_suitability {
    enum suitability_verdict verdict;
    const char *why; /* a clause */
    struct gain_loop work;
    double gains[GAIN_TEAM_COUNT]; /* of the whole program; 0 where none is predicted */
    struct loop_pragma pragma;     /* its texts may be empty */
};

struct suitability {
    struct arena arena;
    struct loop_counts counts;
    struct dependences dependences;
    struct gain_machine machine;
    size_t team;       /* the largest that the program's CPUs can hold, by which loops are judged */
    double program_ns; /* the recorded elapsed time, once for each rank */
    struct loop_suitability *loops; /* by source loop */
    u32_vector ranking; /* the watched loops that have time: the best verdict and gain first */
};

/* The survey is that of the profile. Release it even if this fails. */
MUST_USE struct error *suitability_init(struct suitability *suitability,
                                        const struct survey *survey, const struct profile *profile);
void suitability_deinit(struct suitability *suitability);

/* Such as "Recommended"; empty for a loop that was not watched. */
const char *suitability_verdict_name(enum suitability_verdict verdict);

/* To two decimals, as the bits of a double; CELL_BLANK where none is predicted. */
uint64_t suitability_gain_bits(const struct loop_suitability *loop, size_t team);
