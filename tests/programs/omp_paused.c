/* Is started paused, resumes for one region, and pauses for the rest of its run. */
#include "truth.h"

#include <sonde.h>
#include <unistd.h>

int main(void) {
    sonde_resume();
    double begin = wall_now();
#pragma omp parallel num_threads(2)
    usleep(50000);
    double recorded = wall_now() - begin;
    sonde_pause();
    usleep(250000);
    truth("recorded", recorded);
}
