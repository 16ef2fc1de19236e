/* Shows how it was started: its constructor, words, preloaded libraries and input. It is linked
 * with MPI, but does not start it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void construct(void) {
    puts("constructed");
    fflush(stdout);
}

int main(int argc, char **argv) {
    int started = 0;
    MPI_Initialized(&started);
    for (int i = 0; i < argc; i++)
        printf("[%s]", argv[i]);
    const char *list = getenv("LD_PRELOAD");
    printf("\nlibVT %d, libm %d\n", list && strstr(list, "libVT"), list && strstr(list, "libm.so"));
    for (int character; (character = getchar()) != EOF;)
        putchar(character);
    return 3;
}
