/* Prints which MPI it really runs on. */
#include <stdio.h>

int MPI_Get_library_version(char *version, int *length);

int main(void) {
    static char version[8192];
    int length = 0;
    return MPI_Get_library_version(version, &length) || puts(version) < 0;
}
