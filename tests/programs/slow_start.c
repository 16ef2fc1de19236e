/* A library whose constructor is sure to be sampled. */
#include "truth.h"

__attribute__((constructor)) static void start_slowly(void) {
    SPIN_FOR(0.008);
}
