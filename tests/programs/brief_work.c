/* Spends the given seconds of CPU time (default 0.1) in one function. With a second argument, it
 * then says "waiting" and stays until its input ends. */
#include "truth.h"
#include <stdlib.h>

OUTLINE void work(double cpu_s) {
    while (cpu_now() < cpu_s)
        SPIN(1000000);
}

int main(int count, char **arguments) {
    work(count > 1 ? strtod(arguments[1], NULL) : 0.1);
    if (count > 2) {
        puts("waiting");
        fflush(stdout);
        getchar();
    }
    truth("main", cpu_now());
}
