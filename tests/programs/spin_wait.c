/* One thread spins on a lock until it has burnt 0.1 s there, and the holder then lets go. */
#include "truth.h"

#include <pthread.h>
#include <unistd.h>

static pthread_spinlock_t lock;

static void *contend(void *argument) {
    pthread_spin_lock(&lock);
    pthread_spin_unlock(&lock);
    return argument;
}

int main(void) {
    pthread_t thread;
    clockid_t clock;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    pthread_create(&thread, NULL, contend, NULL);
    pthread_getcpuclockid(thread, &clock);
    while (seconds(clock) < 0.1)
        usleep(10000);
    pthread_spin_unlock(&lock);
    pthread_join(thread, NULL);
}
