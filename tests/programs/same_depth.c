/* Thousands of brief waits through one helper, from two callers at the same depth of the stack: far
 * more than could each be copied. */
#include "truth.h"

#include <pthread.h>

static pthread_mutex_t never_free = PTHREAD_MUTEX_INITIALIZER;

OUTLINE static void helper(void) {
    struct timespec past = {0};
    pthread_mutex_timedlock(&never_free, &past);
    SPIN(1);
}

OUTLINE static void often(void) {
    helper();
    SPIN(2);
}

OUTLINE static void seldom(void) {
    helper();
    SPIN(3);
}

static void *take_for_good(void *unused) {
    pthread_mutex_lock(&never_free);
    return unused;
}

int main(void) {
    pthread_t taker;
    pthread_create(&taker, NULL, take_for_good, NULL);
    pthread_join(taker, NULL);
    int rounds = 0;
    for (double end = wall_now() + 0.8; wall_now() < end; rounds++) {
        often();
        often();
        often();
        seldom();
        SPIN(5000);
    }
    truth("rounds", rounds);
}
