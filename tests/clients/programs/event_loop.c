/* Calls ITT as Gaudi's auditor does: a resume at every algorithm, a pause after each top-level one,
 * and an event that is closed while a child runs. Events 100 to 499 are chosen. */
#include "truth.h"

#include <ittnotify.h>
#include <string.h>

static __itt_event create_event(const char *name) {
    return __itt_event_create(name, (int)strlen(name));
}

static double fit_time, track_time;

OUTLINE static void fit(void) {
    TIMED(fit_time, SPIN_FOR(irregular(0.003)));
}

OUTLINE static void track(void) {
    TIMED(track_time, SPIN_FOR(irregular(0.0015)));
}

OUTLINE static void outside(void) {
    SPIN_FOR(0.0005);
}

static void run_child(__itt_event parent, const char *name, void (*algorithm)(void)) {
    __itt_event child = create_event(name);
    __itt_event_end(parent);
    __itt_event_start(child);
    __itt_resume();
    algorithm();
    __itt_event_end(child);
    __itt_event_start(parent);
}

static void run_sequence(void) {
    __itt_event top = create_event(" Top");
    __itt_event_start(top);
    __itt_resume();
    run_child(top, " Top Fit", fit);
    run_child(top, " Top Track", track);
    __itt_event_end(top);
    __itt_pause();
}

int main(void) {
    for (int event = 1; event <= 600; event++) {
        outside();
        if (event >= 100 && event < 500)
            run_sequence();
        else
            outside();
    }
    truth("fit", fit_time);
    truth("track", track_time);
}
