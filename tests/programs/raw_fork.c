/* A child that the C library knows nothing of waits at the same time as its parent. */
#include "truth.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NAPS = 20
};

OUTLINE static void parent_naps(void) {
    for (int i = 0; i < NAPS / 2; i++)
        usleep(2000);
}

OUTLINE static void child_naps(void) {
    for (int i = 0; i < 5 * NAPS; i++)
        usleep(500);
}

int main(void) {
    parent_naps();
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        child_naps();
        _exit(0);
    }
    parent_naps();
    wait(NULL);
    truth("naps", NAPS);
}
