#include "runtime/threads.h"

#include "runtime/exit_time.h"
#include "runtime/link.h"
#include "runtime/mappings.h"
#include "runtime/signal_stack.h"
#include "runtime/start.h"
#include "runtime/tick.h"

#include <errno.h>
#include <sys/prctl.h>

enum {
    MAIN_STACK_REACH = 64 << 20, /* the kernel maps nothing this close below the first stack */
    OUTER_FRAMES_SIZE = 2048,    /* the C library's and others' frames above a thread's function */
    DESCRIPTOR_ROOM = 8192,      /* a thread's descriptor lies within this of its stack's top */
};

extern void *__libc_stack_end;

struct ids {
    uint32_t pid, tid;
};

/* Handed to a new thread in its signal stack. */
struct launch {
    void *(*function)(void *);
    int (*c11_function)(void *);
    void *argument;
    size_t stack_size;
    struct ids parent;
};

static pthread_key_t end_key;
static atomic_bool made_threads;
static THREAD_LOCAL struct ids this_thread;
static THREAD_LOCAL bool has_signal_stack;

static void announce(enum wire_kind kind, struct ids parent) {
    struct wire_thread *record = link_take(&link_to_collector.events, kind, sizeof *record);
    if (!record)
        return;
    this_thread = (struct ids){record->header.pid, record->header.tid};
    record->parent_pid = parent.pid;
    record->parent_tid = parent.tid;
    system_call(SYS_prctl, PR_GET_NAME, record->name);
    pool_publish(&link_to_collector.events, record);
}

static void end_thread(void *value) {
    /* The destructors of the program's keys follow this one. A second round comes after them. */
    if (value == &end_key && pthread_setspecific(end_key, &this_thread) == 0)
        return;
    tick_stop();
    signal_stack_remove();
    has_signal_stack = false;
    if (!link_is_open())
        return;
    exit_time_thread_ends();
    if (link_to_collector.channel->reports_mappings)
        announce(WIRE_THREAD_END, this_thread);
}

/* Without a timer (RLIMIT_SIGPENDING), the collector must not count on this thread's ticks. */
static void start_ticking(bool is_new) {
    if (!has_signal_stack || !tick_start(is_new))
        announce(WIRE_NO_TICKS, this_thread);
}

static void adopt_signal_stack(void *stack) {
    has_signal_stack = stack;
    if (stack)
        signal_stack_install(stack);
    pthread_setspecific(end_key, &end_key);
}

static void start_forked_child(void) {
    int saved_errno = errno;
    tick_forget();
    signal_stack_reset_after_fork();
    if (link_is_open()) {
        announce(WIRE_THREAD, this_thread);
        mappings_reset_after_fork(made_threads);
        exit_time_start(true);
        start_ticking(true);
    }
    errno = saved_errno;
}

void threads_start_first(void) {
    pthread_key_create(&end_key, end_thread);
    pthread_atfork(NULL, NULL, start_forked_child);
    announce(WIRE_IMAGE, this_thread);
    mappings_report_initial();
    uintptr_t top = (uintptr_t)__libc_stack_end + sizeof(void *);
    tick_set_stack(top - MAIN_STACK_REACH, top);
    tick_install_handler();
    adopt_signal_stack(signal_stack_take());
    exit_time_start(false);
    start_ticking(false);
}

static struct launch begin_thread(void *signal_stack) {
    struct launch launch = *(struct launch *)signal_stack;
    uintptr_t descriptor = (uintptr_t)pthread_self();
    uintptr_t top = (uintptr_t)__builtin_frame_address(0) + OUTER_FRAMES_SIZE;
    tick_set_stack(descriptor + DESCRIPTOR_ROOM - launch.stack_size,
                   top < descriptor ? top : descriptor);
    announce(WIRE_THREAD, launch.parent);
    /* With its first thread, glibc has installed its own handler. */
    tick_install_handler();
    adopt_signal_stack(signal_stack);
    start_ticking(true);
    return launch;
}

/* These end in a jump, and so leave no frame in the thread's stacks. */
static void *run_thread(void *signal_stack) {
    struct launch launch = begin_thread(signal_stack);
    return launch.function(launch.argument);
}

static int run_c11_thread(void *signal_stack) {
    struct launch launch = begin_thread(signal_stack);
    return launch.c11_function(launch.argument);
}

/* NULL if the thread is to start as it would without Sonde. */
static struct launch *prepare(struct launch launch, const pthread_attr_t *attributes) {
    made_threads = true;
    struct launch *stored = link_is_open() ? signal_stack_take() : NULL;
    if (!stored)
        return NULL;
    /* Attributes without a size give the default. */
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &launch.stack_size);
    pthread_attr_destroy(&defaults);
    launch.parent = this_thread;
    *stored = launch;
    return stored;
}

static int conclude(struct launch *launch, int failure) {
    if (failure)
        signal_stack_give_back(launch);
    tick_install_handler();
    return failure;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                   void *(*function)(void *), void *restrict argument) {
    __typeof__(pthread_create) *next = start_next_functions()->pthread_create;
    struct launch *launch = prepare((struct launch){function, NULL, argument}, attributes);
    return launch ? conclude(launch, next(thread, attributes, run_thread, launch))
                  : next(thread, attributes, function, argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    __typeof__(thrd_create) *next = start_next_functions()->thrd_create;
    struct launch *launch = prepare((struct launch){NULL, function, argument}, NULL);
    return launch ? conclude(launch, next(thread, run_c11_thread, launch))
                  : next(thread, function, argument);
}
