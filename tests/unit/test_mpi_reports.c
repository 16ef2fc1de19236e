/* The reports on MPI's totals, and the advice, on a made-up job of four ranks and one second. */
#include "analysis/advice.h"
#include "base/map.h"
#include "base/text.h"
#include "export/export.h"
#include "report/report.h"
#include "store/sample_block.h"
#include "support.h"

#include <string.h>

enum {
    RANKS = 4,
    SEND = 1,
    BARRIER,
    SEND_OF_ODD_RANKS
};

static void add_row(struct result *result, enum series series, struct sample row) {
    assert_succeeds(sample_block_add(result, series, &row, 1));
}

/* Rank R sends 4 GiB + R bytes to the next in each half of the run, each time in (R + 1) * 10 ms,
 * and all but rank 2 spend 0.4 s in a barrier. Each has the same pid on a host of its own. */
static void add_rank(struct result *result, uint32_t rank) {
    uint32_t id = (uint32_t)result->ranks.count, send = rank % 2 ? SEND_OF_ODD_RANKS : SEND;
    vector_push(&result->parts,
                (struct result_part){id, arena_format(&result->arena, "h%u", rank)});
    vector_push(&result->ranks, (struct result_rank){rank, id, id});
    vector_push(&result->processes, (struct result_process){77, "program", id, id});
    vector_push(&result->threads, (struct result_thread){id, 77, "main", 0, NS_PER_S});
    for (uint32_t half = 0; half < 2; half++) {
        struct sample row = {half * NS_PER_S / 2,
                             (rank + 1) * 10 * NS_PER_MS,
                             id,
                             1 + half,
                             .object = send,
                             .count = 1,
                             .value = rank,
                             .value_high = 1};
        add_row(result, SERIES_MPI_CALLS, row);
        row.stack = 0;
        row.peer = 33;
        add_row(result, SERIES_MPI_SIZES, row);
        row.object = 0;
        row.peer = (rank + 1) % RANKS + 1;
        add_row(result, SERIES_MPI_MESSAGES, row);
    }
    if (rank != 2)
        add_row(result, SERIES_MPI_CALLS,
                (struct sample){0, 400 * NS_PER_MS, id, 1, .object = BARRIER, .count = 5});
    add_row(result, SERIES_STATES, (struct sample){0, NS_PER_S, id});
}

static struct result *make_job(const char *directory, uint32_t ranks) {
    struct result *result = NULL;
    assert_succeeds(result_create(directory, &result));
    vector_push(&result->modules, (struct result_module){"program"});
    vector_push(&result->files, (struct result_file){"/src/job.c"});
    for (uint32_t id = 1; id <= 2; id++) {
        vector_push(&result->functions,
                    (struct result_function){id == 1 ? "early" : "late", "", 1});
        vector_push(&result->sites, (struct result_site){id, 1, 10 * id});
        vector_push(&result->locations, (struct result_location){1, id, id});
        vector_push(&result->stacks, (struct result_stack){0, id});
    }
    struct result_object send = {"MPI_Send", MPI_KIND_POINT_TO_POINT, ROLE_MPI};
    vector_push(&result->objects, send);
    vector_push(&result->objects,
                (struct result_object){"MPI_Barrier", MPI_KIND_COLLECTIVE, ROLE_MPI});
    vector_push(&result->objects, send);
    for (uint32_t rank = ranks; rank--;)
        add_rank(result, rank);
    result_set_fact(result, FACT_RANK, "0");
    result_set_fact(result, FACT_JOB_SIZE, "%u", ranks);
    result_set_fact(result, FACT_COMMAND, "./program");
    result_set_fact(result, FACT_ELAPSED_NS, "1000000000");
    result_set_fact(result, FACT_ENDED_CLEANLY, "1");
    result_seal(result);
    return result;
}

static void expect_of(const char *directory, uint32_t ranks, struct report_request request,
                      const char *wanted) {
    struct result *result = make_job(directory, ranks);
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    struct error *error = report_run(result, &request, out);
    fputs(error ? error->message : "", out);
    error_destroy(error);
    fclose(out);
    result_destroy(result);
    if (!strstr(text, wanted))
        fail_msg("wanted:\n%s\nin:\n%s", wanted, text);
}

#define expect(wanted, ...) expect_of(*state, RANKS, (struct report_request){__VA_ARGS__}, wanted)
#define CSV .format = REPORT_CSV
#define FILTER(text) .selection.filters = {(const char *[]){text}, 1}

static void functions_are_summed_and_spread_over_ranks(void **state) {
    expect("\nMPI_Barrier,15,1.200000,0.857142857142857,0,0,0.080000000,0.000000000,0.300000000,"
           "0.400000000,2,3,3,Collective\n"
           "MPI_Send,8,0.200000,0.142857142857143,34359738380,4294967297,0.025000000,0.020000000,"
           "0.050000000,0.080000000,0,3,4,Point-to-Point\n",
           "mpi-functions", CSV);
    expect("32.0 GiB", "mpi-functions");
    expect("Kind\nMPI_Send,", "mpi-functions", CSV, .sort_column = "Bytes");
    expect("1 more row,", "mpi-functions", .limit = 1);
}

static void functions_are_grouped_and_filtered(void **state) {
    expect("job.c:20,4,0.100000,", "mpi-functions", CSV, .group_by = "source-line");
    expect("Function,Caller,", "mpi-functions", CSV, .group_by = "function");
    expect("Kind\nMPI_Send,8,0.200000,1,", "mpi-functions", CSV, FILTER("function=MPI_Send"));
    expect("Kind\nMPI_Send,4,0.100000,1,", "mpi-functions", CSV, FILTER("function=late"));
    expect("Kind\nMPI_Send,4,0.100000,1,", "mpi-functions", CSV, .selection.from_ns = NS_PER_S / 2);
    expect("not kept by cpuid", "mpi-functions", .group_by = "cpuid");
    expect("not kept by function", "mpi-sizes", .group_by = "function");
    expect("MPI_Send,4294967296,8589934592,8,0.200000,", "mpi-sizes", CSV);
    expect("job.c:10,15,1.200000,", "mpi-collectives", CSV);
}

static void ranks_are_inside_or_outside(void **state) {
    expect("\n1,h1,0.440000,0.560000,1.000000,7,8589934594,0.040000000,0.400000000,0.000000000,"
           "0.000000000,0.000000000\n2,h2,0.060000,0.940000,",
           "mpi-ranks", CSV);
    expect("Setup\n2,h2,", "mpi-ranks", CSV, .limit = 1);
    expect("\n2,h2,0.030000,0.470000,0.500000,", "mpi-ranks", CSV,
           .selection.from_ns = NS_PER_S / 2);
}

static void messages_are_exact(void **state) {
    expect("Mean Size\n0,1,2,8589934592,0.020000000,4294967296\n1,2,2,8589934594,", "messages",
           CSV);
    expect("Mean Size\n3,0,2,8589934598,", "messages", CSV, .limit = 1);
    expect("\"Bytes\": 8589934598,", "messages", .format = REPORT_JSON);
    expect("A filter was ignored", "messages", FILTER("function=late"));
}

static void a_result_without_mpi_names_the_remedy(void **state) {
    static const char *const reports[] = {"mpi-functions", "mpi-ranks", "messages", "mpi-sizes",
                                          "mpi-collectives"};
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        expect_of(*state, 0, (struct report_request){reports[i]}, "sonde collect trace");
}

static void the_summary_finds_the_busiest_rank(void **state) {
    expect("1.400 s (35.0% of the ranks' time)", "summary");
    expect("rank 2 spent 0.940 s outside MPI, against a mean of 0.650 s", "summary");
    expect("\n  mpirun -np 4 sonde collect trace -- ./program\n", "summary");
    expect("mpi.imbalance_s,0.29\n", "summary", CSV);
}

static void hosts_with_equal_pids_stay_apart(void **state) {
    struct result *result = make_job(*state, RANKS);
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_succeeds(export_run(result, &(struct export_request){"trace-json"}, out));
    fclose(out);
    result_destroy(result);
    const char *const slice = "\"Running\",\"pid\":";
    CLEANUP(map_deinit) struct map pids = {0};
    for (const char *at = text; (at = strstr(at, slice)); at++)
        map_set(&pids, strtoull(at + strlen(slice), NULL, 10), 1);
    assert_int_equal(pids.count, RANKS);
    assert_non_null(strstr(text, "Rank 3: program on h3"));
}

static void sizes_are_readable(void **state) {
    (void)state;
    assert_string_equal(text_of_bytes(0).text, "0 B");
    assert_string_equal(text_of_bytes(1023).text, "1023 B");
    assert_string_equal(text_of_bytes(1024).text, "1 KiB");
    assert_string_equal(text_of_bytes(3 << 19).text, "1.5 MiB");
    assert_string_equal(text_of_bytes(UINT64_MAX).text, "16.0 EiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(functions_are_summed_and_spread_over_ranks),
        test_in_scratch(functions_are_grouped_and_filtered),
        test_in_scratch(ranks_are_inside_or_outside),
        test_in_scratch(messages_are_exact),
        test_in_scratch(a_result_without_mpi_names_the_remedy),
        test_in_scratch(the_summary_finds_the_busiest_rank),
        test_in_scratch(hosts_with_equal_pids_stay_apart),
        cmocka_unit_test(sizes_are_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
