// A small event-loop framework that is profiled through sonde/auditor.h.
//
// Each event runs through nested sequences of algorithms. They all spend their time in one
// function, as real ones share their libraries, so only the tasks tell them apart:
//
//     sonde collect hotspots --start-paused -- ./event_loop --start-event 100 --stop-event 500
//     sonde report tasks
#include <sonde/auditor.h>

#include <charconv>
#include <cstdio>
#include <ctime>
#include <string_view>
#include <vector>

namespace {

constexpr const char *usage =
    "usage: event_loop [--events N] [--start-event N] [--stop-event N] [--include NAME]...\n"
    "                  [--exclude NAME]... [--delimiter TEXT] [--frame-rate N] [--timing]\n"
    "--timing prints the CPU seconds of each algorithm in each event, without its members.\n";

struct Algorithm {
    const char *name;
    unsigned cost; // its own, in units of about 0.1 ms
    std::vector<Algorithm> members;
};

std::vector<Algorithm> configure_job() {
    const Algorithm tracking{"Tracking", 1, {{"Seed", 2, {}}, {"Fit", 8, {}}}};
    return {{"Reconstruction", 1, {{"Decode", 2, {}}, tracking, {"Calorimetry", 4, {}}}},
            {"Output", 1, {{"Monitor", 3, {}}, {"Write", 2, {}}}}};
}

struct Options {
    unsigned long events = 600;
    bool timing = false;
    std::vector<const char *> included, excluded;
    sonde_auditor_options auditor = sonde_auditor_defaults();
};

bool parse_number(std::string_view text, unsigned long &number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
}

bool parse_option(std::string_view name, const char *value, Options &options) {
    if (name == "--events")
        return parse_number(value, options.events);
    if (name == "--start-event")
        return parse_number(value, options.auditor.start_event);
    if (name == "--stop-event")
        return parse_number(value, options.auditor.stop_event);
    if (name == "--frame-rate")
        return parse_number(value, options.auditor.frame_rate);
    if (name == "--include")
        options.included.push_back(value);
    else if (name == "--exclude")
        options.excluded.push_back(value);
    else if (name == "--delimiter")
        options.auditor.delimiter = value;
    else
        return false;
    return true;
}

bool parse_options(char **words, Options &options) {
    while (*words) {
        const std::string_view name = *words++;
        if (name == "--timing") {
            options.timing = true;
        } else if (!*words || !parse_option(name, *words++, options)) {
            std::fprintf(stderr, "event_loop: %s is unknown, or lacks a valid value\n%s",
                         name.data(), usage);
            return false;
        }
    }
    options.included.push_back(nullptr);
    options.excluded.push_back(nullptr);
    options.auditor.included = options.included.data();
    options.auditor.excluded = options.excluded.data();
    return true;
}

double cpu_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

// Events differ in size, around a mean of 40,000.
unsigned long size_of(unsigned long event) {
    return 20000 + event * event * 7919 % 40001;
}

__attribute__((noinline)) double compute(double state, unsigned long steps) {
    for (unsigned long step = 0; step < steps; step++)
        state = 3.9 * state * (1 - state);
    return state;
}

class EventLoop {
  public:
    explicit EventLoop(const Options &options) : options_(options) {
        sonde_auditor_init(&auditor_, &options.auditor);
    }

    double run(const std::vector<Algorithm> &job) {
        for (event_ = 1; event_ <= options_.events; event_++) {
            sonde_auditor_event(&auditor_);
            measure("Read", 6); // the framework's own work, which is in no algorithm
            for (const Algorithm &algorithm : job)
                execute(algorithm);
        }
        sonde_auditor_finish(&auditor_);
        return state_;
    }

  private:
    void execute(const Algorithm &algorithm) {
        const sonde::audited_algorithm audited(auditor_, algorithm.name);
        for (const Algorithm &member : algorithm.members)
            execute(member);
        measure(algorithm.name, algorithm.cost);
    }

    void measure(const char *name, unsigned cost) {
        const double start = cpu_seconds();
        state_ = compute(state_, cost * size_of(event_));
        if (options_.timing)
            std::printf("event %lu %s %.6f\n", event_, name, cpu_seconds() - start);
    }

    const Options &options_;
    sonde_auditor auditor_{};
    unsigned long event_ = 0;
    double state_ = 0.5;
};

} // namespace

int main(int, char **argv) {
    Options options;
    if (!parse_options(argv + 1, options))
        return 2;
    const double result = EventLoop(options).run(configure_job());
    std::printf("%lu events, result %.6f\n", options.events, result);
    return 0;
}
