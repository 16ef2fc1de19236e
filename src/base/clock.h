#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline double clock_to_s(uint64_t time_ns) {
    return (double)time_ns / NS_PER_S;
}

static inline double clock_to_ms(uint64_t time_ns) {
    return (double)time_ns / NS_PER_MS;
}

static inline uint64_t clock_timespec_ns(struct timespec time) {
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* 0 if the clock cannot be read. */
static inline uint64_t clock_read_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return clock_timespec_ns(now);
}

static inline uint64_t clock_now_ns(void) {
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* The period of the kernel's tick. */
static inline uint64_t clock_tick_ns(void) {
    struct timespec tick = {.tv_nsec = 4000000};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}
