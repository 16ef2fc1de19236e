/* Five frames of two parallel regions each. LLVM's runtime reports regions as ITT frames too. */
#include "truth.h"

#include <sonde.h>

int main(void) {
    int shares = 0;
    for (int region = 0; region < 10; region++) {
        if (region % 2 == 0)
            sonde_frame_begin();
#pragma omp parallel num_threads(2) reduction(+ : shares)
        {
            SONDE_TASK("share");
            SPIN_FOR(0.01);
            shares++;
        }
    }
    truth("shares", shares);
}
