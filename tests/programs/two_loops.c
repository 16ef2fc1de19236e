/* Usage: two_loops [WORD...]
 * Runs two loops, the first for longer. The environment's HABIT changes that: "read" copies a line
 * of its input, "skip" leaves out the second loop, "die" ends in SIGKILL, "wait" never ends, and
 * "state" prints what it inherited. */
#include "truth.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef TRIPS
#define TRIPS 8000000
#endif

static volatile long trips = TRIPS;
static volatile unsigned long sink;

OUTLINE void first(long count) {
    unsigned long x = sink;
    for (long i = 0; i < count; i++) /* first */
        x = (x ^ x >> 7) * 6364136223846793005UL;
    sink = x;
}

OUTLINE void second(long count) {
    unsigned long x = sink;
    for (long i = 0; i < count; i++) /* second */
        x = (x ^ x >> 9) * 6364136223846793005UL;
    sink = x;
}

static int has_habit(const char *name) {
    const char *habit = getenv("HABIT");
    return habit && strcmp(habit, name) == 0;
}

int main(int count, char **words) {
    char line[64];
    for (int i = 1; i < count; i++)
        printf("word <%s>\n", words[i]);
    if (has_habit("read") && fgets(line, sizeof line, stdin))
        printf("read %s", line);
    /* In turns, so that no gap in the samples hides one. */
    for (int round = 0; round < 4; round++) {
        first(trips);
        if (!has_habit("skip"))
            second(trips / 4);
    }
    puts("done");
    (void)fflush(stdout);
    if (has_habit("die"))
        (void)raise(SIGKILL);
    while (has_habit("wait"))
        pause();
    if (has_habit("state"))
        execlp("grep", "grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status",
               "/proc/self/limits", NULL);
}
