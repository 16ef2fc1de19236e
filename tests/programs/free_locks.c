/* Spends its time on a mutex that nobody else wants. */
#include "truth.h"

#include <pthread.h>

static void *lock_often(void *unused) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (double end = cpu_now() + 0.3; cpu_now() < end;) {
        for (int i = 0; i < 100000; i++) {
            pthread_mutex_lock(&lock);
            pthread_mutex_unlock(&lock);
        }
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, lock_often, NULL) || pthread_join(thread, NULL);
}
