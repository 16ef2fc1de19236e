/* Makes a thread wait once in each wrapped function, from a function `in_NAME`. The argument says
 * how the waits end: by a release, a cancellation or a jump. For each, it prints the least and the
 * most time that it can have taken, and what the call returned. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "truth.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

ssize_t __read_chk(int file, void *bytes, size_t size, size_t room);
ssize_t __recv_chk(int file, void *bytes, size_t size, size_t room, int flags);
int __poll_chk(struct pollfd *files, nfds_t count, int timeout_ms, size_t room);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, robust, inheriting;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static pthread_t other;
static sem_t semaphore, gate;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static int quiet[2], full[2], listener, poller, lock_file[2], futex_word;
static pid_t child;
static char byte;
static struct iovec part = {&byte, 1};
static struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
static struct timespec never = {.tv_sec = 1L << 32}, hour = {.tv_sec = 3600};
static sigset_t wanted;

static pthread_t waiter;
static atomic_int waiter_id;
static atomic_bool once_has_begun;
static sigjmp_buf way_out;
static double begin_s, end_s;

static void *pass_gate(void *unused) {
    sem_wait(&gate);
    return unused;
}
static void run_once(void) {
    once_has_begun = true;
    sem_wait(&gate);
}
static void *start_once(void *unused) {
    pthread_once(&once, run_once);
    return unused;
}
static void unlock(void *lock) {
    pthread_mutex_unlock(lock);
}

/* What the first thread does before a wait, and to end it. */
enum obstacle {
    INTERRUPT,
    MUTEX,
    ROBUST,
    INHERITING,
    C11_MUTEX,
    READER,
    WRITER,
    SPINNER,
    CONDITION,
    C11_CONDITION,
    SEMAPHORE,
    BARRIER,
    ONCE,
    THREAD,
    CHILD,
    SIGNAL
};

static void obstruct(enum obstacle obstacle) {
    switch (obstacle) {
    case MUTEX:
        pthread_mutex_lock(&mutex);
        break;
    case ROBUST:
        pthread_mutex_lock(&robust);
        break;
    case INHERITING:
        pthread_mutex_lock(&inheriting);
        break;
    case C11_MUTEX:
        mtx_lock(&c11_mutex);
        break;
    case READER:
        pthread_rwlock_rdlock(&rwlock);
        break;
    case WRITER:
        pthread_rwlock_wrlock(&rwlock);
        break;
    case SPINNER:
        pthread_spin_lock(&spin);
        break;
    case THREAD:
        pthread_create(&other, NULL, pass_gate, NULL);
        break;
    case ONCE:
        pthread_create(&other, NULL, start_once, NULL);
        while (!once_has_begun)
            usleep(100);
        break;
    case CHILD:
        child = fork();
        if (!child)
            _exit(pause());
        break;
    default:
        break;
    }
}

OUTLINE static void give_way(enum obstacle obstacle) {
    switch (obstacle) {
    case INTERRUPT:
        pthread_kill(waiter, SIGUSR1);
        break;
    case MUTEX:
        pthread_mutex_unlock(&mutex);
        break;
    case ROBUST:
        pthread_mutex_unlock(&robust);
        break;
    case INHERITING:
        pthread_mutex_unlock(&inheriting);
        break;
    case C11_MUTEX:
        mtx_unlock(&c11_mutex);
        break;
    case READER:
    case WRITER:
        pthread_rwlock_unlock(&rwlock);
        break;
    case SPINNER:
        pthread_spin_unlock(&spin);
        break;
    case CONDITION:
        pthread_cond_signal(&condition);
        break;
    case C11_CONDITION:
        cnd_signal(&c11_condition);
        break;
    case SEMAPHORE:
        sem_post(&semaphore);
        break;
    case BARRIER:
        pthread_barrier_wait(&barrier);
        break;
    case ONCE:
    case THREAD:
        sem_post(&gate);
        break;
    case CHILD:
        kill(child, SIGKILL);
        break;
    case SIGNAL:
        pthread_kill(waiter, SIGUSR2);
        break;
    }
}

#define THEN(call, release)                                                                        \
    ({                                                                                             \
        int failure = (call);                                                                      \
        release;                                                                                   \
        failure;                                                                                   \
    })
#define LOCKED(lock, call)                                                                         \
    ({                                                                                             \
        int failure;                                                                               \
        pthread_mutex_lock(lock);                                                                  \
        pthread_cleanup_push(unlock, lock);                                                        \
        failure = (call);                                                                          \
        pthread_cleanup_pop(true);                                                                 \
        failure;                                                                                   \
    })

enum {
    CANCELS = 1,
    JUMPS = 2,
    BOTH = 3
};

/* clang-format off */
#define WAITS(X) \
    X(mutex_lock, MUTEX, 0, THEN(pthread_mutex_lock(&mutex), unlock(&mutex))) \
    X(mutex_timedlock, MUTEX, 0, THEN(pthread_mutex_timedlock(&mutex, &never), unlock(&mutex))) \
    X(mutex_clocklock, MUTEX, 0, \
      THEN(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &never), unlock(&mutex))) \
    X(robust_lock, ROBUST, 0, THEN(pthread_mutex_lock(&robust), unlock(&robust))) \
    X(inheriting_lock, INHERITING, 0, THEN(pthread_mutex_lock(&inheriting), unlock(&inheriting))) \
    X(mtx_lock, C11_MUTEX, 0, THEN(mtx_lock(&c11_mutex), mtx_unlock(&c11_mutex))) \
    X(mtx_timedlock, C11_MUTEX, 0, THEN(mtx_timedlock(&c11_mutex, &never), mtx_unlock(&c11_mutex))) \
    X(rdlock, WRITER, 0, THEN(pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock))) \
    X(wrlock, READER, 0, THEN(pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock))) \
    X(timedrdlock, WRITER, 0, \
      THEN(pthread_rwlock_timedrdlock(&rwlock, &never), pthread_rwlock_unlock(&rwlock))) \
    X(clockwrlock, WRITER, 0, THEN(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &never), \
                                   pthread_rwlock_unlock(&rwlock))) \
    X(spin_lock, SPINNER, 0, THEN(pthread_spin_lock(&spin), pthread_spin_unlock(&spin))) \
    X(cond_wait, CONDITION, CANCELS, LOCKED(&mutex, pthread_cond_wait(&condition, &mutex))) \
    X(cond_timedwait, CONDITION, CANCELS, \
      LOCKED(&mutex, pthread_cond_timedwait(&condition, &mutex, &never))) \
    X(cond_clockwait, CONDITION, CANCELS, \
      LOCKED(&mutex, pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &never))) \
    X(cnd_wait, C11_CONDITION, CANCELS, \
      LOCKED((void *)&c11_mutex, cnd_wait(&c11_condition, &c11_mutex))) \
    X(cnd_timedwait, C11_CONDITION, CANCELS, \
      LOCKED((void *)&c11_mutex, cnd_timedwait(&c11_condition, &c11_mutex, &never))) \
    X(sem_wait, SEMAPHORE, BOTH, sem_wait(&semaphore)) \
    X(sem_timedwait, SEMAPHORE, BOTH, sem_timedwait(&semaphore, &never)) \
    X(sem_clockwait, SEMAPHORE, BOTH, sem_clockwait(&semaphore, CLOCK_MONOTONIC, &never)) \
    X(barrier_wait, BARRIER, 0, pthread_barrier_wait(&barrier) > 0) \
    X(once, ONCE, 0, pthread_once(&once, run_once)) \
    X(join, THREAD, CANCELS, pthread_join(other, NULL)) \
    X(timedjoin, THREAD, CANCELS, pthread_timedjoin_np(other, NULL, &never)) \
    X(thrd_join, THREAD, CANCELS, thrd_join(other, NULL)) \
    X(futex, INTERRUPT, JUMPS, syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, NULL)) \
    X(sleep, INTERRUPT, BOTH, sleep(3600) > 0) \
    X(usleep, INTERRUPT, BOTH, usleep(100000000)) \
    X(nanosleep, INTERRUPT, BOTH, nanosleep(&hour, NULL)) \
    X(clock_nanosleep, INTERRUPT, BOTH, clock_nanosleep(CLOCK_MONOTONIC, 0, &hour, NULL)) \
    X(thrd_sleep, INTERRUPT, BOTH, thrd_sleep(&hour, NULL)) \
    X(pause, INTERRUPT, BOTH, pause()) \
    X(sigsuspend, INTERRUPT, BOTH, sigsuspend(&wanted)) \
    X(sigwait, SIGNAL, BOTH, sigwait(&wanted, &(int){0})) \
    X(sigtimedwait, SIGNAL, BOTH, sigtimedwait(&wanted, NULL, &hour)) \
    X(waitpid, CHILD, BOTH, waitpid(child, NULL, 0) == child) \
    X(waitid, CHILD, BOTH, waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED)) \
    X(read, INTERRUPT, BOTH, read(quiet[0], &byte, 1)) \
    X(read_chk, INTERRUPT, BOTH, __read_chk(quiet[0], &byte, 1, 1)) \
    X(readv, INTERRUPT, BOTH, readv(quiet[0], &part, 1)) \
    X(recv, INTERRUPT, BOTH, recv(quiet[0], &byte, 1, 0)) \
    X(recv_chk, INTERRUPT, BOTH, __recv_chk(quiet[0], &byte, 1, 1, 0)) \
    X(recvfrom, INTERRUPT, BOTH, recvfrom(quiet[0], &byte, 1, 0, NULL, NULL)) \
    X(recvmsg, INTERRUPT, BOTH, recvmsg(quiet[0], &message, 0)) \
    X(accept, INTERRUPT, BOTH, accept(listener, NULL, NULL)) \
    X(flock, INTERRUPT, JUMPS, flock(lock_file[1], LOCK_EX)) \
    X(write, INTERRUPT, BOTH, write(full[0], &byte, 1)) \
    X(writev, INTERRUPT, BOTH, writev(full[0], &part, 1)) \
    X(send, INTERRUPT, BOTH, send(full[0], &byte, 1, 0)) \
    X(sendmsg, INTERRUPT, BOTH, sendmsg(full[0], &message, 0)) \
    X(poll, INTERRUPT, BOTH, poll(NULL, 0, -1)) \
    X(poll_chk, INTERRUPT, BOTH, __poll_chk(NULL, 0, -1, 0)) \
    X(ppoll, INTERRUPT, BOTH, ppoll(NULL, 0, &hour, NULL)) \
    X(select, INTERRUPT, BOTH, select(0, NULL, NULL, NULL, NULL)) \
    X(pselect, INTERRUPT, BOTH, pselect(0, NULL, NULL, NULL, &hour, NULL)) \
    X(epoll_wait, INTERRUPT, BOTH, epoll_wait(poller, &(struct epoll_event){0}, 1, -1)) \
    X(epoll_pwait, INTERRUPT, BOTH, epoll_pwait(poller, &(struct epoll_event){0}, 1, -1, NULL))

#define DEFINE(name, obstacle, ways, call) OUTLINE static long in_##name(void) { return call; }
#define LIST(name, obstacle, ways, call) {"in_" #name, in_##name, obstacle, ways},
WAITS(DEFINE)
/* clang-format on */

static const struct wait {
    const char *name;
    long (*function)(void);
    enum obstacle obstacle;
    int ways;
} waits[] = {WAITS(LIST)};

/* A wait that did not end in the record would go on through this. */
static void linger(void *unused) {
    (void)unused;
    end_s = wall_now();
    while (wall_now() < end_s + 0.004)
        continue;
}

static void *run_wait(void *argument) {
    const struct wait *wait = argument;
    pthread_cleanup_push(linger, NULL);
    if (!sigsetjmp(way_out, true)) {
        begin_s = wall_now();
        waiter_id = gettid();
        errno = EDOM;
        long result = wait->function();
        int error = errno;
        printf("%s returned %ld with errno %d\n", wait->name, result, error);
    }
    pthread_cleanup_pop(true);
    return NULL;
}

static bool is_asleep(void) {
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", waiter_id);
    int file = open(text, O_RDONLY);
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = 0;
    return strstr(text, ") S");
}

static void await_waiter(enum obstacle obstacle) {
    clockid_t clock;
    pthread_getcpuclockid(waiter, &clock);
    while (!waiter_id)
        usleep(100);
    double spun_s = seconds(clock) + 0.02;
    while (obstacle == SPINNER ? seconds(clock) < spun_s : !is_asleep())
        usleep(100);
}

static void try_out(const struct wait *wait, int way) {
    waiter_id = 0;
    obstruct(wait->obstacle);
    pthread_create(&waiter, NULL, run_wait, (void *)wait);
    await_waiter(wait->obstacle);
    double seen_s = wall_now();
    usleep(2000);
    double least_s = wall_now() - seen_s;
    if (way == CANCELS)
        pthread_cancel(waiter);
    else
        give_way(way == JUMPS ? INTERRUPT : wait->obstacle);
    void *value = NULL;
    pthread_join(waiter, &value);
    if (way && (wait->obstacle == THREAD || wait->obstacle == CHILD))
        give_way(wait->obstacle);
    if ((way && wait->obstacle == THREAD) || wait->obstacle == ONCE)
        pthread_join(other, NULL);
    printf("%s was cancelled: %d\n", wait->name, value == PTHREAD_CANCELED);
    printf("truth least_%s %.6f\ntruth most_%s %.6f\n", wait->name, least_s, wait->name,
           end_s - begin_s);
}

static void make_objects(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&inheriting, &attributes);
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, false, 0);
    sem_init(&gate, false, 0);
    mtx_init(&c11_mutex, mtx_timed);
    cnd_init(&c11_condition);
    socketpair(AF_UNIX, SOCK_STREAM, 0, quiet);
    socketpair(AF_UNIX, SOCK_STREAM, 0, full);
    while (send(full[0], &byte, 1, MSG_DONTWAIT) > 0)
        continue;
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    poller = epoll_create1(0);
    for (int i = 0; i < 2; i++)
        lock_file[i] = open(".", O_RDONLY);
    if (listener < 0 || bind(listener, &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) ||
        listen(listener, 1) || flock(lock_file[0], LOCK_EX))
        abort();
}

static void interrupt(int number) {
    (void)number;
}
static void jump(int number) {
    siglongjmp(way_out, number);
}

int main(int count, char **arguments) {
    const char *word = arguments[count - 1];
    int way = !strcmp(word, "cancellation") ? CANCELS : !strcmp(word, "jump") ? JUMPS : 0;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = way == JUMPS ? jump : interrupt}, NULL);
    sigaddset(&wanted, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    make_objects();
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        if (!way || waits[i].ways & way)
            try_out(&waits[i], way);
    return 0;
}
