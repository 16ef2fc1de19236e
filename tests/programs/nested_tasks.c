/* Tasks within each other, as deep as the argument says. */
#include "truth.h"

#include <sonde.h>
#include <stdlib.h>

OUTLINE static void descend(long levels) {
    char name[32];
    snprintf(name, sizeof name, "level %ld", levels);
    SONDE_TASK(name);
    if (levels > 1)
        descend(levels - 1);
    else
        SPIN_FOR(0.01);
}

int main(int count, char **arguments) {
    if (count != 2)
        return 2;
    descend(strtol(arguments[1], NULL, 10));
}
