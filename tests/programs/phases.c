/* Usage: phases SECONDS [FROM TO] [churn]
 * Works until SECONDS after its start: in `inside` between FROM and TO, and otherwise in `before`
 * and `after`. With `churn`, it keeps starting threads and processes before FROM, says
 * `churned`, and then works in `main` alone. It prints its pid first, and `tick WALL CPU` lines on
 * the way, by the monotonic clock. SIGTERM ends it with status 7. */
#include "truth.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t terminated;
static double next_tick;

static void terminate(int number) {
    terminated = number;
}

static int goes_on(double end) {
    double now = wall_now();
    if (now >= next_tick) {
        printf("tick %.6f %.6f\n", now, cpu_now());
        next_tick = now + 0.002;
    }
    return now < end && !terminated;
}

static void *nothing(void *argument) {
    return argument;
}

static void churn(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, nothing, NULL) == 0)
        pthread_join(thread, NULL);
    if (fork() == 0) {
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    wait(NULL);
    usleep(2000);
}

OUTLINE static void before(double end, int churns) {
    while (goes_on(end)) {
        SPIN(50000);
        if (churns)
            churn();
    }
}

OUTLINE static void inside(double end) {
    while (goes_on(end))
        SPIN(50001);
}

OUTLINE static void after(double end) {
    while (goes_on(end))
        SPIN(50002);
}

int main(int argc, char **argv) {
    double start = wall_now();
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGTERM, terminate);
    truth("pid", getpid());
    truth("start", start);
    if (argc > 4) {
        before(start + strtod(argv[2], NULL), 1);
        truth("churned", 1);
        while (!terminated)
            SPIN(50000);
    } else if (argc > 3) {
        before(start + strtod(argv[2], NULL), 0);
        inside(start + strtod(argv[3], NULL));
    }
    after(start + (argc > 1 ? strtod(argv[1], NULL) : 0));
    truth("terminated", terminated != 0);
    return terminated ? 7 : 0;
}
