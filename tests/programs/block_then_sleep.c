/* Blocks where no wrapper sees it, and then at once sleeps in a wrapper, again and again. A look at
 * the first that comes a moment late finds the second. */
#include "truth.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROUNDS 3000

int main(void) {
    int word = 0;
    for (int i = 0; i < ROUNDS; i++) {
        struct timespec timeout = {0, (long)irregular(100000)};
        register struct timespec *fourth __asm__("r10") = &timeout;
        long number = SYS_futex;
        __asm__ volatile("syscall"
                         : "+a"(number)
                         : "D"(&word), "S"(FUTEX_WAIT_PRIVATE), "d"(0), "r"(fourth)
                         : "rcx", "r11", "memory");
        usleep(100);
    }
    truth("sleeps", ROUNDS);
}
