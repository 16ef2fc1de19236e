/* A function, a thread and a task whose names are markup, and an ordinary function beside them. */
#include "truth.h"

#include <sonde.h>
#include <sys/prctl.h>

void marked_up(void) __asm__("\"</script><img src=x onerror=alert(1)>\"");

OUTLINE void marked_up(void) {
    SPIN_FOR(0.06);
}

OUTLINE static void ordinary(void) {
    SPIN_FOR(0.04);
}

int main(void) {
    prctl(PR_SET_NAME, "<!--<script>");
    sonde_task_begin("</SCRIPT ><img src=x onerror=alert(2)>");
    marked_up();
    sonde_task_end();
    ordinary();
    return 0;
}
