/* Locks in every kind of place, held by known functions and waited for through one helper. A holder
 * keeps its lock until the waiter is asleep, so the waits are there however threads are scheduled.
 * A wait is at least the truth of its holder, and at most that of its caller.
 */
#include "truth.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROUNDS = 6
};

struct account {
    long balance[8];
    pthread_mutex_t lock;
};

struct account savings = {.lock = PTHREAD_MUTEX_INITIALIZER};
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_ready = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t *made_lock, *bare_lock;
static atomic_int round_held, round_done;
static int closing;

static void await(atomic_int *counter, int value) {
    while (*counter < value)
        sched_yield();
}

static int first_thread_sleeps(void) {
    char path[64], status[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", getpid());
    FILE *file = fopen(path, "r");
    if (!file || !fgets(status, sizeof status, file))
        exit(1);
    fclose(file);
    return strrchr(status, ')')[2] == 'S';
}

static double kept;

static void keep(double duration) {
    round_held++;
    while (!first_thread_sleeps())
        sched_yield();
    double start = wall_now();
    while (wall_now() < start + duration)
        SPIN(1000);
    kept = wall_now() - start;
}

#define HOLDER(name, lock, duration)                                                               \
    OUTLINE static void name(void) {                                                               \
        pthread_mutex_lock(lock);                                                                  \
        keep(duration);                                                                            \
        pthread_mutex_unlock(lock);                                                                \
        SPIN(1);                                                                                   \
    }
HOLDER(long_audit, &savings.lock, 0.012)
HOLDER(short_deposit, &savings.lock, 0.004)
HOLDER(hold_made, made_lock, 0.002)
HOLDER(hold_bare, bare_lock, 0.003)

OUTLINE static void rebuild_index(void) {
    pthread_rwlock_wrlock(&index_lock);
    keep(0.002);
    pthread_rwlock_unlock(&index_lock);
    SPIN(1);
}

static void *hold_in_turn(void *unused) {
    void (*const holders[])(void) = {long_audit, short_deposit, hold_made, hold_bare,
                                     rebuild_index};
    double totals[5] = {0};
    for (int round = 0; round < 5 * ROUNDS; round++) {
        await(&round_done, round);
        holders[round % 5]();
        totals[round % 5] += kept;
    }
    truth("long_audit", totals[0]);
    truth("short_deposit", totals[1]);
    return unused;
}

OUTLINE static void *idle_worker(void *unused) {
    pthread_mutex_lock(&queue_lock);
    while (!closing)
        pthread_cond_wait(&queue_ready, &queue_lock);
    pthread_mutex_unlock(&queue_lock);
    return unused;
}

OUTLINE static double pass_through(pthread_mutex_t *lock) {
    double start = wall_now();
    pthread_mutex_lock(lock);
    double waited = wall_now() - start;
    pthread_mutex_unlock(lock);
    return waited;
}

/* These call the helper at the very same depth of the stack. */
OUTLINE static void first_caller(double *total) {
    *total += pass_through(&savings.lock);
}
OUTLINE static void second_caller(double *total) {
    *total -= pass_through(&savings.lock);
}

OUTLINE static void look_up(void) {
    pthread_rwlock_rdlock(&index_lock);
    pthread_rwlock_unlock(&index_lock);
    SPIN(1);
}

OUTLINE static pthread_mutex_t *open_table(void) {
    pthread_mutex_t *lock = malloc(sizeof(pthread_mutex_t));
    pthread_mutex_init(lock, NULL); /* the making */
    return lock;
}

int main(void) {
    made_lock = open_table();
    bare_lock = calloc(1, sizeof(pthread_mutex_t));
    pthread_t holder, worker;
    pthread_create(&worker, NULL, idle_worker, NULL);
    pthread_create(&holder, NULL, hold_in_turn, NULL);
    double first = 0, second = 0;
    for (int round = 0; round < 5 * ROUNDS; round++, round_done++) {
        await(&round_held, round + 1);
        if (round % 5 == 0)
            first_caller(&first);
        else if (round % 5 == 1)
            second_caller(&second);
        else if (round % 5 < 4)
            pass_through(round % 5 == 2 ? made_lock : bare_lock);
        else
            look_up();
    }
    pthread_mutex_lock(&queue_lock);
    closing = 1;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&queue_ready);
    pthread_join(holder, NULL);
    pthread_join(worker, NULL);
    truth("first_caller", first);
    truth("second_caller", -second);
    truth("rounds", ROUNDS);
}
