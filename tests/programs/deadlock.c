/* Two threads take two locks in opposite orders. Once both are stuck, the process is killed. */
#include "truth.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER, knife_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_have_one;

OUTLINE static void *left_hander(void *unused) {
    pthread_mutex_lock(&fork_lock);
    pthread_barrier_wait(&both_have_one);
    pthread_mutex_lock(&knife_lock);
    return unused;
}

OUTLINE static void *right_hander(void *unused) {
    pthread_mutex_lock(&knife_lock);
    pthread_barrier_wait(&both_have_one);
    pthread_mutex_lock(&fork_lock);
    return unused;
}

/* glibc's futex word is 2 once a thread has gone to wait. */
static int has_waiter(pthread_mutex_t *lock) {
    return __atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) == 2;
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&both_have_one, NULL, 2);
    pthread_create(&thread, NULL, left_hander, NULL);
    pthread_create(&thread, NULL, right_hander, NULL);
    while (!has_waiter(&fork_lock) || !has_waiter(&knife_lock))
        usleep(1000);
    double start = wall_now();
    usleep(100000);
    truth("stuck", wall_now() - start);
    fflush(stdout);
    raise(SIGKILL);
}
