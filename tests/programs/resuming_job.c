/* A job in the manner of an event loop: it sets up, resumes the collection, and runs two tasks. */
#include "truth.h"

#include <sonde.h>

OUTLINE static void set_up(void) {
    SPIN_FOR(0.05);
}

OUTLINE static void fit_tracks(void) {
    SONDE_TASK("Fit");
    SPIN_FOR(0.4);
}

OUTLINE static void write_event(void) {
    SONDE_TASK("=Write, \"all\"");
    SPIN_FOR(0.25);
}

int main(void) {
    set_up();
    sonde_resume();
    fit_tracks();
    write_event();
}
