/* Writes a synthetic result, the same one for the same arguments.
 *
 * Stacks are random walks through a call graph with recursion and inlining. A few are hot and most
 * are rare, and new ones keep appearing, so the stack tree grows with the samples. With DEPTH, one
 * recursion of that many frames is sampled at every depth as well. */
#include "base/clock.h"
#include "base/map.h"
#include "store/result_directory.h"
#include "store/sample_block.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

#define MODULES 8
#define FUNCTIONS_PER_FILE 20
#define LINES_PER_FUNCTION 16 /* each has one location and one instruction */
#define FUNCTIONS_WITH_CODE 5000
#define INSTRUCTION_SIZE 4
#define SAMPLES_PER_NEW_STACK 100
#define CPUS 16

struct generator {
    struct result *result;
    uint64_t samples, threads, functions, depth;
    uint64_t random;
    struct map stacks;
    u32_vector leaves;
};

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

static uint32_t uniform(struct generator *generator, uint64_t limit) {
    return (uint32_t)(mix(++generator->random) % MAX(limit, 1));
}

/* Small numbers are far more likely. */
static uint32_t skewed(struct generator *generator, uint64_t limit) {
    return uniform(generator, uniform(generator, uniform(generator, limit) + 1) + 1);
}

static struct error *add_file(struct result *result, size_t index, bool with_text) {
    struct result_file file = {arena_format(&result->arena, "/src/part%zu.cpp", index)};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (int line = 1; with_text && line <= FUNCTIONS_PER_FILE * LINES_PER_FUNCTION; line++)
        buffer_format(&text, "    total += step(%d);\n", line);
    if (with_text)
        TRY(result_add_blob(result, buffer_span(&text), &file.source));
    vector_push(&result->files, file);
    return NULL;
}

static struct error *add_code(struct result *result, uint32_t id) {
    static const uint8_t add_one[INSTRUCTION_SIZE] = {0x48, 0x83, 0xc0, 0x01};
    const struct result_function *function = &result->functions.items[id];
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    for (size_t i = result->locations.count - LINES_PER_FUNCTION; i < result->locations.count;
         i++) {
        const struct result_location *location = &result->locations.items[i];
        buffer_append(&bytes, add_one, sizeof(add_one));
        vector_push(&result->code_lines,
                    (struct result_code_line){(uint32_t)result->code.count, location->site,
                                              location->address});
    }
    struct result_code code = {id, function->name, function->address, (uint32_t)bytes.size};
    TRY(result_add_blob(result, buffer_span(&bytes), &code.bytes));
    vector_push(&result->code, code);
    return NULL;
}

static struct error *add_function(struct result *result, uint32_t id) {
    if ((id - 1) % FUNCTIONS_PER_FILE == 0)
        TRY(add_file(result, result->files.count, id <= FUNCTIONS_WITH_CODE));
    struct result_function function = {
        .name =
            arena_format(&result->arena, id % 5 ? "solver::step%u" : "grid<double, %u>::at", id),
        .module = 1 + id % MODULES,
        .file = (uint32_t)result->files.count - 1,
        .line = 1 + (id - 1) % FUNCTIONS_PER_FILE * LINES_PER_FUNCTION,
        .address = (uint64_t)id * LINES_PER_FUNCTION * INSTRUCTION_SIZE,
    };
    vector_push(&result->functions, function);
    for (uint32_t i = 0; i < LINES_PER_FUNCTION; i++) {
        vector_push(&result->sites, (struct result_site){id, function.file, function.line + i});
        if (i % 4 == 3 && id > MODULES) {
            const struct result_function *inlined = &result->functions.items[id - MODULES];
            vector_push(&result->sites,
                        (struct result_site){id - MODULES, inlined->file, inlined->line + i,
                                             (uint32_t)result->sites.count - 1});
        }
        vector_push(&result->locations,
                    (struct result_location){function.module, (uint32_t)result->sites.count - 1,
                                             function.address + i * INSTRUCTION_SIZE});
    }
    return id <= FUNCTIONS_WITH_CODE ? add_code(result, id) : NULL;
}

static struct error *add_program(struct generator *generator) {
    struct result *result = generator->result;
    for (int i = 1; i <= MODULES; i++) {
        const char *path = arena_format(&result->arena, "/lib/libpart%d.so", i);
        vector_push(&result->modules, (struct result_module){path + sizeof("/lib"), path, "",
                                                             MODULE_FILE, NAMES_LINES, EM_X86_64});
    }
    for (uint32_t id = 1; id <= generator->functions; id++)
        TRY(add_function(result, id));
    vector_push(&result->processes, (struct result_process){1000, "generated"});
    for (uint32_t i = 0; i < generator->threads; i++)
        vector_push(
            &result->threads,
            (struct result_thread){1, 1000 + i, arena_format(&result->arena, "worker%u", i)});
    return NULL;
}

static uint32_t call(struct generator *generator, uint32_t parent, uint32_t location) {
    struct result *result = generator->result;
    uint32_t stack =
        map_intern(&generator->stacks, map_pair(parent, location), (uint32_t)result->stacks.count);
    if (stack == result->stacks.count)
        vector_push(&result->stacks, (struct result_stack){parent, location});
    return stack;
}

static uint32_t walk(struct generator *generator) {
    uint32_t stack = 0;
    uint64_t function = 0;
    for (uint32_t depth = 0, length = 4 + uniform(generator, 24); depth < length; depth++) {
        uint32_t line = depth < 3 ? 0 : skewed(generator, LINES_PER_FUNCTION);
        uint32_t location = (uint32_t)(1 + function * LINES_PER_FUNCTION + line);
        stack = call(generator, stack, location);
        function = mix(location) % (1 + mix(~(uint64_t)location) % generator->functions);
    }
    return stack;
}

static struct error *add_samples(struct generator *generator) {
    AUTO_FREE struct sample *block = memory_allocate(SAMPLE_BLOCK_CAPACITY, sizeof(*block));
    uint64_t parallel = MIN(generator->threads, CPUS);
    uint32_t recursion = 0;
    size_t count = 0;
    for (uint64_t i = 0; i < generator->samples; i++) {
        if (i % SAMPLES_PER_NEW_STACK == 0)
            vector_push(&generator->leaves, walk(generator));
        uint32_t stack = i % SAMPLES_PER_NEW_STACK == 0
                             ? *vector_last(&generator->leaves)
                             : generator->leaves.items[skewed(generator, generator->leaves.count)];
        if (i < generator->depth)
            stack = recursion = call(generator, recursion, 1 + i % 2 * LINES_PER_FUNCTION);
        uint32_t thread = uniform(generator, generator->threads);
        block[count++] =
            (struct sample){i * NS_PER_MS / parallel, NS_PER_MS, thread + 1, stack, thread % CPUS};
        if (count == SAMPLE_BLOCK_CAPACITY || i + 1 == generator->samples) {
            TRY(sample_block_add(generator->result, SERIES_SAMPLES, block, count));
            count = 0;
        }
    }
    return NULL;
}

static void add_facts(const struct generator *generator) {
    struct result *result = generator->result;
    uint64_t cpu_ns = generator->samples * NS_PER_MS;
    result_set_fact(result, FACT_ANALYSIS, "hotspots");
    result_set_fact(result, FACT_COMMAND, "generated");
    result_set_fact(result, FACT_HOST, "localhost");
    result_set_fact(result, FACT_SAMPLER, "perf");
    result_set_fact(result, FACT_ENDED_CLEANLY, "1");
    result_set_fact(result, FACT_CPU_COUNT, "%d", CPUS);
    result_set_fact(result, FACT_INTERVAL_NS, "%" PRIu64, NS_PER_MS);
    result_set_fact(result, FACT_SAMPLES, "%" PRIu64, generator->samples);
    result_set_fact(result, FACT_ELAPSED_NS, "%" PRIu64, cpu_ns / MIN(generator->threads, CPUS));
    result_set_fact(result, FACT_CPU_NS, "%" PRIu64, cpu_ns);
    result_set_fact(result, FACT_ATTRIBUTED_NS, "%" PRIu64, cpu_ns);
    result_set_fact(result, FACT_COMPLETE_NS, "%" PRIu64, cpu_ns);
}

static struct error *generate(struct generator *generator, const char *directory) {
    AUTO_FREE char *path = NULL;
    TRY(result_directory_create(directory, "hs", &path));
    TRY(result_create(path, &generator->result));
    add_facts(generator);
    TRY(add_program(generator));
    TRY(add_samples(generator));
    return result_save(generator->result);
}

int main(int argc, char **argv) {
    struct generator generator = {.threads = 8, .functions = 5000};
    uint64_t *numbers[] = {&generator.samples, &generator.threads, &generator.functions,
                           &generator.depth};
    bool valid = argc >= 3 && argc <= 2 + (int)COUNT_OF(numbers);
    for (int i = 2; valid && i < argc; i++) {
        char *end;
        *numbers[i - 2] = strtoull(argv[i], &end, 10);
        valid = end != argv[i] && !*end && *numbers[i - 2] <= INT32_MAX;
    }
    if (!valid || !generator.threads || generator.functions < 2) {
        fputs("usage: generate_result DIR SAMPLES [THREADS] [FUNCTIONS] [DEPTH]\n", stderr);
        return 2;
    }
    struct error *error = generate(&generator, argv[1]);
    int status = error != NULL;
    if (error)
        fprintf(stderr, "generate_result: %s\n", error->message);
    error_destroy(error);
    result_destroy(generator.result);
    map_deinit(&generator.stacks);
    vector_deinit(&generator.leaves);
    return status;
}
