/* The second file, or the library, of header_calls.c. */
#include <sonde.h>

void annotate_part(void);

void annotate_part(void) {
    SONDE_TASK("inner");
    SONDE_TASK("innermost");
}
