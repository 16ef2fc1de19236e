/* Two functions at one depth of the stack, each with a short burst of writes. */
#include "truth.h"

static char block[4096];

OUTLINE static void first(FILE *file) {
    for (int i = 0; i < 120; i++)
        fwrite(block, 1, sizeof block, file);
}

OUTLINE static void second(FILE *file) {
    for (int i = 0; i < 60; i++)
        fwrite(block, 1, sizeof block, file);
}

int main(void) {
    FILE *file = fopen("bursts", "w");
    if (!file || setvbuf(file, NULL, _IONBF, 0) != 0)
        return 1;
    first(file);
    second(file);
    return fclose(file);
}
