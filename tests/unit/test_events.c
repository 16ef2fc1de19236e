/* The hardware paths, on made-up PMUs, records and counts. */
#include "analysis/event_metrics.h"
#include "base/file.h"
#include "collect/event_source.h"
#include "collect/event_tables.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static char directory[] = "/tmp/sonde-pmus-XXXXXX";

static void put(const char *folder, const char *name, const char *text) {
    AUTO_FREE char *parent = memory_format("%s/%s", directory, folder);
    AUTO_FREE char *path = memory_format("%s/%s", parent, name);
    FILE *file = file_make_directories(parent, 0700) ? fopen(path, "w") : NULL;
    if (!file)
        abort();
    fprintf(file, "%s\n", text);
    fclose(file);
}

static int make_hybrid(void **state) {
    static const char *const shares[] = {"topdown-retiring", "topdown-bad-spec", "topdown-fe-bound",
                                         "topdown-be-bound"};
    static struct pmus pmus;
    if (!mkdtemp(directory))
        return 1;
    put("cpu_core", "type", "4");
    put("cpu_core", "cpus", "0-3");
    put("cpu_core/format", "event", "config:0-7,32-35");
    put("cpu_core/format", "umask", "config:8-15");
    put("cpu_core/format", "ldlat", "config1:0-15");
    put("cpu_core/format", "edge", "config:18");
    put("cpu_core/events", "wide", "event=0x1a0,umask=0x1e,edge");
    put("cpu_core/events", "too-wide", "umask=0x100");
    put("cpu_core/events", "slots", "event=0x00,umask=0x4");
    put("cpu_core/events", "mem-loads", "event=0xcd,umask=0x1,ldlat=3");
    put("cpu_core/events", "mem-loads-aux", "event=0x03,umask=0x82");
    put("cpu_atom", "type", "10");
    put("cpu_atom", "cpus", "4-6,9");
    put("cpu_atom/format", "event", "config:0-7");
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        put("cpu_core/events", shares[i], "event=0x00,umask=0x80");
        put("cpu_atom/events", shares[i], "event=0x71");
    }
    pmus_init(&pmus, directory);
    pmus.vendor = VENDOR_INTEL;
    pmus.family = 6;
    pmus.model = 0x97;
    *state = &pmus;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_hybrid(void **state) {
    (void)state;
    return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void arm_cores_are_found_by_the_form_of_their_names(void **state) {
    (void)state;
    put("arm/armv8_cortex_a55", "type", "8");
    put("arm/armv9_cortex_x2", "type", "9");
    put("arm/armv9_cortex_x2", "cpus", "4-7");
    put("arm/arm_spe_0", "type", "10");
    AUTO_FREE char *folder = memory_format("%s/arm", directory);
    struct pmus pmus;
    pmus_init(&pmus, folder);
    assert_int_equal(pmus.count, 2);
    assert_int_equal(pmus.kinds[pmus_kind_of(&pmus, 5)].type, 9);
}

static void each_kind_of_core_gets_its_own_code(void **state) {
    const struct pmus *pmus = *state;
    struct event event;
    assert_null(event_plan_parse(pmus, "Instructions:u:sa=5000", &event));
    assert_string_equal(event.name, "instructions:u");
    struct perf_event_attr attributes = {.sample_period = event.period};
    event_describe(&event, event_kind_of(&event, pmus, 9), &attributes);
    assert_int_equal(attributes.config, UINT64_C(10) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_true(attributes.sample_period == 5000 && attributes.precise_ip == 2 &&
                attributes.exclude_kernel);
    event_describe(&event, event_kind_of(&event, pmus, 3), &attributes);
    assert_int_equal(attributes.config, UINT64_C(4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);

    assert_true(event_find(&event, pmus, "wide"));
    assert_int_equal(event.codes[0].config[0], 0x100041ea0);
    assert_false(event.codes[1].exists);
    assert_false(pmus_encode(pmus, "cpu_core", "too-wide").exists);
    assert_true(event_find(&event, pmus, "page-faults"));
    assert_int_equal(event_kind_of(&event, pmus, 9), 0);
}

static void tables_follow_the_model(void **state) {
    const struct pmus *hybrid = *state;
    CLEANUP(vector_deinit) event_vector events = {0};
    event_tables_list_pipeline(hybrid, &events);
    assert_int_equal(events.count, 6);
    assert_true(!events.items[0].follows && !events.items[0].codes[1].exists);
    assert_true(events.items[4].follows && events.items[4].codes[1].type == 10);
    assert_int_equal(events.items[5].codes[0].config[0], 0x050021a6);

    static const struct {
        enum cpu_vendor vendor;
        unsigned family, model;
        size_t count;
    } cpus[] = {{VENDOR_INTEL, 6, 0x55, 5},  {VENDOR_INTEL, 6, 0x3f, 5},
                {VENDOR_AMD, 0x19, 0x01, 0}, {VENDOR_AMD, 0x19, 0x11, 6},
                {VENDOR_AMD, 0x1a, 0x02, 6}, {VENDOR_OTHER, 6, 0x55, 0}};
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        struct pmus pmus = {directory,      {{"cpu", 4}},   1,
                            cpus[i].vendor, cpus[i].family, cpus[i].model};
        events.count = 0;
        event_tables_list_pipeline(&pmus, &events);
        assert_int_equal(events.count, cpus[i].count);
    }
    struct event loads;
    assert_true(event_tables_find_addresses(hybrid, &loads));
    assert_true(loads.codes[0].config[0] == 0x1cd && loads.auxiliary.config[0] == 0x8203);
}

static void a_record_is_read_across_the_end_of_its_ring(void **state) {
    (void)state;
    uint64_t record[64] = {(uint64_t)PERF_RECORD_MISC_USER << 32 | PERF_RECORD_SAMPLE,
                           UINT64_C(8) << 32 | 7,
                           1234,
                           0xdada,
                           55,
                           PERF_SAMPLE_REGS_ABI_64};
    size_t size = 6 + ABI_PERF_REGISTER_COUNT;
    record[6 + abi_native.perf_positions[abi_native.program_counter]] = 0x401000;
    const uint64_t rest[] = {16, 0x11, 0x22, 8, 310};
    memcpy(record + size, rest, sizeof rest);
    uint64_t words[64];
    for (size_t i = 0; i < 64; i++)
        words[(60 + i) % 64] = record[i];
    uint64_t id = 55;
    struct event event = {.period = 3000000000, .has_addresses = true};
    struct event_stream stream = {&event, .ids = {&id, 1}, .scale = 2.5};
    struct event_ring ring = {
        {.data = (uint8_t *)words, .size = sizeof words}, 3, .streams = {&stream, 1}};
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    struct event_sample sample;
    assert_true(event_source_read_sample(&ring, 60 * sizeof *words, &scratch, &sample));
    assert_true(sample.perf.task.pid == 7 && sample.perf.task.tid == 8 &&
                sample.perf.time_ns == 1234);
    assert_true(sample.amount == 7500000000 && sample.data_address == 0xdada &&
                sample.latency_cycles == 310);
    assert_int_equal(sample.perf.snapshot.registers.values[abi_native.program_counter], 0x401000);
    assert_int_equal(sample.perf.snapshot.memory.copies[0].content.size, 8);
    id++;
    assert_false(event_source_read_sample(&ring, 60 * sizeof *words, &scratch, &sample));
}

static int give_reading(struct event_reading reading) {
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], &reading, sizeof reading) != sizeof reading)
        abort();
    close(ends[1]);
    return ends[0];
}

static void samples_are_scaled_by_the_time_on_their_cpu(void **state) {
    (void)state;
    CLEANUP(file_close) int clock = give_reading((struct event_reading){0, 90000000, 40000000});
    CLEANUP(file_close) int own = give_reading((struct event_reading){5, 90000000, 10000000});
    struct event event = {.codes = {{true, PERF_TYPE_HARDWARE}}};
    struct event_stream stream = {&event, .descriptors = {&own, 1}, .scale = 1};
    struct event_ring ring = {.clocks = {&clock, 1}, .streams = {&stream, 1}};
    event_rings_rescale(&(struct event_rings){{&ring, 1}});
    assert_true(stream.scale == 4);
}

/* A negative value stands for "not available". */
static void expect(const char *lines, enum event_metric_id first, const double *values,
                   size_t count) {
    CLEANUP(event_totals_deinit) struct event_totals totals = {0};
    event_totals_add(&totals, lines);
    CLEANUP(event_metrics_deinit) struct event_metrics metrics;
    event_metrics_compute(&metrics, &totals, "");
    for (size_t i = 0; i < count; i++) {
        const struct event_metric *metric = &metrics.of[first + i];
        assert_int_equal(metric->why_not != NULL, values[i] < 0);
        assert_true(metric->why_not || __builtin_fabs(metric->value - values[i]) < 1e-9);
    }
}
#define EXPECT(lines, first, ...)                                                                  \
    expect(lines, first, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static void counts_are_scaled_and_never_invented(void **state) {
    (void)state;
    EXPECT("cycles 0 0 1000 100 100\ninstructions 0 0 500 100 25\n", METRIC_IPC, 2, -1, -1);
    EXPECT("cycles 0 0 1000 100 100\ninstructions 0 0 0 100 100\n", METRIC_IPC, -1);
    EXPECT("cycles 0 0 1000 100 100\ninstructions 0 0 0 100 0\n", METRIC_IPC, -1);
    EXPECT("cycles 0 0 1000 100 100\ninstructions 0 0 7\ninstructions 9 0 1 1 1", METRIC_IPC, -1);
    EXPECT("cycles 0 0 600 100 60\ncycles 1 0 400 100 40\n"
           "instructions 0 0 900 100 30\ninstructions 1 0 100 100 20\n",
           METRIC_IPC, 2);
    EXPECT("instructions 0 0 4000 9 9\nbranches 0 0 800 9 9\nbranch-misses 0 0 40 9 9\n"
           "cache-misses 0 0 8 9 9\ndTLB-load-misses 0 1 8 9 9\n",
           METRIC_BRANCH_MISPREDICTIONS, 0.05, -1, 2, -1);
}

static void ranks_are_scaled_one_by_one(void **state) {
    (void)state;
    CLEANUP(event_totals_deinit) struct event_totals totals = {0};
    event_totals_add(&totals, "cycles 0 0 100 10 5\n");
    event_totals_add(&totals, "cycles 0 0 700 10 10\n");
    assert_true(totals.list.count == 1 && totals.list.items[0].count == 900);
}

static void the_top_level_follows_each_formula(void **state) {
    (void)state;
    EXPECT("cycles 0 0 1000 8 8\nops-issued 0 0 700 8 4\nslots-retired 0 0 1200 8 8\n"
           "slots-unfed 0 0 400 8 8\nrecovery-cycles 0 0 50 8 8\nload-stall-cycles 0 0 100 8 2\n",
           METRIC_MEMORY_STALLS, 0.4, 0.3, 0.1, 0.1, 0.5);
    EXPECT("cycles 0 0 1000 8 8\nops-dispatched 0 0 1500 8 8\nops-retired 0 0 1000 8 8\n"
           "slots-unfed 0 0 500 8 8\nslots-stalled 0 0 1500 8 4\nunretired-cycles 0 0 600 8 8\n"
           "unretired-load-cycles 0 0 300 8 8\n",
           METRIC_MEMORY_STALLS, 0.3, 0.2, 0.1, 0.1, 0.6);
    EXPECT("cycles 0 0 300 8 6\ncycles 1 0 100 8 2\nslots 0 1 100 8 6\n"
           "topdown-retiring 0 0 80 8 6\ntopdown-fe-bound 0 0 10 8 6\ntopdown-bad-spec 0 0 0 8 6\n"
           "topdown-be-bound 0 0 10 8 6\ntopdown-retiring 1 0 4 8 2\ntopdown-fe-bound 1 0 1 8 2\n"
           "topdown-bad-spec 1 0 1 8 1\ntopdown-be-bound 1 0 3 8 2\n",
           METRIC_RETIRING, 0.7, 0.1, 0.05, 0.15);
    EXPECT("cycles 0 0 1000 8 8\nops-issued 0 0 700 8 8\nslots-retired 0 0 600 8 8\n"
           "slots-unfed 0 0 0 8 8\nrecovery-cycles 0 0 50 8 8\n",
           METRIC_RETIRING, -1, -1, -1, -1);
}

/* The kernel's own clock stands in for cycles. */
static void an_event_can_pace_the_samples(void **state) {
    struct cycle_clock clock;
    AUTO_FREE char *reason = cycle_clock_init(&clock, *state, "task-clock");
    if (reason && strstr(reason, "perf is denied")) {
        print_message("%s\n", reason);
        skip();
    }
    assert_null(reason);
    assert_true(clock.events_per_ns > 0.5 && clock.events_per_ns < 2);
    CLEANUP(perf_events_deinit) struct perf_events events;
    struct perf_request request = {
        .tid = (uint32_t)getpid(), .interval_ns = 1000000, .cycles = &clock};
    assert_null(perf_events_init(&events, &request));
    assert_non_null(events.plan.request.cycles);
    perf_events_deinit(&events);
    clock.event.codes[0].config[0] = UINT32_MAX;
    assert_null(perf_events_init(&events, &request));
    assert_null(events.plan.request.cycles);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arm_cores_are_found_by_the_form_of_their_names),
        cmocka_unit_test(each_kind_of_core_gets_its_own_code),
        cmocka_unit_test(tables_follow_the_model),
        cmocka_unit_test(a_record_is_read_across_the_end_of_its_ring),
        cmocka_unit_test(samples_are_scaled_by_the_time_on_their_cpu),
        cmocka_unit_test(counts_are_scaled_and_never_invented),
        cmocka_unit_test(ranks_are_scaled_one_by_one),
        cmocka_unit_test(the_top_level_follows_each_formula),
        cmocka_unit_test(an_event_can_pace_the_samples),
    };
    return cmocka_run_group_tests(tests, make_hybrid, remove_hybrid);
}
