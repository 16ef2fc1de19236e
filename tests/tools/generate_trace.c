/* Writes the journals of a traced job, the same ones for the same arguments.
 *
 * In each step a rank computes, exchanges a halo with two neighbours, and joins a reduction. Some
 * ranks compute for longer. Frames lie in this program, so that finalizing has names to find. */
#include "base/clock.h"
#include "store/journal_writer.h"
#include "store/result_directory.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>

#define EVENTS_PER_STEP 9
#define STEPS_PER_FLUSH 1000
#define RANKS_PER_HOST 64
#define INTERVAL_NS (10 * NS_PER_MS)
#define CALL_NS UINT64_C(300)
#define LATENCY_NS UINT64_C(2000)
#define HALO_BYTES UINT64_C(4096)
#define ORIGIN_UNIX_NS (UINT64_C(1700000000) * NS_PER_S)

enum function {
    IRECV = 1,
    ISEND,
    WAITALL,
    ALLREDUCE,
    FUNCTION_LIMIT,
    WORLD = FUNCTION_LIMIT,
};

struct job {
    uint64_t ranks, events, skew_s, drift_ppm;
    char *directory, *program;
    uint64_t steps, *step_ns; /* when each begins, and the last ends */
};

struct rank {
    const struct job *job;
    struct journal_writer *writer;
    uint32_t number, request;
    uint64_t next_sample_ns, samples;
    uint32_t stacks[FUNCTION_LIMIT];
    struct sample totals[FUNCTION_LIMIT];
};

static volatile int sink;

static void relax_grid(void) {
    sink = 1;
}

static void exchange_halo(void) {
    sink = 2;
}

static void sum_residual(void) {
    sink = 3;
}

static void solve(void) {
    sink = 4;
}

static int find_offset(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    uint64_t *address = data;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        uint64_t within = *address - module->dlpi_addr - module->dlpi_phdr[i].p_vaddr;
        if (module->dlpi_phdr[i].p_type == PT_LOAD && within < module->dlpi_phdr[i].p_filesz) {
            *address = within + module->dlpi_phdr[i].p_offset;
            break;
        }
    }
    return 1;
}

static frame_code frame_of(void (*function)(void)) {
    uint64_t address = (uintptr_t)function;
    dl_iterate_phdr(find_offset, &address);
    return frame_make(1, address);
}

static uint64_t compute_ns(uint64_t rank, uint64_t step) {
    uint64_t noise = (rank << 32 ^ step) * UINT64_C(0xd6e8feb86659fd93);
    noise = (noise ^ noise >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return 600 * NS_PER_US + (noise >> 32) % (200 * NS_PER_US) +
           (rank % 16 == 1 ? 150 * NS_PER_US : 0);
}

/* Every other host's clock runs fast. */
static uint64_t local_ns(const struct rank *rank, uint64_t time_ns) {
    return time_ns + rank->number / RANKS_PER_HOST % 2 * time_ns * rank->job->drift_ppm / 1000000;
}

static void run_until(struct rank *rank, uint64_t time_ns, void (*function)(void)) {
    for (; rank->next_sample_ns < time_ns; rank->next_sample_ns += INTERVAL_NS, rank->samples++)
        journal_write_sample(rank->writer,
                             (struct sample){local_ns(rank, rank->next_sample_ns), INTERVAL_NS, 1,
                                             .cpu = rank->number % RANKS_PER_HOST},
                             (frame_code[]){frame_of(function), frame_of(solve)}, 2);
}

static void write_event(struct rank *rank, struct trace_event event) {
    event.begin_ns = local_ns(rank, event.begin_ns);
    event.end_ns = local_ns(rank, event.end_ns);
    if (!rank->stacks[event.function]) {
        frame_code caller = frame_of(event.function == ALLREDUCE ? sum_residual : exchange_halo);
        rank->stacks[event.function] =
            journal_write_stack(rank->writer, 1, (frame_code[]){caller, frame_of(solve)}, 2);
        rank->totals[event.function] = (struct sample){
            event.begin_ns, 0, 1, rank->stacks[event.function], .object = event.function};
    }
    event.stack = rank->stacks[event.function];
    event.communicator = WORLD;
    journal_write_trace(rank->writer, 1, &event);
    struct sample *total = &rank->totals[event.function];
    total->count += !event.continues;
    total->weight_ns += event.continues ? 0 : (uint32_t)(event.end_ns - event.begin_ns);
    total->value += (uint32_t)event.bytes;
}

static uint32_t neighbour(const struct rank *rank, uint32_t side) {
    return (uint32_t)((rank->number + (side ? 1 : rank->job->ranks - 1)) % rank->job->ranks);
}

static void write_step(struct rank *rank, uint64_t step) {
    uint64_t begin_ns = rank->job->step_ns[step], end_ns = rank->job->step_ns[step + 1] - CALL_NS;
    uint64_t sent_ns = begin_ns + compute_ns(rank->number, step), done_ns = sent_ns;
    uint32_t first = rank->request + 1;
    for (uint32_t side = 0; side < 2; side++) {
        uint64_t at_ns = begin_ns + side * CALL_NS;
        write_event(rank, (struct trace_event){at_ns, at_ns + CALL_NS, .function = IRECV,
                                               .peer = neighbour(rank, side), 1 - side,
                                               ++rank->request, TRACE_POST_RECEIVE});
        done_ns = MAX(done_ns, begin_ns + compute_ns(neighbour(rank, side), step));
    }
    run_until(rank, sent_ns, relax_grid);
    for (uint32_t side = 0; side < 2; side++) {
        uint64_t at_ns = sent_ns + side * CALL_NS;
        write_event(rank, (struct trace_event){at_ns, at_ns + CALL_NS, HALO_BYTES,
                                               .function = ISEND, .peer = neighbour(rank, side),
                                               side, ++rank->request, TRACE_SEND});
    }
    done_ns += LATENCY_NS;
    for (uint32_t i = 0; i < 4; i++)
        write_event(rank, (struct trace_event){sent_ns + 2 * CALL_NS, done_ns,
                                               i < 2 ? HALO_BYTES : 0, .function = WAITALL,
                                               .peer = neighbour(rank, i % 2), 1 - i % 2, first + i,
                                               i < 2 ? TRACE_RECEIVE : TRACE_COMPLETE, i > 0});
    run_until(rank, done_ns, exchange_halo);
    write_event(rank, (struct trace_event){done_ns, end_ns, sizeof(double), .function = ALLREDUCE,
                                           .peer = TRACE_ANY, .kind = TRACE_ALL_TO_ALL});
    run_until(rank, end_ns, sum_residual);
}

static struct error *flush(struct rank *rank, uint64_t steps) {
    for (enum function function = IRECV; function < FUNCTION_LIMIT; function++) {
        struct sample row = rank->totals[function];
        journal_write_row(rank->writer, SERIES_MPI_CALLS, &row);
        row.stack = rank->stacks[function] = 0;
        row.peer = row.value ? 32 - (uint32_t)__builtin_clz(row.value / row.count) : 0;
        journal_write_row(rank->writer, SERIES_MPI_SIZES, &row);
    }
    const struct sample *sends = &rank->totals[ISEND];
    for (uint32_t side = 0; side < 2; side++)
        journal_write_row(rank->writer, SERIES_MPI_MESSAGES,
                          &(struct sample){sends->time_ns, sends->weight_ns / 2, 1,
                                           .count = sends->count / 2, sends->value / 2,
                                           .peer = neighbour(rank, side) + 1});
    return journal_flush(rank->writer,
                         &(struct journal_totals){local_ns(rank, rank->job->step_ns[steps]),
                                                  .cpu_ns = rank->samples * INTERVAL_NS,
                                                  .final = steps == rank->job->steps});
}

static void introduce(const struct rank *rank) {
    static const char *const names[] = {"", "MPI_Irecv", "MPI_Isend", "MPI_Waitall",
                                        "MPI_Allreduce"};
    const struct job *job = rank->job;
    struct journal_writer *writer = rank->writer;
    uint32_t host = rank->number / RANKS_PER_HOST, pid = 1000 + rank->number;
    journal_write_fact(writer, FACT_ORIGIN_UNIX_NS, "%" PRIu64,
                       ORIGIN_UNIX_NS + host % 3 * job->skew_s * NS_PER_S);
    journal_write_fact(writer, FACT_ANALYSIS, "trace");
    journal_write_fact(writer, FACT_COMMAND, "generated");
    journal_write_fact(writer, FACT_HOST, "node%03" PRIu32, host);
    journal_write_fact(writer, FACT_RANK, "%" PRIu32, rank->number);
    journal_write_fact(writer, FACT_SAMPLER, "perf");
    journal_write_fact(writer, FACT_CPU_COUNT, "1");
    journal_write_fact(writer, FACT_INTERVAL_NS, "%" PRIu64, INTERVAL_NS);
    journal_write_fact(writer, FACT_EXIT_STATUS, "0");
    struct stat file = {0};
    stat(job->program, &file);
    journal_write_module(writer, &(struct journal_module){1, MODULE_FILE, job->program,
                                                          .file_size = (uint64_t)file.st_size,
                                                          (uint64_t)file.st_mtim.tv_sec * NS_PER_S +
                                                              (uint64_t)file.st_mtim.tv_nsec});
    journal_write_thread(writer, &(struct journal_thread){1, 1, pid, pid, "solver", "solver"});
    journal_write_rank(writer, &(struct journal_rank){1, rank->number, (uint32_t)job->ranks});
    for (enum function id = IRECV; id < FUNCTION_LIMIT; id++)
        journal_write_object(writer,
                             &(struct journal_object){id, ROLE_MPI,
                                                      id == ALLREDUCE ? MPI_KIND_COLLECTIVE
                                                                      : MPI_KIND_POINT_TO_POINT,
                                                      names[id], 1});
    AUTO_FREE char *members = memory_format("0-%" PRIu64, job->ranks - 1);
    journal_write_object(
        writer, &(struct journal_object){WORLD, ROLE_COMMUNICATOR, "Communicator", members, 1, 1});
}

static struct error *write_rank(const struct job *job, uint32_t number) {
    struct rank rank = {job, .number = number,
                        .next_sample_ns = number * UINT64_C(7919) * NS_PER_US % INTERVAL_NS};
    TRY(journal_writer_create_part(job->directory, number, &rank.writer));
    introduce(&rank);
    struct error *error = NULL;
    for (uint64_t step = 1; step <= job->steps && !error; step++) {
        write_step(&rank, step - 1);
        if (step % STEPS_PER_FLUSH == 0 || step == job->steps)
            error = flush(&rank, step);
    }
    journal_writer_destroy(rank.writer);
    return error;
}

static struct error *generate(struct job *job, const char *directory) {
    TRY(result_directory_create(directory, "mt", &job->directory));
    job->steps = MAX(job->events / job->ranks / EVENTS_PER_STEP, 1);
    job->step_ns = memory_allocate(job->steps + 1, sizeof *job->step_ns);
    job->step_ns[0] = NS_PER_MS;
    for (uint64_t step = 0; step < job->steps; step++) {
        uint64_t longest_ns = 0;
        for (uint64_t rank = 0; rank < job->ranks; rank++)
            longest_ns = MAX(longest_ns, compute_ns(rank, step));
        job->step_ns[step + 1] = job->step_ns[step] + longest_ns + 4 * LATENCY_NS;
    }
    for (uint32_t rank = 0; rank < job->ranks; rank++)
        TRY(write_rank(job, rank));
    printf("%" PRIu64 " events\n", job->steps * job->ranks * EVENTS_PER_STEP);
    return NULL;
}

int main(int argc, char **argv) {
    struct job job = {0};
    uint64_t *numbers[] = {&job.ranks, &job.events, &job.skew_s, &job.drift_ppm};
    bool valid = argc >= 4 && argc <= 2 + (int)COUNT_OF(numbers);
    for (int i = 2; valid && i < argc; i++) {
        char *end;
        *numbers[i - 2] = strtoull(argv[i], &end, 10);
        valid = end != argv[i] && !*end && *numbers[i - 2] <= INT32_MAX;
    }
    if (!valid || !job.ranks || !(job.program = realpath("/proc/self/exe", NULL))) {
        fputs("usage: generate_trace DIRECTORY RANKS EVENTS [SKEW_SECONDS [DRIFT_PPM]]\n", stderr);
        return 2;
    }
    struct error *error = generate(&job, argv[1]);
    int status = error ? 1 : 0;
    if (error)
        fprintf(stderr, "generate_trace: %s\n", error->message);
    error_destroy(error);
    free(job.directory);
    free(job.program);
    free(job.step_ns);
    return status;
}
