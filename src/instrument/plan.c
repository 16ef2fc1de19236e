#include "instrument/plan.h"

#include "instrument/copy.h"
#include "instrument/doors.h"
#include "instrument/original.h"
#include "instrument/patches.h"

#include <string.h>

void instrument_plan_deinit(struct instrument_plan *plan) {
    VECTOR_FOR_EACH (subject, &plan->subjects)
        subject_deinit(subject);
    vector_deinit(&plan->subjects);
    vector_deinit(&plan->refusals);
    vector_deinit(&plan->sources);
    vector_deinit(&plan->watched);
    vector_deinit(&plan->modules);
    vector_deinit(&plan->expected);
    vector_deinit(&plan->references);
    vector_deinit(&plan->patches);
    vector_deinit(&plan->stretches);
    vector_deinit(&plan->watches);
    buffer_deinit(&plan->bytes);
}

static void refuse(struct instrument_plan *plan, uint32_t function, const char *reason) {
    vector_push(&plan->refusals, (struct instrument_refusal){function, reason});
}

static struct loops_range add_bytes(struct instrument_plan *plan, struct span bytes) {
    buffer_append(&plan->bytes, bytes.bytes, bytes.size);
    return (struct loops_range){(uint32_t)(plan->bytes.size - bytes.size), (uint32_t)bytes.size};
}

static void expect(struct instrument_plan *plan, uint64_t address, struct span bytes) {
    vector_push(&plan->expected, (struct loops_expected){address, add_bytes(plan, bytes)});
}

/* A parent's id is below its child's, and so is its watch's number. */
static void number_watches(struct instrument_plan *plan, const struct instrument_request *request,
                           uint32_t *watch_of_loop) {
    vector_resize(&plan->watches, 1);
    vector_resize(&plan->watched, 1);
    AUTO_FREE bool *is_watched = memory_allocate(plan->map->loops.count, sizeof *is_watched);
    VECTOR_FOR_EACH (loop, &request->watched)
        is_watched[*loop] = true;
    for (uint32_t id = 1; id < plan->map->loops.count; id++) {
        const struct mapped_loop *loop = &plan->map->loops.items[id];
        watch_of_loop[id] = watch_of_loop[loop->parent];
        if (is_watched[id]) {
            vector_push(&plan->watches, (struct loops_watch){loop->function, watch_of_loop[id]});
            vector_push(&plan->watched, id);
            watch_of_loop[id] = (uint32_t)plan->watches.count - 1;
        }
    }
}

static void add_stretches(struct instrument_plan *plan, struct instrument_subject *subject,
                          const uint32_t *watch_of_loop) {
    const struct mapped_function *function = subject->function;
    subject_cut_stretches(subject);
    subject->first_stretch = (uint32_t)plan->stretches.count;
    VECTOR_FOR_EACH (stretch, &subject->stretches) {
        uint32_t block = subject_code(subject, stretch->first)->block;
        uint32_t loop = function->forest.innermost.items[block];
        stretch->watch = loop == FLOW_NONE ? 0 : watch_of_loop[function->first_loop + loop];
        if (stretch->watch && plan->watched.items[stretch->watch] == function->first_loop + loop &&
            function->forest.loops.items[loop].header == block &&
            function->graph.blocks.items[block].first_instruction == stretch->first)
            stretch->heads = stretch->watch;
        vector_push(&plan->stretches, (struct loops_stretch){subject->index, stretch->watch});
    }
}

static void expect_function(struct instrument_plan *plan, const struct mapped_function *function) {
    for (size_t i = 0; i < function->code.count; i++)
        expect(plan, plan->map->result->code.items[function->code.items[i]].address,
               buffer_span(&function->bytes.items[i]));
}

static void write_module(struct instrument_plan *plan, const struct plan_module *source,
                         const struct elf_image *image, const uint32_t *watch_of_loop) {
    const struct elf_segment *last = vector_last(&image->segments);
    struct loops_module module = {original_dynamic_address(image),
                                  last->address + last->memory_size,
                                  .expected.first = (uint32_t)plan->expected.count,
                                  .references.first = (uint32_t)plan->references.count,
                                  .patches.first = (uint32_t)plan->patches.count};
    struct elf_section identity = original_identity(image);
    expect(plan, identity.address, identity.data);
    CLEANUP(assembler_deinit) struct assembler out = {0};
    buffer_append(&out.code, (const uint64_t[LOOPS_HOOK_COUNT]){0},
                  LOOPS_HOOK_COUNT * sizeof(uint64_t));
    for (uint32_t i = 0; i < source->subjects.count; i++) {
        struct instrument_subject *subject = &plan->subjects.items[source->subjects.first + i];
        add_stretches(plan, subject, watch_of_loop);
        copy_write(&out, subject, (uint32_t)plan->watches.count);
        expect_function(plan, subject->function);
        VECTOR_FOR_EACH (patch, &subject->patches)
            vector_push(&plan->patches, *patch);
    }
    VECTOR_FOR_EACH (reference, &out.references)
        vector_push(&plan->references, *reference);
    module.code = add_bytes(plan, buffer_span(&out.code));
    module.expected.count = (uint32_t)plan->expected.count - module.expected.first;
    module.references.count = (uint32_t)out.references.count;
    module.patches.count = (uint32_t)plan->patches.count - module.patches.first;
    vector_push(&plan->modules, module);
    vector_push(&plan->sources, *source);
}

/* Two functions that share code would patch it twice. */
static bool overlaps(struct map *claimed, const struct mapped_function *function) {
    bool is_shared = false;
    VECTOR_FOR_EACH (code, &function->graph.instructions)
        is_shared |= map_intern(claimed, code->address, function->function) != function->function;
    return is_shared;
}

/* Appends the functions that can be copied, with their patches. */
static void add_subjects(struct instrument_plan *plan, const u32_vector *functions,
                         const struct elf_image *image) {
    struct frame_index *frames = frame_index_create(image);
    CLEANUP(symbol_table_deinit) struct symbol_table symbols;
    symbol_table_init(&symbols, image, NULL);
    CLEANUP(map_deinit) struct map claimed = {0};
    CLEANUP(vector_deinit) VECTOR(struct instrument_subject) found = {0};
    VECTOR_FOR_EACH (function, functions) {
        struct instrument_subject subject;
        const char *obstacle = subject_init(&subject, plan->map, *function);
        if (!obstacle && overlaps(&claimed, subject.function))
            obstacle = "it shares code with another function";
        obstacle = obstacle ? obstacle : doors_find_own(&subject, image, frames, &symbols);
        if (obstacle) {
            refuse(plan, *function, obstacle);
            subject_deinit(&subject);
        } else {
            vector_push(&found, subject);
        }
    }
    frame_index_destroy(frames);
    doors_find_foreign(found.items, found.count, image, &symbols);
    VECTOR_FOR_EACH (subject, &found) {
        const char *obstacle = patches_fit(subject);
        if (obstacle) {
            refuse(plan, subject->index, obstacle);
            subject_deinit(subject);
        } else {
            vector_push(&plan->subjects, *subject);
        }
    }
}

static struct error *add_module(struct instrument_plan *plan,
                                const struct instrument_request *request,
                                const u32_vector *functions, const uint32_t *watch_of_loop) {
    struct plan_module source = {original_module(plan->map, functions->items[0]),
                                 {(uint32_t)plan->subjects.count}};
    const struct result_module *module = &plan->map->result->modules.items[source.module];
    struct elf_image *image = NULL;
    if (module->kind == MODULE_FILE)
        TRY(original_open(plan->map, functions, request->search_directories, &image));
    const char *obstacle = image ? original_obstacle(image, module) : "it is not part of a file";
    if (obstacle)
        VECTOR_FOR_EACH (function, functions)
            refuse(plan, *function, obstacle);
    else
        add_subjects(plan, functions, image);
    source.subjects.count = (uint32_t)plan->subjects.count - source.subjects.first;
    if (image && source.subjects.count)
        write_module(plan, &source, image, watch_of_loop);
    elf_image_destroy(image);
    return NULL;
}

struct error *instrument_plan_init(struct instrument_plan *plan,
                                   const struct instrument_request *request) {
    const struct code_map *map = request->map;
    *plan = (struct instrument_plan){map, request->has_brief_bursts};
    AUTO_FREE uint32_t *watch_of_loop = memory_allocate(map->loops.count, sizeof *watch_of_loop);
    number_watches(plan, request, watch_of_loop);
    AUTO_FREE bool *is_due = memory_allocate(map->functions.count, sizeof *is_due);
    VECTOR_FOR_EACH (function, &request->functions)
        is_due[*function] = true;
    for (uint32_t first = 1; first < map->functions.count; first++) {
        CLEANUP(vector_deinit) u32_vector functions = {0};
        if (!is_due[first])
            continue;
        for (uint32_t i = first; i < map->functions.count; i++) {
            if (is_due[i] && original_module(map, i) == original_module(map, first)) {
                vector_push(&functions, i);
                is_due[i] = false;
            }
        }
        TRY(add_module(plan, request, &functions, watch_of_loop));
    }
    return NULL;
}
