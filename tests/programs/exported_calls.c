/* Known counts of calls. main calls each function from two lines, and only busy takes time. */
#include <time.h>

static volatile double sink = 1;

static void idle(void) {
    sink = 1;
}

static void busy(void) {
    idle();
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 40;)
        for (int i = 0; i < 100000; i++)
            sink = 1 / (sink + 1);
}

int main(void) {
    idle();
    for (int i = 0; i < 3; i++)
        busy();
    for (int i = 0; i < 4; i++)
        busy();
    idle();
    return 0;
}
