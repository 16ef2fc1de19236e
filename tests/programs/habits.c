/* Usage: habits MODE
 * Does what a sampler inside a program might disturb, and exits with 1 if anything is not as it
 * would be without one. Every mode spends time in `work`. Truth is total CPU seconds. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "truth.h"
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define CHECK(condition) check(condition, #condition)

static void check(int holds, const char *condition) {
    if (!holds) {
        fprintf(stderr, "failed: %s (%m)\n", condition);
        _exit(1);
    }
}

OUTLINE void work(void) {
    double total = 0;
    errno = EDOM;
    TIMED(total, SPIN_FOR(0.2));
    CHECK(*(volatile int *)&errno == EDOM);
    truth("work", total);
    fflush(stdout);
}

static void wait_for_success(void) {
    int status = 1;
    CHECK(wait(&status) > 0 && status == 0);
}

/* The calls follow each other so closely that many ticks fall on the way into one. */
static void never_retries(void) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), poller = epoll_create1(0);
    struct timespec moment = {.tv_nsec = 20000};
    sigset_t none;
    sigemptyset(&none);
    for (int round = 0; round < 3000; round++) {
        uint64_t expiries;
        SPIN(50000);
        CHECK(nanosleep(&moment, NULL) == 0);
        CHECK(ppoll(NULL, 0, &moment, &none) == 0);
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value = moment}, NULL);
        CHECK(poll(&(struct pollfd){timer, POLLIN}, 1, -1) == 1);
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value = moment}, NULL);
        CHECK(read(timer, &expiries, sizeof expiries) == sizeof expiries);
        CHECK(round % 30 || epoll_wait(poller, &(struct epoll_event){0}, 1, 1) == 0);
    }
    work();
}

static volatile sig_atomic_t signals_handled;

static void count_signal(int number) {
    signals_handled++;
}

static void owns_sigprof(void) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
        signal(number, count_signal);
    }
    struct itimerval before;
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, &before);
    CHECK(!timerisset(&before.it_value));
    double start = ticked_now();
    work();
    double due = (ticked_now() - start) / 0.02;
    CHECK(signals_handled > due - 2 && signals_handled < due + 2);
}

static void block_all(void) {
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    sigprocmask(SIG_SETMASK, &all, NULL);
}

static void blocks_all(void) {
    sigset_t all;
    block_all();
    work();
    sigfillset(&all);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
}

static void fill_small_stack(int number) {
    char frame[2500];
    stack_t now;
    KEEP(frame);
    CHECK(sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK && now.ss_size == 8192);
    work();
}

static void small_signal_stack(void) {
    char *guarded = mmap(NULL, 3 * 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_t ours = {.ss_sp = guarded + 8192, .ss_size = 8192}, seen;
    mprotect(ours.ss_sp, ours.ss_size, PROT_READ | PROT_WRITE);
    CHECK(sigaltstack(&ours, &seen) == 0 && seen.ss_flags == SS_DISABLE);
    truth("ready", 1);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fill_small_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &seen) == 0 && seen.ss_sp == ours.ss_sp);
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
}

static void *spin_until_cancelled(void *unused) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT(cert-pos47-c) */
    for (;;)
        SPIN(1000);
    return unused;
}

static void *sleep_until_cancelled(void *unused) {
    for (;;)
        pause();
    return unused;
}

static void changes_user_and_cancels(void) {
    for (int round = 0; round < 20; round++) {
        pthread_t threads[2];
        pthread_create(&threads[0], NULL, spin_until_cancelled, NULL);
        pthread_create(&threads[1], NULL, sleep_until_cancelled, NULL);
        SPIN_FOR(0.005);
        CHECK(setuid(getuid()) == 0 && setgid(getgid()) == 0);
        for (int i = 0; i < 2; i++) {
            void *result = NULL;
            CHECK(!pthread_cancel(threads[i]) && !pthread_join(threads[i], &result));
            CHECK(result == PTHREAD_CANCELED);
        }
    }
    work();
}

static void ignore_notice(union sigval unused) {
}

/* In these two, the C library starts the process's first thread by itself. */
static void timer_thread(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = ignore_notice};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && setuid(getuid()) == 0);
    work();
}

static void input_thread(void) {
    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    CHECK(aio_read(&request) == 0);
    work();
}

static void destroy_value(void *unused) {
    work();
}

static void *set_value(void *key) {
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void key_destructor(void) {
    pthread_key_t key;
    pthread_t thread;
    pthread_key_create(&key, destroy_value);
    pthread_create(&thread, NULL, set_value, &key);
    pthread_join(thread, NULL);
}

static atomic_int loader_is_held;

static int hold_loader(struct dl_phdr_info *object, size_t size, void *unused) {
    loader_is_held = 1;
    while (loader_is_held)
        usleep(1000);
    return 1;
}

static void *visit_libraries(void *unused) {
    dl_iterate_phdr(hold_loader, NULL);
    return unused;
}

/* The child inherits a lock that no thread of its own will release. */
static void forks_while_loader_is_held(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, visit_libraries, NULL);
    while (!loader_is_held)
        usleep(1000);
    if (fork() == 0) {
        alarm(10);
        work();
        exit(0);
    }
    loader_is_held = 0;
    pthread_join(thread, NULL);
    wait_for_success();
}

/* Copying the page tables takes several ticks. A signal in that time would restart the fork. */
static void forks_gigabytes(void) {
    size_t size = (size_t)8 << 30;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += 1 << 20)
        memory[offset] = 1;
    CHECK(madvise(memory, size, MADV_POPULATE_READ) == 0 || errno == EINVAL);
    if (fork() == 0) {
        work();
        _exit(0);
    }
    wait_for_success();
}

/* Only the system call itself can block the C library's own signals. */
static void execs_with_signals_pending(void) {
    uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    SPIN_FOR(0.02);
    execl("/proc/self/exe", "habits", "unblocks_all", NULL);
    CHECK(0);
}

static void unblocks_all(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    work();
}

static void execs_with_no_environment(void) {
    clearenv();
    execl("/proc/self/exe", "habits", "work", NULL);
    CHECK(0);
}

/* It reports through a file, and starts anew to show that it still finds its collector. */
static void becomes_daemon(void) {
    if (fork() != 0)
        return;
    setsid();
    if (fork() != 0)
        _exit(0);
    closefrom(0);
    CHECK(open("/dev/null", O_RDONLY) == 0 && creat("daemon.out", 0644) == 1 && chdir("/") == 0);
    usleep(200000);
    execl("/proc/self/exe", "habits", "work", NULL);
}

static void huge_array(void) {
    char array[80 << 20];
    for (size_t offset = 0; offset < sizeof array; offset += 4096)
        array[offset] = 1;
    KEEP(array);
    /* Time in a signal handler shows as a gap between two readings of the thread's clock. */
    double begin = cpu_now(), gaps = 0;
    double now = begin;
    while (now < begin + 0.3) {
        double before = now;
        now = cpu_now();
        gaps += now - before > 0.002 ? now - before : 0;
    }
    truth("share_in_long_gaps", gaps / 0.3);
    work();
    KEEP(array);
}

#define MODE(function)                                                                             \
    { #function, function }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*function)(void);
    } modes[] = {MODE(work),
                 MODE(never_retries),
                 MODE(owns_sigprof),
                 MODE(blocks_all),
                 MODE(small_signal_stack),
                 MODE(changes_user_and_cancels),
                 MODE(timer_thread),
                 MODE(input_thread),
                 MODE(key_destructor),
                 MODE(forks_while_loader_is_held),
                 MODE(forks_gigabytes),
                 MODE(execs_with_signals_pending),
                 MODE(unblocks_all),
                 MODE(execs_with_no_environment),
                 MODE(becomes_daemon),
                 MODE(huge_array)};
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].function();
            return 0;
        }
    }
    return 2;
}
