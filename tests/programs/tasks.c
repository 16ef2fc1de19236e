/* Well-formed uses of sonde.h. The first argument chooses one. */
#include "truth.h"

#include <pthread.h>
#include <sonde.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each prints its running total, so the last line is the truth. */
#define DEFINE_WORK(name)                                                                          \
    OUTLINE static void name(double duration) {                                                    \
        static double spent;                                                                       \
        TIMED(spent, SPIN_FOR(duration));                                                          \
        truth(#name, spent);                                                                       \
    }
DEFINE_WORK(wanted)
DEFINE_WORK(unwanted)
DEFINE_WORK(in_event)
DEFINE_WORK(in_fit)
DEFINE_WORK(in_solve)
DEFINE_WORK(in_write)

static void on_two_threads(void *(*function)(void *), void *first, void *second) {
    pthread_t other;
    pthread_create(&other, NULL, function, second);
    function(first);
    pthread_join(other, NULL);
}

static const struct {
    const char *name;
    double duration;
    int count;
} sizes[] = {{"50us", 50e-6, 1000}, {"500us", 500e-6, 50}, {"5ms", 5e-3, 15}, {"50ms", 50e-3, 1}};
enum {
    LONGEST = 3
};
static double spins_per_second;
static int rounds;

static void run_task(int size) {
    unsigned long spins = (unsigned long)(sizes[size].duration * spins_per_second);
    SONDE_TASK(sizes[size].name);
    SPIN(spins);
}

/* The order is shuffled, so that nothing keeps step with a sampler. Reading the CPU clock invites a
 * busy kernel to switch threads, which would hide short tasks from its tick. So the longest tasks
 * are timed, and the others share the rest of the time by their work. */
static void *run_sizes(void *totals) {
    double *spent = totals, start = cpu_now(), work = 0;
    unsigned long random = (unsigned long)totals;
    for (int round = 0; round < rounds; round++) {
        int left[LONGEST + 1], all = 0;
        for (int i = 0; i <= LONGEST; i++)
            all += left[i] = sizes[i].count;
        for (; all; all--) {
            random = random * 6364136223846793005UL + 1442695040888963407UL;
            int size = 0, pick = (int)((random >> 33) % (unsigned)all);
            while (size < LONGEST && pick >= left[size])
                pick -= left[size++];
            left[size]--;
            if (size == LONGEST)
                TIMED(spent[LONGEST], run_task(size));
            else
                run_task(size);
        }
    }
    double rest = cpu_now() - start - spent[LONGEST];
    for (int i = 0; i < LONGEST; i++)
        work += sizes[i].duration * sizes[i].count;
    for (int i = 0; i < LONGEST; i++)
        spent[i] = rest * sizes[i].duration * sizes[i].count / work;
    return NULL;
}

static void mixed_sizes(int round_count) {
    double spent[2][LONGEST + 1] = {{0}};
    for (int trial = 0; trial < 5; trial++) {
        double calibration = 0;
        TIMED(calibration, SPIN(3e6));
        if (3e6 / calibration > spins_per_second)
            spins_per_second = 3e6 / calibration;
    }
    rounds = round_count;
    double start = ticked_now();
    on_two_threads(run_sizes, spent[0], spent[1]);
    truth("ticked", ticked_now() - start);
    for (int i = 0; i <= LONGEST; i++)
        truth(sizes[i].name, spent[0][i] + spent[1][i]);
}

static void nested(void) {
    unwanted(0.05);
    for (int event = 1; event <= 10; event++) {
        sonde_frame_begin();
        sonde_task_begin("event");
        in_event(0.01);
        {
            SONDE_TASK("fit");
            in_fit(0.01);
            SONDE_TASK("solve");
            in_solve(0.01);
        }
        sonde_task_end();
        sonde_task_begin("write");
        in_write(0.01);
        sonde_task_begin("solve");
        sonde_task_end();
        sonde_task_end();
        sonde_frame_end();
    }
    unwanted(0.05);
}

/* Each duration lies between the clock's readings inside the task and those outside it. */
static void sleeps(void) {
    for (int i = 0; i < 200; i++) {
        double outer = wall_now();
        sonde_task_begin("sleep");
        double inner = wall_now();
        usleep(i % 50 == 7 ? 100 * i : 10 * (i * 37 % 200));
        inner = wall_now() - inner;
        sonde_task_end();
        printf("bounds %.9f %.9f\n", inner, wall_now() - outer);
    }
}

static void *work_for_frame(void *total) {
    TIMED(*(double *)total, SPIN_FOR(*(double *)total));
    return NULL;
}

static void shared_frames(void) {
    for (int frame = 1; frame <= 4; frame++) {
        double own = 0.01, workers = 0.04 * frame;
        sonde_frame_begin();
        on_two_threads(work_for_frame, &own, &workers);
        printf("truth frame%d %f\n", frame, own + workers - 0.01 - 0.04 * frame);
    }
}

static void frame_in_child(void) {
    double start = wall_now();
    if (!fork()) {
        sonde_frame_begin();
        usleep(50000);
        exit(0);
    }
    wait(NULL);
    truth("child", wall_now() - start);
    usleep(300000);
}

static void pauses(double long_pause) {
    in_event(0.1);
    for (int i = 0; i < 10; i++) {
        sonde_pause();
        sonde_task_begin("hidden");
        sonde_mark("hidden");
        unwanted(0.01);
        sonde_task_end();
        if (i == 2)
            usleep((unsigned)(long_pause * 1e6));
        sonde_resume();
        SONDE_TASK("shown");
        wanted(0.03);
    }
}

/* Takes a step for each line of input, and resumes all the while. */
static void insistent(void) {
    for (char line[16]; puts("ready"), fflush(stdout), fgets(line, sizeof line, stdin);) {
        sonde_resume();
        SONDE_TASK(line[0] == 'w' ? "shown" : "hidden");
        (line[0] == 'w' ? wanted : unwanted)(0.1);
    }
}

static void *name_and_mark(void *name) {
    sonde_thread_name(name);
    SPIN_FOR(0.1);
    sonde_mark(name);
    return NULL;
}

static void *many_tasks(void *count) {
    char name[] = "task ?";
    for (long i = 0; i < *(long *)count; i++) {
        name[5] = (char)('0' + i % 4);
        SONDE_TASK(name);
    }
    return NULL;
}

int main(int count, char **arguments) {
    const char *use = count > 1 ? arguments[1] : "";
    double number = count > 2 ? strtod(arguments[2], NULL) : 0;
    if (!strcmp(use, "sizes"))
        mixed_sizes((int)number);
    if (!strcmp(use, "nested"))
        nested();
    if (!strcmp(use, "sleeps"))
        sleeps();
    if (!strcmp(use, "frames"))
        shared_frames();
    if (!strcmp(use, "child"))
        frame_in_child();
    if (!strcmp(use, "pauses"))
        pauses(number);
    if (!strcmp(use, "insistent"))
        insistent();
    if (!strcmp(use, "names"))
        on_two_threads(name_and_mark, "reader", "a worker with a name past the kernel's limit");
    if (!strcmp(use, "many"))
        on_two_threads(many_tasks, &(long){(long)number / 2}, &(long){(long)number / 2});
    for (long i = 0; !strcmp(use, "threads") && i < (long)number; i++)
        on_two_threads(many_tasks, &(long){0}, &(long){1});
}
