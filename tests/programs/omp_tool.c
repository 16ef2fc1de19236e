/* An OMPT tool of the user's, which says that it was started. */
#include <stdio.h>

static int initialize(void) {
    puts("truth tool_started 1");
    return 1;
}

static void finalize(void) {
}

void *ompt_start_tool(void) {
    static struct {
        int (*initialize)(void);
        void (*finalize)(void);
        void *data;
    } tool = {initialize, finalize};
    return &tool;
}
