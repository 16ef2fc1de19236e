#include "runtime/tick.h"

#include "runtime/exit_time.h"

#include <sys/prctl.h>
#include <sys/resource.h>

/* The calling thread's CPU clocks, as the kernel's tick counts them and without the rescaling that
 * getrusage applies: user and system time, and user time alone. */
#define CLOCK_TICKED_TOTAL ((clockid_t)-4)
#define CLOCK_TICKED_USER ((clockid_t)-3)

/* User and system time are sampled apart, so that neither is charged to the other's stack. */
struct meter {
    uint64_t seen_ns;
    uint64_t phase_ns; /* within the interval */
};

/* The thread's exact CPU time at its last tick, and how often it had slept by then. */
struct exact_reading {
    uint64_t cpu_ns;
    long sleeps;
    uint64_t ticks_awake; /* since its start or its last sleep */
};

/* Exact times leave out the end of a stretch, after its last tick: so only long ones use them. */
#define LONG_STRETCH_TICKS 24
/* A thread that ran so much longer than its ticks say has dodged them, and is not corrected. */
#define LARGEST_CORRECTION_NS UINT64_C(40000000)

struct ticker {
    bool running;
    int timer;
    struct meter user, system;
    struct exact_reading exact;
    uint64_t recorded_user_ns, copied_at_ns;
    struct stack_copier copier;
};

static THREAD_LOCAL struct ticker this_ticker;
static _Atomic uint64_t tickers_started;
static void (*_Atomic glibc_handler)(int, siginfo_t *, void *);

SYSTEM_DEFINE_SIGNAL_RETURN(tick_return);

static uint64_t advance(struct meter *meter, uint64_t now_ns) {
    uint64_t ticked_ns = now_ns > meter->seen_ns ? now_ns - meter->seen_ns : 0;
    meter->seen_ns += ticked_ns;
    return ticked_ns;
}

/* The kernel charges a whole tick to whichever thread it meets, which on a shared CPU is several
 * percent off. A thread that has not slept since its last tick ran on from there, so the time in
 * between is known exactly. Around a sleep, only the whole tick is free of bias. */
static uint64_t correct(struct exact_reading *last, uint64_t ticked_ns) {
    struct rusage usage = {0};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    struct exact_reading now = {link_read_clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw};
    uint64_t exact_ns = now.cpu_ns - last->cpu_ns;
    now.ticks_awake = now.sleeps == last->sleeps ? last->ticks_awake + 1 : 1;
    bool ran_on = now.ticks_awake > LONG_STRETCH_TICKS;
    *last = now;
    return ran_on && exact_ns <= ticked_ns + LARGEST_CORRECTION_NS ? exact_ns : ticked_ns;
}

/* Returns the time that a sample now stands for. */
static uint32_t release(struct meter *meter, uint64_t due_ns, uint64_t interval_ns) {
    if (interval_ns) {
        due_ns += meter->phase_ns;
        meter->phase_ns = due_ns % interval_ns;
        due_ns -= meter->phase_ns;
    }
    return due_ns < UINT32_MAX ? (uint32_t)due_ns : UINT32_MAX;
}

static void stop(struct ticker *ticker) {
    if (ticker->running) {
        ticker->running = false;
        system_call(SYS_timer_delete, ticker->timer);
    }
}

static void take_tick(struct ticker *ticker, const ucontext_t *context) {
    if (!link_is_open()) {
        stop(ticker);
        return;
    }
    struct channel *channel = link_to_collector.channel;
    uint64_t user_now_ns = link_read_clock_ns(CLOCK_TICKED_USER);
    uint64_t total_now_ns = link_read_clock_ns(CLOCK_TICKED_TOTAL);
    uint64_t ticked_system_ns = advance(&ticker->system, total_now_ns - user_now_ns);
    uint64_t ticked_ns = advance(&ticker->user, user_now_ns) + ticked_system_ns;
    if (!ticked_ns)
        return;
    exit_time_count_seen(ticked_system_ns);
    /* Threads that share a CPU have all its ticks between them, so their sum is right as it is.
     * Corrected, the lucky would be cut down, and the unlucky have too few ticks to be made up. */
    uint64_t due_ns = tickers_started == 1 ? correct(&ticker->exact, ticked_ns) : ticked_ns;
    uint64_t due_system_ns = (uint64_t)((unsigned __int128)due_ns * ticked_system_ns / ticked_ns);
    uint32_t user_ns = release(&ticker->user, due_ns - due_system_ns, channel->interval_ns);
    uint32_t system_ns = release(&ticker->system, due_system_ns, channel->interval_ns);
    if (channel->state != CHANNEL_RECORDING || (!user_ns && !system_ns))
        return;
    /* Most ticks are perf's, and the collector would only throw their copies away. */
    ticker->recorded_user_ns += user_ns;
    if (!system_ns && ticker->recorded_user_ns > channel->perf_age_ns &&
        stack_copy_fits(&ticker->copier, context, channel->perf_copy_size))
        return;
    struct wire_tick *tick =
        stack_copy_take(&ticker->copier, context, total_now_ns - ticker->copied_at_ns);
    ticker->copied_at_ns = total_now_ns;
    if (!tick) {
        channel->lost_ticks++;
        return;
    }
    tick->user_ns = user_ns;
    tick->system_ns = system_ns;
    context_read_registers(context, tick->registers);
    system_call(SYS_getcpu, &tick->cpu);
    if (channel->reports_mappings)
        system_call(SYS_prctl, PR_GET_NAME, tick->name);
    pool_publish(&link_to_collector.stacks, tick);
}

/* The ticker comes with the signal, since the thread's own storage may be switched out. */
static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code == SI_TIMER)
        take_tick(info->si_value.sival_ptr, context);
    else if (glibc_handler)
        glibc_handler(number, info, context);
}

void tick_install_handler(void) {
    struct system_signal_action action = {0};
    system_call(SYS_rt_sigaction, TICK_SIGNAL, NULL, &action, sizeof action.mask);
    if (action.handler == on_signal)
        return;
    if (action.flags & SA_SIGINFO && (uintptr_t)action.handler > (uintptr_t)SIG_IGN)
        glibc_handler = action.handler;
    action = (struct system_signal_action){
        on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | SYSTEM_SA_RESTORER, tick_return,
        UINT64_MAX};
    system_call(SYS_rt_sigaction, TICK_SIGNAL, &action, NULL, sizeof action.mask);
}

void tick_set_stack(uintptr_t low, uintptr_t high) {
    this_ticker.copier = (struct stack_copier){low, high};
}

const struct stack_copier *tick_stack(void) {
    return &this_ticker.copier;
}

bool tick_start(bool is_new) {
    struct ticker *ticker = &this_ticker;
    uint64_t interval_ns = link_to_collector.channel->interval_ns;
    *ticker = (struct ticker){.copier = ticker->copier};
    if (!is_new) {
        ticker->user.seen_ns = link_read_clock_ns(CLOCK_TICKED_USER);
        ticker->system.seen_ns = link_read_clock_ns(CLOCK_TICKED_TOTAL) - ticker->user.seen_ns;
    }
    /* At a random phase, threads that are shorter than the interval get their share. */
    if (interval_ns)
        ticker->user.phase_ns = ticker->system.phase_ns =
            (link_now_ns() * UINT64_C(0x9e3779b97f4a7c15) >> 20) % interval_ns;

    struct sigevent event = {.sigev_value.sival_ptr = ticker,
                             .sigev_signo = TICK_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = (pid_t)system_call(SYS_gettid)};
    if (system_call(SYS_timer_create, CLOCK_TICKED_TOTAL, &event, &ticker->timer) != 0)
        return false;
    ticker->running = true;
    tickers_started++;
    struct itimerspec every_tick = {{.tv_nsec = 1000}, {.tv_nsec = 1000}};
    system_call(SYS_timer_settime, ticker->timer, is_new ? TIMER_ABSTIME : 0, &every_tick);
    return true;
}

void tick_stop(void) {
    stop(&this_ticker);
}

void tick_forget(void) {
    this_ticker.running = false;
    tickers_started = 0;
}
