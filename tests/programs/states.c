/* Threads in known states. Each reports what the kernel and the clocks say of it. */
#define _GNU_SOURCE
#include "truth.h"

#include <linux/futex.h>
#include <pthread.h>

#include <sonde.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CROWD = 4,
    MANY = 300
};

static atomic_int gate_word, never_word, arrived;
static pthread_spinlock_t spin_lock;
static int pipe_ends[2];

static void tell(const char *name, const char *what, double value) {
    printf("truth %s.%s %.6f\n", name, what, value);
}

static double queued_seconds(void) {
    char text[100] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (file) {
        (void)!fgets(text, sizeof text, file);
        (void)fclose(file);
    }
    return strtod(text + strcspn(text, " "), NULL) * 1e-9;
}

static void tell_totals(const char *name, double begin, double queued_before) {
    double queued = queued_seconds() - queued_before;
    tell(name, "wall", wall_now() - begin);
    tell(name, "queued", queued);
    tell(name, "cpu", cpu_now());
}

static inline __attribute__((always_inline)) void raw_futex(atomic_int *word, long operation,
                                                            long value) {
    register long timeout __asm__("r10") = 0;
    long result = SYS_futex;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(word), "S"(operation), "d"(value), "r"(timeout)
                     : "rcx", "r11", "memory");
}

static OUTLINE void wait_raw(atomic_int *word) {
    while (!*word)
        raw_futex(word, FUTEX_WAIT_PRIVATE, 0);
}

static OUTLINE void read_line(FILE *file) {
    char line[16];
    if (!fgets(line, sizeof line, file))
        exit(1);
}

static OUTLINE void *run(void *argument) {
    const char *name = argument;
    pthread_setname_np(pthread_self(), name);
    FILE *file = strcmp(name, "liner") == 0 ? fdopen(pipe_ends[0], "r") : NULL;
    double begin = wall_now(), queued = queued_seconds();
    arrived++;
    if (file) {
        read_line(file);
    } else if (strcmp(name, "raw") == 0) {
        wait_raw(&gate_word);
    } else if (strcmp(name, "stuck") == 0) {
        wait_raw(&never_word);
    } else if (strcmp(name, "spinner") == 0) {
        pthread_spin_lock(&spin_lock);
        pthread_spin_unlock(&spin_lock);
    } else {
        for (int i = 0; i < 5; i++) {
            SPIN_FOR(0.02);
            usleep(30000);
        }
    }
    tell_totals(name, begin, queued);
    return NULL;
}

static pthread_t start(const char *name) {
    pthread_t thread;
    int before = arrived;
    if (pthread_create(&thread, NULL, run, (void *)name) != 0)
        exit(1);
    while (arrived == before)
        usleep(200);
    return thread;
}

static void open_gate(void) {
    gate_word = 1;
    raw_futex(&gate_word, FUTEX_WAKE_PRIVATE, MANY);
}

static void mixed(void) {
    pthread_spin_init(&spin_lock, 0);
    pthread_spin_lock(&spin_lock);
    pthread_t threads[] = {start("raw"), start("liner"), start("spinner"), start("napper")};
    usleep(400000);
    pthread_spin_unlock(&spin_lock);
    open_gate();
    (void)!write(pipe_ends[1], "\n", 1);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
}

static pthread_barrier_t barrier;
static double finished_at[CROWD];

static void *crowd_member(void *finished) {
    pthread_setname_np(pthread_self(), "member");
    SPIN_FOR(0.08);
    *(double *)finished = wall_now();
    return NULL;
}

static int compare_times(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* For one CPU. */
static void crowd(void) {
    double begin = wall_now();
    SPIN_FOR(0.2);
    double crowded_at = wall_now();
    pthread_t threads[CROWD];
    for (size_t i = 0; i < CROWD; i++)
        pthread_create(&threads[i], NULL, crowd_member, &finished_at[i]);
    for (size_t i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
    qsort(finished_at, CROWD, sizeof *finished_at, compare_times);
    truth("serial", crowded_at - begin + finished_at[CROWD - 1] - finished_at[CROWD - 2]);
    truth("crowded", finished_at[CROWD - 2] - crowded_at);
    truth("cpu", seconds(CLOCK_PROCESS_CPUTIME_ID));
}

static void *park(void *unused) {
    pthread_barrier_wait(&barrier);
    wait_raw(&gate_word);
    return unused;
}

static void many(void) {
    pthread_t threads[MANY];
    pthread_barrier_init(&barrier, NULL, MANY + 1);
    for (size_t i = 0; i < MANY; i++)
        if (pthread_create(&threads[i], NULL, park, NULL) != 0)
            exit(1);
    pthread_barrier_wait(&barrier);
    truth("pid", getpid());
    (void)fflush(stdout);
    pause();
}

static void *live_briefly(void *unused) {
    char name[16];
    (void)snprintf(name, sizeof name, "%d", gettid());
    double begin = wall_now();
    usleep(20000);
    SPIN_FOR(0.001);
    tell(name, "wall", wall_now() - begin);
    return unused;
}

static void brief(void) {
    pthread_t threads[MANY];
    for (size_t i = 0; i < MANY; i++) {
        if (pthread_create(&threads[i], NULL, live_briefly, NULL) != 0)
            exit(1);
        usleep(1000);
    }
    for (size_t i = 0; i < MANY; i++)
        pthread_join(threads[i], NULL);
}

static void *drip(void *unused) {
    for (int i = 0; i < 300; i++) {
        usleep(1500);
        (void)!write(pipe_ends[1], "\n", 1);
    }
    return unused;
}

static void short_blocks(void) {
    pthread_t thread;
    FILE *file = fdopen(pipe_ends[0], "r");
    pthread_create(&thread, NULL, drip, NULL);
    double begin = wall_now(), queued = queued_seconds();
    for (int i = 0; i < 300; i++)
        read_line(file);
    tell_totals("main", begin, queued);
    pthread_join(thread, NULL);
}

static void paused(void) {
    pthread_t thread = start("raw");
    usleep(150000);
    sonde_pause();
    double begin = wall_now();
    usleep(300000);
    truth("paused", wall_now() - begin);
    sonde_resume();
    usleep(150000);
    open_gate();
    pthread_join(thread, NULL);
}

/* Where Yama is in force, only an ancestor may otherwise look at its threads. */
static void stuck(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    start("stuck");
    usleep(300000);
    truth("pid", getpid());
    (void)fflush(stdout);
    read_line(fdopen(pipe_ends[0], "r"));
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"mixed", mixed}, {"crowd", crowd},   {"many", many},  {"short", short_blocks},
                 {"stuck", stuck}, {"paused", paused}, {"brief", brief}};
    if (count != 2 || pipe(pipe_ends) != 0)
        return 1;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (strcmp(words[1], modes[i].name) == 0)
            modes[i].run();
}
