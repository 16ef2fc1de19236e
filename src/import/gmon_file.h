/* The gmon.out that a program built with -pg leaves: a header, and then records, each a histogram
 * of sampled addresses or a count of calls. Addresses are those of the program's symbols, and as
 * wide as its pointers, which the file does not state. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"

#define GMON_HISTOGRAM_LIMIT 256

struct gmon_histogram {
    uint64_t low_address, high_address;
    u64_vector bins; /* of equal width; samples in each */
    size_t offset;   /* of its first record, in the file that had it */
};

struct gmon_arc {
    uint64_t caller_address; /* the return address, rounded down by up to 15 bytes */
    uint64_t callee_address; /* follows the callee's call of the counting hook, or is its entry */
    uint64_t calls;
    size_t offset;
};

/* The sum of some files. Set `word_size`, and zero the rest. */
struct gmon {
    uint8_t word_size;
    uint32_t rate_hz;                         /* 0 without a histogram */
    VECTOR(struct gmon_histogram) histograms; /* their ranges are disjoint */
    VECTOR(struct gmon_arc) arcs;             /* each pair once, in the order of the files */
    struct map address_ids, arc_ids;
};

void gmon_deinit(struct gmon *gmon);

bool gmon_has_magic(struct span start);

/* Adds one file's records. An error gives the offset and not the path, and may leave some added. */
MUST_USE struct error *gmon_add(struct gmon *gmon, struct span file);

/* The bytes of code in a bin, rounded down to an even number; 0 without a histogram. */
unsigned gmon_bin_size(const struct gmon *gmon);

/* Appends a file with the same sums. A count too large for its field takes several records. */
void gmon_encode(const struct gmon *gmon, struct buffer *file);
