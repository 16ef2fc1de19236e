/* Follows gcc's analysis of one loop through its messages, which both of its formats share. gcc
 * tries one vector size after another, and by default tells only why the last and smallest failed.
 */
#pragma once

#include "records/record.h"

#define GCC_MODE_LIMIT 16

/* A zeroed analysis is at its start. */
struct gcc_analysis {
    struct buffer messages;
    double factor, scalar_cost, vector_cost; /* of the current attempt */
    struct {
        uint64_t name_hash;
        double gain;
    } modes[GCC_MODE_LIMIT]; /* that succeeded */
    size_t mode_count, chosen_mode;
    bool has_chosen;
};

void gcc_analysis_deinit(struct gcc_analysis *analysis);
/* Also starts the next analysis. */
void gcc_analysis_forget(struct gcc_analysis *analysis);
/* Takes one line of a message. */
void gcc_analysis_take(struct gcc_analysis *analysis, const char *line, bool is_failure);

enum gcc_outcome {
    GCC_NO_OUTCOME,
    GCC_VECTORIZED,
    GCC_NOT_VECTORIZED,
};
enum gcc_outcome gcc_outcome_of(const char *message);

/* Completes the loop, whose strings are copied, adds it to the record, and starts anew. */
void gcc_analysis_finish(struct gcc_analysis *analysis, struct record *record,
                         struct recorded_loop loop, const char *outcome);
