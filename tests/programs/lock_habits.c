/* Uses locks and waits in unusual ways, and prints what every call returns. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "truth.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define SHOW(call)                                                                                 \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        long shown = (call);                                                                       \
        int shown_errno = errno;                                                                   \
        printf("%s = %ld, errno %d\n", #call, shown, shown_errno);                                 \
    } while (0)

int old_cond_init(void *condition, const void *attributes);
int old_cond_wait(void *condition, pthread_mutex_t *mutex);
int old_cond_timedwait(void *condition, pthread_mutex_t *mutex, const struct timespec *deadline);
int old_cond_signal(void *condition);
__asm__(".symver old_cond_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver old_cond_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver old_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5\n"
        ".symver old_cond_signal, pthread_cond_signal@GLIBC_2.2.5");

static const struct timespec past = {1, 0}, invalid = {1, -1};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;

static pthread_t start(void *(*function)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    return thread;
}

static bool is_cancelled(pthread_t thread) {
    void *value = NULL;
    pthread_join(thread, &value);
    return value == PTHREAD_CANCELED;
}

static void make(pthread_mutex_t *made, int type, int robustness, int protocol, int sharing) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setpshared(&attributes, sharing);
    SHOW(pthread_mutex_init(made, &attributes));
}

static void *try_from_outside(void *unused) {
    SHOW(pthread_mutex_trylock(&mutex));
    SHOW(pthread_mutex_timedlock(&mutex, &past));
    SHOW(pthread_mutex_timedlock(&mutex, &invalid));
    SHOW(pthread_mutex_clocklock(&mutex, CLOCK_THREAD_CPUTIME_ID, &past));
    return unused;
}

static void mutex_types(void) {
    for (int type = PTHREAD_MUTEX_NORMAL; type <= PTHREAD_MUTEX_ADAPTIVE_NP; type++)
        for (int variant = 0; variant < 4; variant++) {
            bool checks = type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
            make(&mutex, type, variant & 1, variant & 2 ? PTHREAD_PRIO_INHERIT : 0, 0);
            SHOW(pthread_mutex_clocklock(&mutex, CLOCK_THREAD_CPUTIME_ID, &past));
            SHOW(pthread_mutex_timedlock(&mutex, &invalid));
            if (checks)
                SHOW(pthread_mutex_lock(&mutex));
            pthread_join(start(try_from_outside), NULL);
            for (int i = 0; i < (checks ? 3 : 1); i++)
                SHOW(pthread_mutex_unlock(&mutex));
            if (checks)
                SHOW(pthread_cond_wait(&condition,
                                       &mutex)); /* NOLINT(bugprone-spuriously-wake-up-functions) */
            SHOW(pthread_mutex_destroy(&mutex));
        }
}

static void *die_with_mutex(void *unused) {
    pthread_mutex_lock(&mutex);
    return unused;
}

static void dead_owner(void) {
    make(&mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, 0, 0);
    for (int repairs = 1; repairs >= 0; repairs--) {
        pthread_join(start(die_with_mutex), NULL);
        SHOW(pthread_mutex_lock(&mutex));
        if (repairs)
            SHOW(pthread_mutex_consistent(&mutex));
        SHOW(pthread_mutex_unlock(&mutex));
    }
    SHOW(pthread_mutex_lock(&mutex));
    SHOW(pthread_mutex_timedlock(&mutex, &past));
    SHOW(pthread_mutex_lock(&mutex));
}

static void deadlines(void) {
    mtx_t c11_mutex;
    cnd_t c11_condition;
    sem_init(&semaphore, false, 1);
    SHOW(sem_timedwait(&semaphore, &invalid));
    SHOW(sem_clockwait(&semaphore, CLOCK_THREAD_CPUTIME_ID, &past));
    SHOW(sem_timedwait(&semaphore, &past));
    SHOW(sem_timedwait(&semaphore, &past));
    SHOW(pthread_rwlock_timedrdlock(&rwlock, &invalid));
    SHOW(pthread_rwlock_clockwrlock(&rwlock, CLOCK_THREAD_CPUTIME_ID, &past));
    SHOW(pthread_rwlock_timedwrlock(&rwlock, &past));
    SHOW(pthread_rwlock_rdlock(&rwlock));
    SHOW(pthread_rwlock_wrlock(&rwlock));
    SHOW(pthread_mutex_lock(&mutex));
    SHOW(pthread_cond_timedwait(&condition, &mutex, &past));
    SHOW(pthread_cond_timedwait(&condition, &mutex, &invalid));
    SHOW(pthread_cond_clockwait(&condition, &mutex, CLOCK_THREAD_CPUTIME_ID, &past));
    SHOW(mtx_init(&c11_mutex, mtx_timed) + cnd_init(&c11_condition));
    SHOW(mtx_lock(&c11_mutex));
    SHOW(mtx_timedlock(&c11_mutex, &past));
    SHOW(cnd_timedwait(&c11_condition, &c11_mutex, &past));
    SHOW(nanosleep(&invalid, NULL));
    SHOW(ppoll(NULL, 0, &invalid, NULL));
    SHOW(pthread_join(pthread_self(), NULL));
}

static void *write_once(void *unused) {
    pthread_rwlock_wrlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void *read_behind_writer(void *unused) {
    while (pthread_rwlock_tryrdlock(&rwlock) == 0) {
        pthread_rwlock_unlock(&rwlock);
        usleep(100);
    }
    SHOW(pthread_rwlock_timedrdlock(&rwlock, &past));
    return unused;
}

static void writer_preference(void) {
    SHOW(pthread_rwlock_rdlock(&rwlock));
    pthread_t writer = start(write_once);
    pthread_join(start(read_behind_writer), NULL);
    SHOW(pthread_rwlock_unlock(&rwlock));
    pthread_join(writer, NULL);
}

static void *take_semaphore_when_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    pthread_mutex_lock(&mutex);
    pthread_mutex_timedlock(&mutex, &past);
    pthread_mutex_unlock(&mutex);
    sem_post(&semaphore);
    sem_wait(&semaphore);
    return unused;
}

/* A lock is no point of cancellation, but a semaphore is, even if it is free. */
static void pending_cancellation(void) {
    sem_init(&semaphore, false, 0);
    SHOW(is_cancelled(start(take_semaphore_when_cancelled)));
    SHOW(sem_trywait(&semaphore));
}

static int status_of(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void shared_between_processes(void) {
    struct {
        pthread_mutex_t mutex;
        long count;
    } *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    make(&shared->mutex, PTHREAD_MUTEX_NORMAL, 0, 0, PTHREAD_PROCESS_SHARED);
    pid_t child = fork();
    for (int i = 0; i < 20000; i++) {
        pthread_mutex_lock(&shared->mutex);
        if (shared->count++ % 1000 == 0)
            usleep(100);
        pthread_mutex_unlock(&shared->mutex);
    }
    if (!child)
        _exit(0);
    SHOW(status_of(child));
    SHOW(shared->count);
}

static void forks(void) {
    pthread_mutex_lock(&mutex);
    usleep(100);
    pid_t child = fork();
    if (!child) {
        int failure = pthread_mutex_timedlock(&mutex, &past);
        _exit(failure + pthread_mutex_unlock(&mutex) + pthread_mutex_lock(&mutex));
    }
    SHOW(status_of(child));
    SHOW(pthread_mutex_trylock(&mutex));
    /* NOLINTBEGIN(clang-analyzer-*fork) */
    child = vfork();
    if (!child)
        _exit(usleep(100) + (int)write(1, "from vfork\n", 11));
    /* NOLINTEND(clang-analyzer-*fork) */
    SHOW(status_of(child));
}

static struct {
    void *condition; /* the old version has a pointer and no more */
    long neighbours[8];
    bool is_ready;
} old = {.neighbours = {1, 2, 3, 4, 5, 6, 7, 8}};

static void *signal_old(void *unused) {
    pthread_mutex_lock(&mutex);
    old.is_ready = true;
    old_cond_signal(&old.condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void old_condition(void) {
    SHOW(old_cond_init(&old.condition, NULL));
    pthread_mutex_lock(&mutex);
    SHOW(old_cond_timedwait(&old.condition, &mutex, &past));
    pthread_t thread = start(signal_old);
    while (!old.is_ready)
        old_cond_wait(&old.condition, &mutex);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    for (int i = 0; i < 8; i++)
        SHOW(old.neighbours[i]);
}

static void many_locks(void) {
    static pthread_mutex_t locks[1000];
    int failures = 0;
    usleep(100);
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 1000; i++)
            failures += pthread_mutex_init(&locks[i], NULL) + pthread_mutex_lock(&locks[i]);
        for (int i = 0; i < 1000; i++)
            failures += pthread_mutex_unlock(&locks[i * 7 % 1000]);
    }
    SHOW(failures);
}

static void failing_calls(void) {
    char byte;
    void *nowhere = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    dlopen("no such library", RTLD_NOW);
    SHOW(read(1000, &byte, 1));
    SHOW(nanosleep(nowhere, NULL));
    SHOW(waitpid(-1, NULL, 0));
    SHOW(syscall(SYS_futex, nowhere, 0, 0, NULL));
    SHOW(syscall(SYS_mmap, 0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 1));
    SHOW(fcntl(1, F_DUPFD, 100));
    SHOW(dlerror() != NULL);
}

static int ends[2];
static atomic_int alarms, alarms_in_read;
static double first_in_read_s, last_in_read_s;

static void write_in_handler(int number, siginfo_t *details, void *context) {
    (void)details;
    int saved_errno = errno;
    poll(NULL, 0, ++alarms % 50 == 0);
    /* A call that is to be restarted has its number in RAX again, and the kernel's mark in RCX. */
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (registers[REG_RAX] == SYS_read && registers[REG_RDI] == ends[0] &&
        registers[REG_RCX] == registers[REG_RIP] + 2) {
        last_in_read_s = wall_now();
        if (!alarms_in_read++)
            first_in_read_s = last_in_read_s;
        if (alarms_in_read == 100 && write(ends[1], &number, 1) != 1)
            _exit(1);
    }
    errno = saved_errno;
}

OUTLINE static void in_restarted_read(void) {
    char byte;
    double begin_s = wall_now();
    SHOW(read(ends[0], &byte, 1));
    truth("most_read", wall_now() - begin_s);
    truth("least_read", last_in_read_s - first_in_read_s);
}

/* The handler first interrupts the wrappers themselves, and then a wait that goes on. */
static void handlers(void) {
    SHOW(pipe(ends));
    sigaction(
        SIGALRM,
        &(struct sigaction){.sa_sigaction = write_in_handler, .sa_flags = SA_RESTART | SA_SIGINFO},
        NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    long failures = 0;
    while (alarms < 100)
        failures +=
            pthread_mutex_lock(&mutex) + write(ends[1], "", 0) + pthread_mutex_unlock(&mutex);
    in_restarted_read();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    SHOW(failures);
}

static void *count_up(void *unused) {
    static long count;
    for (int i = 0; i < 2000; i++) {
        pthread_mutex_lock(&mutex);
        pthread_cond_signal(&condition);
        if (count++ % 100 == 0)
            pthread_cond_timedwait(&condition, &mutex, &past);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void contention(void) {
    pthread_t threads[] = {start(count_up), start(count_up), start(count_up)};
    for (int i = 0; i < 3; i++)
        SHOW(is_cancelled(threads[i]));
}

/* ThreadSanitizer reports this only if it sees locks, not tries. */
static void inverted_order(void) {
    static pthread_mutex_t locks[2];
    contention();
    for (int first = 0; first < 2; first++) {
        SHOW(pthread_mutex_lock(&locks[first]) + pthread_mutex_lock(&locks[!first]));
        SHOW(pthread_mutex_unlock(&locks[!first]) + pthread_mutex_unlock(&locks[first]));
    }
}

OUTLINE static void never_sleeps(void) {
    static char bytes[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    long total = 0;
    for (int i = 0; i < 20000; i++) {
        total += read(zeros, bytes, i % 1000 ? 1 : sizeof bytes) + poll(NULL, 0, 0);
        total += ppoll(NULL, 0, &(struct timespec){0}, NULL);
        total += pthread_mutex_lock(&mutex) + pthread_mutex_unlock(&mutex);
    }
    SHOW(total);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    truth("sleeps", (double)usage.ru_nvcsw);
}

static pthread_mutex_t kept_lock, dropped_lock, childs_lock;

static void *park(void *unused) {
    pthread_mutex_lock(&kept_lock);
    pthread_mutex_lock(&mutex);
    sem_post(&semaphore);
    for (;;)
        pthread_cond_wait(&condition, &mutex);
    return unused;
}

static void *take_kept_lock(void *unused) {
    pthread_mutex_lock(&dropped_lock);
    usleep(100);
    pthread_rwlock_wrlock(&rwlock);
    pthread_mutex_unlock(&dropped_lock);
    pid_t child = fork();
    if (!child)
        _exit(pthread_rwlock_unlock(&rwlock) + pthread_mutex_lock(&childs_lock));
    status_of(child);
    pthread_mutex_lock(&kept_lock);
    return unused;
}

/* Ends while one thread has kept_lock, and another waits for it with rwlock. */
static void ends_with_locks(void) {
    sem_init(&semaphore, false, 0);
    start(park);
    sem_wait(&semaphore);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    start(take_kept_lock);
    while (__atomic_load_n(&kept_lock.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(100);
}

#define HABIT(name)                                                                                \
    { #name, name }

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*function)(void);
    } habits[] = {HABIT(mutex_types),
                  HABIT(dead_owner),
                  HABIT(deadlines),
                  HABIT(writer_preference),
                  HABIT(pending_cancellation),
                  HABIT(shared_between_processes),
                  HABIT(forks),
                  HABIT(old_condition),
                  HABIT(many_locks),
                  HABIT(failing_calls),
                  HABIT(handlers),
                  HABIT(contention),
                  HABIT(inverted_order),
                  HABIT(never_sleeps),
                  HABIT(ends_with_locks)};
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (!strcmp(habits[i].name, arguments[count - 1]))
            habits[i].function();
    return 0;
}
