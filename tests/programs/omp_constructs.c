/* One function for each of OpenMP's ways to wait or to open a region. */
#include "truth.h"

#include <omp.h>
#include <sched.h>
#include <sonde.h>
#include <stdatomic.h>

enum {
    SHORT_INSTANCES = 5000,
    TASKS = 20
};

static omp_lock_t table_lock;
static omp_nest_lock_t tree_lock;
static atomic_int step;
volatile int never;

static void await(int wanted) {
    while (step < wanted)
        sched_yield();
}

/* The other thread is about to wait by the time that this starts to work. */
OUTLINE void hold(void) {
    step = 1;
    await(2);
    SPIN_FOR(0.1);
}

static double approach(void) {
    await(1);
    double start = wall_now();
    step = 2;
    return start;
}

OUTLINE void in_critical(void) {
    step = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        double start = approach();
#pragma omp critical(ledger)
        truth("in_critical", wall_now() - start);
    } else {
#pragma omp critical(ledger)
        hold();
    }
}

OUTLINE void in_lock(void) {
    step = 0;
#pragma omp parallel num_threads(2)
    {
        double start = omp_get_thread_num() ? approach() : 0;
        omp_set_lock(&table_lock);
        if (omp_get_thread_num())
            truth("in_lock", wall_now() - start);
        else
            hold();
        omp_unset_lock(&table_lock);
    }
}

/* Neither a failed try nor taking it again is a wait. */
OUTLINE void without_wait(void) {
    step = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        await(1);
        truth("taken", omp_test_nest_lock(&tree_lock));
        step = 2;
        SPIN_FOR(0.01);
    } else {
        omp_set_nest_lock(&tree_lock);
        omp_set_nest_lock(&tree_lock);
        hold();
        omp_unset_nest_lock(&tree_lock);
        omp_unset_nest_lock(&tree_lock);
    }
}

OUTLINE void in_barrier(void) {
    double waited = 0;
#pragma omp parallel num_threads(2) shared(waited)
    {
        SPIN_FOR(omp_get_thread_num() ? 0 : 0.05);
        double start = wall_now();
#pragma omp barrier
#pragma omp atomic
        waited += wall_now() - start;
    }
    truth("in_barrier", waited);
}

OUTLINE void task_work(void) {
    SPIN_FOR(0.005);
}

OUTLINE void with_tasks(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        {
            for (int i = 0; i < TASKS; i++) {
#pragma omp task
                task_work();
            }
#pragma omp taskwait
#pragma omp taskloop num_tasks(4)
            for (int i = 0; i < 4; i++)
                task_work();
        }
#pragma omp master
        for (int i = 0; i < TASKS; i++) {
#pragma omp task
            task_work();
        }
    }
}

OUTLINE void nested_work(void) {
    SPIN_FOR(0.03);
}

OUTLINE void inner(void) {
#pragma omp parallel num_threads(2)
    {
        nested_work();
        step++;
    }
    step++;
}

OUTLINE void outer(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        inner();
        step++;
    }
    omp_set_max_active_levels(1);
}

OUTLINE void many_short(void) {
    for (int i = 0; i < SHORT_INSTANCES; i++) {
#pragma omp parallel if (never)
        step++;
    }
    truth("many_short", SHORT_INSTANCES);
}

static atomic_long sum;

OUTLINE void dynamic_loop(void) {
#pragma omp parallel for num_threads(2) schedule(dynamic, 3)
    for (int i = 0; i < 100; i++)
        sum += i;
}

OUTLINE void runtime_loop(void) {
#pragma omp parallel for num_threads(2) schedule(runtime)
    for (int i = 0; i < 100; i += 7)
        sum += i;
}

OUTLINE void ordered_loop(void) {
#pragma omp parallel for num_threads(2) schedule(static, 1) ordered
    for (int i = 0; i < 6; i++) {
#pragma omp ordered
        sum = sum * 2 + i;
    }
}

OUTLINE void sections(void) {
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        sum += 1000;
#pragma omp section
        sum += 2000;
    }
}

OUTLINE void task_reduction(void) {
    long part = 0;
#pragma omp parallel num_threads(2) reduction(task, + : part)
    {
        int copied;
#pragma omp single copyprivate(copied)
        copied = 5;
#pragma omp task in_reduction(+ : part)
        part += copied;
    }
    sum += part;
}

OUTLINE void paused(void) {
#pragma omp parallel num_threads(2)
    step++;
}

int main(void) {
    omp_init_lock(&table_lock);
    omp_init_nest_lock(&tree_lock);
    in_critical();
    in_lock();
    without_wait();
    in_barrier();
    with_tasks();
    outer();
    many_short();
    dynamic_loop();
    runtime_loop();
    ordered_loop();
    sections();
    task_reduction();
    sonde_pause();
    paused();
    sonde_resume();
    truth("sum", (double)sum);
}
