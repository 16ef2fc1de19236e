/* A nest that OpenMP shares, of which one thread gets nearly all the work. The other waits. */
#include "truth.h"

enum {
    ROWS = 8,
    TRIPS = 40000000
};

static volatile long trips[ROWS] = {TRIPS, TRIPS, TRIPS, TRIPS, 1, 1, 1, 1};
static volatile int rows = ROWS;
unsigned long cells[ROWS];

int main(void) {
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < rows; i++)
        for (long j = 0, count = trips[i]; j < count; j++)
            cells[i] = (cells[i] ^ cells[i] >> 7) * 6364136223846793005UL + 1;
    truth("outer", ROWS);
    truth("inner", (TRIPS + 1.0) * ROWS / 2);
}
