/* Whether the hot loops leave the CPU's vector instructions unused. */
#pragma once

#include "analysis/survey.h"

struct survey_isa_gap {
    bool exists;
    enum vector_isa offered; /* by the CPU that ran the program */
    enum vector_isa used;    /* for most of the time of the loops that stay below it */
    uint64_t time_ns;        /* the self time of those loops */
    const char *module;      /* that holds the hottest of them */
    const char *flags;       /* to try */
};

/* From flags as in /proc/cpuinfo. ISA_NONE for anything below AVX. */
enum vector_isa survey_isa_of_cpu(const char *features);
struct survey_isa_gap survey_isa_find_gap(const struct survey *survey);
