/* Makes every call of sonde.h, here and in header_part.c. It is both C89 and C++. */
#include <sonde.h>
#include <sonde/auditor.h>

#include <errno.h>
#include <stdio.h>

void annotate_part(void);

int main(void) {
    errno = EDOM;
    sonde_thread_name("first");
    sonde_pause();
    sonde_resume();
    sonde_frame_begin();
    sonde_task_begin("outer");
    annotate_part();
    sonde_task_end();
    sonde_frame_end();
    sonde_mark("done");
    puts(errno == EDOM ? "errno kept" : "errno changed");
    return 0;
}
