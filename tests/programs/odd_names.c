/* The first argument names two threads, a task within another, and a mark. Each thread has a frame.
 * The second is how many more tasks follow, each with a long name of its own. */
#include "truth.h"

#include <pthread.h>
#include <sonde.h>
#include <stdlib.h>

void marked_up(void) __asm__("\"<img src=x onerror=alert(1)>\"");
OUTLINE void marked_up(void) {
    SPIN_FOR(0.03);
}

static void *work(void *name) {
    sonde_thread_name(name);
    sonde_frame_begin();
    {
        SONDE_TASK("outer");
        SONDE_TASK(name);
        marked_up();
    }
    sonde_frame_end();
    return NULL;
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, arguments[1]);
        pthread_join(thread, NULL);
    }
    sonde_mark(arguments[1]);
    sonde_pause();
    SPIN_FOR(0.005);
    sonde_resume();
    for (long i = strtol(arguments[2], NULL, 10); i; i--) {
        char name[200];
        snprintf(name, sizeof name, "%0190ld", i);
        SONDE_TASK(name);
    }
}
