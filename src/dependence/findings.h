/* The dependences that one burst shows, between instructions. */
#pragma once

#include "dependence/trace.h"

struct finding {
    enum dependence_kind kind;
    enum dependence_carrier carrier;
    struct code_place source, sink;
    uint64_t least_distance, most_distance;
    const char *operation; /* as in struct result_dependence, or NULL */
    uint64_t address;      /* of a cell */
    bool is_withdrawn;     /* the flow of values has a better account of it */
};

typedef VECTOR(struct finding) finding_vector;

/* Fills in the strides of the trace's accesses, and which iterations each works for. */
void strides_find(struct trace *trace);
/* For an access of which strides_find was told. */
enum stride_kind strides_classify(const struct trace *trace, const struct traced_access *access);

/* Replaces the findings by those through memory. It needs the strides. Gives the number of passes
 * that it could judge within its bound on memory. */
uint32_t conflicts_find(const struct trace *trace, finding_vector *findings);

/* Adds those in registers, and tells the reductions and inductions among the cells that
 * conflicts_find found. */
void carried_find(const struct trace *trace, finding_vector *findings);
