/* Two callers at one depth wait for a lock, each for its own holder, while a thread waits on a
 * condition. Holders watch the lock's word and not the waiter's state, as a thread also sleeps on
 * the emulator's own locks. */
#include "../programs/truth.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    ROUNDS = 6
};

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_ready = PTHREAD_COND_INITIALIZER;
static atomic_int turns_held, turns_done, is_idle, is_closing;

static void await(atomic_int *counter, int value) {
    while (*counter < value)
        sched_yield();
}

#define HOLDER(name)                                                                               \
    OUTLINE static void name(double duration) {                                                    \
        pthread_mutex_lock(&table_lock);                                                           \
        turns_held++;                                                                              \
        while (__atomic_load_n(&table_lock.__data.__lock, __ATOMIC_RELAXED) < 2)                   \
            sched_yield();                                                                         \
        SPIN_FOR(duration);                                                                        \
        pthread_mutex_unlock(&table_lock);                                                         \
        SPIN(sizeof #name);                                                                        \
    }
HOLDER(first_holder)
HOLDER(second_holder)

static void *hold_in_turn(void *unused) {
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        await(&turns_done, turn);
        (turn % 2 ? second_holder : first_holder)(0.005);
    }
    return unused;
}

OUTLINE static void *idle_worker(void *unused) {
    pthread_mutex_lock(&queue_lock);
    is_idle = 1;
    while (!is_closing)
        pthread_cond_wait(&queue_ready, &queue_lock);
    pthread_mutex_unlock(&queue_lock);
    return unused;
}

OUTLINE static void pass_through(void) {
    pthread_mutex_lock(&table_lock);
    pthread_mutex_unlock(&table_lock);
    turns_done++;
}

OUTLINE static void first_caller(void) {
    pass_through();
    SPIN(1);
}

OUTLINE static void second_caller(void) {
    pass_through();
    SPIN(2);
}

int main(void) {
    pthread_t holder, worker;
    pthread_create(&worker, NULL, idle_worker, NULL);
    await(&is_idle, 1);
    pthread_create(&holder, NULL, hold_in_turn, NULL);
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        await(&turns_held, turn + 1);
        (turn % 2 ? second_caller : first_caller)();
    }
    pthread_mutex_lock(&queue_lock);
    is_closing = 1;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&queue_ready);
    pthread_join(holder, NULL);
    pthread_join(worker, NULL);
    truth("rounds", ROUNDS);
}
