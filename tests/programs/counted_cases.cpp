// Usage: counted_cases PLUGIN
// Loops that are hard to copy. Each adds up its own iterations, and the sums are printed as truth,
// with a checksum of all that the loops worked out.
#include "truth.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <dlfcn.h>
#include <immintrin.h>
#include <map>
#include <string>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define KERNEL extern "C" __attribute__((noinline))
#define MIX(x) ((x) = ((x) ^ (x) >> 7) * 6364136223846793005UL + 1)

extern "C" uint64_t in_library(long trips, uint64_t x);

namespace {
using kernel = uint64_t (*)(long, uint64_t);

// The cases take turns, so that no gap in the samples hides one. In all its rounds, the quickest
// has 20 samples or more.
const int ROUNDS = 4;
const long ENTRIES = 1000;
const long MANY_ENTRIES = 4 * ENTRIES;
std::map<std::string, long> iterations;
volatile long trips_each = 1003;
uint64_t checksum;
std::jmp_buf way_out;
std::atomic<long> handled;

uint64_t repeat(kernel function, long entries) {
    uint64_t x = 1;
    for (long entry = 0; entry < entries; entry++)
        x = function(trips_each, x);
    return x;
}

void tell(const char *name, long entries) {
    iterations[name] += entries * trips_each;
}

void run(const char *name, kernel function) {
    checksum += repeat(function, MANY_ENTRIES);
    tell(name, MANY_ENTRIES);
}
} // namespace

KERNEL uint64_t in_threads(long trips, uint64_t x) {
    for (long i = 0; i < trips; i++)
        MIX(x);
    return x;
}

KERNEL uint64_t in_children(long trips, uint64_t x) {
    for (long i = 0; i < trips; i++)
        MIX(x) += 2;
    return x;
}

KERNEL void leave_at(long left, bool throws) {
    if (left == 1 && throws)
        throw 1;
    if (left == 1)
        std::longjmp(way_out, 1); // NOLINT(cert-err52-cpp)
}

KERNEL uint64_t catches(long trips, uint64_t x) {
    for (long i = 0; i < trips; i++) {
        try {
            leave_at(trips - i, true);
            MIX(x);
        } catch (int thrown) {
            x += thrown;
        }
    }
    return x;
}

KERNEL uint64_t is_left(long trips, uint64_t x, bool throws) {
    for (long i = 0; i < trips; i++) {
        checksum += MIX(x);
        leave_at(trips - i, throws);
    }
    return x;
}

KERNEL uint64_t leaves_both_ways(long trips, uint64_t x) {
    try {
        is_left(trips, x, true);
    } catch (int) {
        if (!setjmp(way_out)) // NOLINT(cert-err52-cpp)
            is_left(trips, checksum, false);
    }
    return checksum;
}

KERNEL uint64_t switches(long trips, uint64_t x) {
    for (long i = 0; i < trips; i++) {
        switch (i & 7) {
        case 0:
            MIX(x);
            break;
        case 1:
            x += 17;
            break;
        case 2:
            x ^= x >> 3;
            break;
        case 3:
            x *= 5;
            break;
        case 4:
            x -= i;
            break;
        case 5:
            x = ~x;
            break;
        case 6:
            x ^= x << 9;
            break;
        default:
            x += x >> 11;
        }
    }
    return x;
}

KERNEL uint64_t interrupted(long trips, uint64_t x) {
    for (long i = 0; i < trips; i++)
        MIX(x) += 3;
    return x;
}

// The carry is in use from one iteration to the next, and so is the red zone.
KERNEL uint64_t keeps_flags(long trips, uint64_t x) {
    __asm__("mov %0, -8(%%rsp); clc\n"
            "1: adc -8(%%rsp), %0; rcl %0; adc %1, %0; rcl %0; dec %1; jnz 1b"
            : "+r"(x), "+r"(trips));
    return x;
}

// It has no unwind data, and nothing replaces the flags between its entry and a jump out of it.
__asm__(".text; .globl flags_at_entry; .type flags_at_entry, @function; .p2align 4\n"
        "flags_at_entry: mov %rsi, %rax\n"
        "1: lea 1(%rax,%rax,4), %rax; bswap %rax; lea 3(%rax,%rax,2), %rax; dec %rdi; jnz 1b\n"
        "jmp just_returns; .size flags_at_entry, . - flags_at_entry\n"
        ".type just_returns, @function\n"
        "just_returns: .cfi_startproc; ret; .cfi_endproc; .size just_returns, 1");
extern "C" uint64_t flags_at_entry(long trips, uint64_t x);

KERNEL uint64_t calls_the_kernel(long trips, uint64_t x) {
    for (long i = 0; i < trips; i++)
        MIX(x) += 4;
    long number = 39; // getpid
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11");
    return x;
}

KERNEL __attribute__((target("avx512f"))) uint64_t wide(long trips, uint64_t x) {
    static const uint64_t steps[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    __m512i sums = _mm512_set1_epi64(static_cast<long>(x));
#pragma GCC unroll 1
    for (long i = 0; i < trips; i++) {
        __m512i step = _mm512_maskz_loadu_epi64(static_cast<__mmask8>(i), steps);
        sums = (sums ^ sums >> 7) * 5 + step;
    }
    return _mm512_cvtsi512_si32(sums);
}

namespace {
void run_threads(const char *name, kernel function) {
    for (int round = 0; round < 2; round++) {
        std::thread first(repeat, function, ENTRIES), second(repeat, function, ENTRIES);
        checksum += repeat(function, ENTRIES);
        first.join();
        second.join();
    }
    tell(name, 6 * ENTRIES);
}

void run_children() {
    checksum += repeat(in_children, 1);
    pid_t child = fork();
    checksum += repeat(in_children, ENTRIES);
    if (!child)
        _exit(0);
    waitpid(child, nullptr, 0);
    tell("in_children", 2 * ENTRIES + 1);
}

void run_with_signals() {
    (void)std::signal(SIGALRM, [](int) { handled += repeat(interrupted, 1) != 0; });
    itimerval often = {{0, 200}, {0, 200}}, never = {};
    setitimer(ITIMER_REAL, &often, nullptr);
    checksum += repeat(interrupted, MANY_ENTRIES);
    setitimer(ITIMER_REAL, &never, nullptr);
    tell("interrupted", MANY_ENTRIES + handled.exchange(0));
}

void run_plugin(const char *path) {
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen(path, RTLD_NOW);
        checksum += repeat(reinterpret_cast<kernel>(dlsym(plugin, "in_plugin")), ENTRIES);
        dlclose(plugin);
    }
    tell("in_plugin", 2 * ENTRIES);
}

void run_all(const char *plugin) {
    run_threads("in_threads", in_threads);
    run_threads("flags_at_entry", flags_at_entry);
    run_children();
    run_with_signals();
    run_plugin(plugin);
    run("in_library", in_library);
    checksum += repeat(catches, 2 * ENTRIES);
    tell("catches", 2 * ENTRIES);
    run("switches", switches);
    run("keeps_flags", keeps_flags);
    checksum += repeat(calls_the_kernel, 2 * ENTRIES) + repeat(leaves_both_ways, ENTRIES);
    tell("is_left", 2 * ENTRIES);
    if (__builtin_cpu_supports("avx512f"))
        run("wide", wide);
}
} // namespace

int main(int, char **arguments) {
    for (int round = 0; round < ROUNDS; round++)
        run_all(arguments[1]);
    for (const auto &sum : iterations)
        truth(sum.first.c_str(), static_cast<double>(sum.second));
    printf("checksum %lx\n", checksum);
}
