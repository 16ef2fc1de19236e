/* Usage: call_habits FIRST.so SECOND.so
 * Calls functions in all the ways that a counting hook could disturb or miss, and is then killed.
 * It exits with 1 if an argument or errno was changed. Truth is the number of calls. */
#include "sonde.h"
#include "truth.h"

#include <dlfcn.h>
#include <errno.h>
#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP() __asm__ volatile("" ::: "memory")
#define LEAF(name)                                                                                 \
    OUTLINE void name(void) {                                                                      \
        KEEP();                                                                                    \
    }
#define CHECK(condition) (void)((condition) || (fprintf(stderr, #condition "\n"), _exit(1), 0))
#define TEN(code) code code code code code code code code code code
#define REPEAT(count) for (volatile int round = 0; round < (count); round++)

LEAF(from_many_places)
LEAF(in_handler)
LEAF(in_fiber)
LEAF(in_thread)
LEAF(in_child)
LEAF(in_raw_child)
LEAF(after_exec)
LEAF(around_pause)
LEAF(only_in_pause)
LEAF(before_kill)

static volatile long one = 1;

OUTLINE long integers(long a, long b, long c, long d, long e, long f) {
    KEEP();
    return a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f;
}

OUTLINE double reals(int count, ...) {
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count--)
        sum = 10 * sum + va_arg(list, double);
    va_end(list);
    return sum;
}

OUTLINE __attribute__((target("avx"))) double last_lane(__m256d a, __m256d b) {
    KEEP();
    return (a + b)[3];
}

OUTLINE __attribute__((target("avx"))) void pass_vectors(void) {
    CHECK(last_lane((__m256d){0, 0, 0, (double)one}, (__m256d){0, 0, 0, 2.0 * (double)one}) == 3);
}

OUTLINE void pass_arguments(void) {
    REPEAT(3) {
        errno = EDOM;
        CHECK(integers(one, 2 * one, 3 * one, 4 * one, 5 * one, 6 * one) == 654321);
        CHECK(reals(8, 1., 2., 3., 4., 5., 6., 7., 8.) == 12345678);
        CHECK(errno == EDOM);
        if (__builtin_cpu_supports("avx"))
            pass_vectors();
    }
}

static volatile sig_atomic_t handled;

static void handle(int number) {
    handled++;
    TEN(in_handler();)
    KEEP();
}

OUTLINE void many_places(void) { /* NOLINT(readability-function-size) */
    TEN(TEN(TEN(from_many_places(); from_many_places(); from_many_places(); from_many_places();
                from_many_places();)))
    KEEP();
}

/* The handler interrupts hooks, and tables that are growing. */
OUTLINE void call_under_signals(void) {
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    REPEAT(200)
    many_places();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    raise(SIGALRM);
    truth("in_handler", 10.0 * handled);
}

static jmp_buf landing;

OUTLINE void jumper(long depth) {
    if (depth)
        jumper(depth - one);
    else if (one)
        longjmp(landing, 1);
    KEEP();
}

static ucontext_t outside, inside;

static void fiber(void) {
    for (;;) {
        in_fiber();
        swapcontext(&inside, &outside);
    }
}

OUTLINE void leave_sideways(void) {
    REPEAT(100)
    if (!setjmp(landing))
        jumper(4 * one);
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inside, fiber, 0);
    REPEAT(70)
    swapcontext(&outside, &inside);
}

static void *run_thread(void *unused) {
    REPEAT(11)
    in_thread();
    return NULL;
}

OUTLINE void start_others(const char *program) {
    REPEAT(40) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, run_thread, NULL) == 0);
        pthread_join(thread, NULL);
    }
    for (int children = 0; children < 3; children++) {
        pid_t child = fork();
        REPEAT(1000)
        in_child();
        if (!child)
            _exit(execl(program, program, NULL));
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    for (volatile int is_forking = 0; is_forking < 2; is_forking++) {
        long child = is_forking ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : 1;
        REPEAT(7)
        in_raw_child();
        if (!child)
            _exit(0);
    }
    wait(NULL);
}

OUTLINE void call_plugin(const char *path, int calls) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void (*entry)(int) = (void (*)(int))dlsym(library, "plugin_entry");
    entry(calls);
    dlclose(library);
}

OUTLINE void pause_often(void) {
    REPEAT(60) {
        if (round % 3 == 0) {
            sonde_pause();
            only_in_pause();
        }
        around_pause();
        sonde_resume();
    }
}

int main(int argc, char **argv) {
    if (argc == 1) {
        REPEAT(5)
        after_exec();
        return 0;
    }
    pass_arguments();
    call_under_signals();
    leave_sideways();
    start_others(argv[0]);
    REPEAT(10)
    call_plugin(argv[1 + round % 2], round % 2 ? 3 : 20);
    pause_often();
    struct itimerval timer;
    getitimer(ITIMER_PROF, &timer);
    truth("profiling_timer_us", (double)timer.it_interval.tv_usec);
    fflush(stdout);
    REPEAT(123)
    before_kill();
    raise(SIGKILL);
}
