/* Waits once in each primitive of C++, and leaves a wait by an exception. */
#include "truth.h"
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <functional>
#include <future>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unistd.h>

namespace {
std::mutex mutex;
std::shared_mutex shared;
std::condition_variable condition;
bool is_ready;
std::promise<void> *promise;
std::atomic<int> word;
std::latch latch(1);
pthread_t waiter;

bool is_asleep(int thread) {
    std::string text;
    std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), text);
    return text.find(") S") != std::string::npos;
}

void try_out(const std::string &name, void (*wait)(), const std::function<void()> &release) {
    std::atomic<int> id = 0;
    std::thread thread([&] {
        double begin_s = wall_now();
        id = gettid();
        wait();
        double end_s = wall_now();
        while (wall_now() < end_s + 0.004)
            continue;
        truth(("most_" + name).c_str(), end_s - begin_s);
    });
    waiter = thread.native_handle();
    while (!id || !is_asleep(id))
        usleep(100);
    double seen_s = wall_now();
    usleep(2000);
    double least_s = wall_now() - seen_s;
    release();
    thread.join();
    truth(("least_" + name).c_str(), least_s);
}

void throw_up(int /*number*/) {
    throw std::exception();
}
} // namespace

extern "C" {
OUTLINE void in_mutex() {
    const std::lock_guard guard(mutex);
}
OUTLINE void in_shared_mutex() {
    const std::shared_lock guard(shared);
}
OUTLINE void in_condition() {
    std::unique_lock guard(mutex);
    condition.wait(guard, [] { return is_ready; });
}
OUTLINE void in_future() {
    promise->get_future().wait();
}
OUTLINE void in_atomic() {
    word.wait(0);
}
OUTLINE void in_latch() {
    latch.wait();
}

OUTLINE void in_exception() {
    try {
        pause();
    } catch (const std::exception &) {
        puts("caught from a signal handler");
    }
}
}

/* The first call throws, so the second must run. */
static void throw_through_once() {
    static std::once_flag flag;
    try {
        std::call_once(flag, [] { throw std::exception(); });
    } catch (const std::exception &) {
        std::call_once(flag, [] { puts("once ran again"); });
    }
}

int main() {
    mutex.lock();
    try_out("in_mutex", in_mutex, [] { mutex.unlock(); });
    shared.lock();
    try_out("in_shared_mutex", in_shared_mutex, [] { shared.unlock(); });
    try_out("in_condition", in_condition, [] {
        const std::lock_guard guard(mutex);
        is_ready = true;
        condition.notify_one();
    });
    std::promise<void> made;
    promise = &made;
    try_out("in_future", in_future, [] { promise->set_value(); });
    try_out("in_atomic", in_atomic, [] {
        word = 1;
        word.notify_one();
    });
    try_out("in_latch", in_latch, [] { latch.count_down(); });
    struct sigaction action = {};
    action.sa_handler = throw_up;
    sigaction(SIGUSR1, &action, nullptr);
    try_out("in_exception", in_exception, [] { pthread_kill(waiter, SIGUSR1); });
    throw_through_once();
}
