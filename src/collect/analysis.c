#include "collect/analysis.h"

#include "base/clock.h"

const struct analysis analyses[] = {
    {"hotspots", "hs", "Where does CPU time go?", NS_PER_MS},
};
const size_t analysis_count = COUNT_OF(analyses);
