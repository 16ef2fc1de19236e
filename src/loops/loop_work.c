#include "loops/loop_work.h"

#include "loops/address_steps.h"

#include <string.h>

enum {
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    STREAM_LIMIT = 32,
};

/* The loads, or the stores, that go through the same registers. */
struct stream {
    uint8_t base, index;
    bool writes;
    uint32_t step_bytes, packed_bytes, scalar_bytes;
    uint32_t access_bytes; /* of the widest */
    bool has_scalar_operation;
};

struct tally {
    struct loop_work work;
    bool has_frame_pointer;
    unsigned scalar_elements, moved_elements, packed_elements;
    uint32_t lane_votes[7]; /* by the logarithm of the number of lanes */
    uint64_t stored_slots, loaded_slots;
    struct stream streams[STREAM_LIMIT];
    size_t stream_count;
};

static unsigned element_of(bool is_floating, unsigned bits) {
    if (is_floating)
        return bits == 32 ? ELEMENT_FLOAT32 : bits == 64 ? ELEMENT_FLOAT64 : 0;
    return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? bits / 8 : 0;
}

/* Scalar code too uses packed logic and blends: for signs, and to choose without a branch. */
static bool is_arithmetic(const struct operation *operation) {
    switch (operation->kind) {
    case OPERATION_ADD:
    case OPERATION_SUBTRACT:
    case OPERATION_MULTIPLY:
    case OPERATION_FUSED_MULTIPLY_ADD:
    case OPERATION_DIVIDE:
    case OPERATION_SQUARE_ROOT:
    case OPERATION_MINIMUM_OR_MAXIMUM:
    case OPERATION_COMPARE:
    case OPERATION_SHIFT:
    case OPERATION_CONVERT:
        return true;
    case OPERATION_OTHER:
        return operation->register_bits && operation->read & OPERAND_VECTOR_SET;
    default:
        return false;
    }
}

static unsigned traits_of(const struct operation *operation) {
    static const unsigned by_kind[OPERATION_ZERO + 1] = {
        [OPERATION_FUSED_MULTIPLY_ADD] = TRAIT_FMA,  [OPERATION_GATHER] = TRAIT_GATHER,
        [OPERATION_SCATTER] = TRAIT_SCATTER,         [OPERATION_DIVIDE] = TRAIT_DIVISION,
        [OPERATION_SQUARE_ROOT] = TRAIT_SQUARE_ROOT, [OPERATION_CONVERT] = TRAIT_CONVERSIONS};
    unsigned traits = by_kind[operation->kind];
    /* A gather always has a mask, which is mostly full. */
    bool masks = operation->is_masked && operation->is_packed;
    return masks && !(traits & (TRAIT_GATHER | TRAIT_SCATTER)) ? traits | TRAIT_MASKS : traits;
}

/* Compilers fuse, and turn subtractions into additions, in some versions only. */
static uint32_t kinds_of(enum operation_kind kind) {
    if (kind == OPERATION_FUSED_MULTIPLY_ADD)
        return 1U << OPERATION_ADD | 1U << OPERATION_MULTIPLY;
    if (kind == OPERATION_SUBTRACT)
        return 1U << OPERATION_ADD;
    return kind >= OPERATION_ADD && kind <= OPERATION_SQUARE_ROOT ? 1U << kind : 0;
}

static void count_arithmetic(struct tally *tally, const struct operation *operation) {
    struct loop_work *work = &tally->work;
    unsigned element = element_of(operation->is_floating, operation->element_bits);
    work->kinds |= operation->is_floating ? kinds_of(operation->kind) : 0;
    if (operation->is_packed) {
        work->packed_count++;
        tally->packed_elements |= element;
        if (element)
            tally->lane_votes[__builtin_ctz(operation->register_bits / operation->element_bits)]++;
    } else if (operation->is_floating) {
        bool is_sum = operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUBTRACT;
        work->scalar_sum_count += is_sum;
        work->scalar_count += !is_sum;
        tally->scalar_elements |= element;
    }
}

static void count_operation(struct tally *tally, const struct operation *operation) {
    struct loop_work *work = &tally->work;
    work->traits.traits |= traits_of(operation);
    if (is_arithmetic(operation))
        count_arithmetic(tally, operation);
    if (!operation->is_packed || operation->kind == OPERATION_ZERO) {
        work->tests_lanes |= strncmp(operation->mnemonic, "kortest", strlen("kortest")) == 0;
        return;
    }
    work->traits.isa = MAX(work->traits.isa, operation->isa);
    work->traits.vector_bits = MAX(work->traits.vector_bits, operation->register_bits);
    work->tests_lanes |=
        strstr(operation->mnemonic, "movmsk") || strstr(operation->mnemonic, "test");
    if (operation->kind == OPERATION_GATHER || operation->kind == OPERATION_SCATTER)
        tally->packed_elements |= element_of(operation->is_floating, operation->element_bits);
}

static void add_to_stream(struct tally *tally, const struct operation *operation,
                          uint32_t step_bytes, bool is_packed) {
    const struct memory_operand *memory = &operation->memory;
    struct stream *stream = tally->streams, *end = stream + tally->stream_count;
    while (stream < end && (stream->base != memory->base || stream->index != memory->index ||
                            stream->writes != memory->writes || stream->step_bytes != step_bytes))
        stream++;
    if (stream == tally->streams + STREAM_LIMIT)
        return;
    if (stream == end)
        tally->streams[tally->stream_count++] =
            (struct stream){memory->base, memory->index, memory->writes, step_bytes};
    *(is_packed ? &stream->packed_bytes : &stream->scalar_bytes) += memory->size;
    stream->has_scalar_operation |= !operation->is_packed;
    stream->access_bytes = MAX(stream->access_bytes, memory->size);
}

static void count_access(struct tally *tally, const struct operation *operation,
                         struct address_step step) {
    struct loop_work *work = &tally->work;
    const struct memory_operand *memory = &operation->memory;
    if (memory->is_constant_address || !(memory->reads || memory->writes))
        return;
    if (memory->index == OPERAND_NONE &&
        (memory->base == STACK_POINTER ||
         (memory->base == FRAME_POINTER && tally->has_frame_pointer))) {
        uint64_t slot = UINT64_C(1) << ((uint64_t)memory->displacement / 4 % 64);
        tally->stored_slots |= memory->writes ? slot : 0;
        tally->loaded_slots |= memory->reads ? slot : 0;
        return;
    }
    bool is_packed = operation->is_packed && operation->kind != OPERATION_BROADCAST &&
                     (memory->size >= 16 || operation->kind == OPERATION_CONVERT);
    work->access_count++;
    work->store_count += memory->writes;
    work->has_packed_access |= is_packed;
    work->moves_lanes |= operation->kind == OPERATION_SHUFFLE && !is_packed;
    if (!operation->is_packed)
        tally->moved_elements |= element_of(operation->is_floating, memory->size * 8U);
    work->has_packed_lookups |= is_packed && step.kind == STEP_IRREGULAR;
    work->has_packed_strides |= is_packed && step.kind == STEP_EVEN;
    if (step.kind == STEP_CONSTANT && step.bytes)
        add_to_stream(tally, operation, (uint32_t)llabs(step.bytes), is_packed);
}

/* The vector variants of functions have names that the x86-64 vector ABI or their library sets. */
static void count_call(struct loop_work *work, const char *callee) {
    bool is_vector = callee && (strncmp(callee, "_ZGV", strlen("_ZGV")) == 0 ||
                                strncmp(callee, "__svml_", strlen("__svml_")) == 0 ||
                                strncmp(callee, "amd_vr", strlen("amd_vr")) == 0);
    work->traits.traits |= TRAIT_CALLS;
    work->calls_vector_code |= is_vector;
    work->calls_scalar_code |= !is_vector;
}

static void sum_up_streams(struct tally *tally) {
    struct loop_work *work = &tally->work;
    uint32_t unrolls[2] = {0}; /* of scalar and of packed streams */
    for (const struct stream *stream = tally->streams;
         stream < tally->streams + tally->stream_count; stream++) {
        bool is_packed = stream->packed_bytes >= stream->step_bytes;
        work->has_packed_stream |= is_packed;
        work->has_packed_strides |= stream->packed_bytes && !is_packed;
        work->has_scalar_stream |=
            stream->packed_bytes && stream->has_scalar_operation && !is_packed;
        if (stream->packed_bytes + stream->scalar_bytes < stream->step_bytes)
            continue;
        uint32_t unroll = MAX(stream->step_bytes / stream->access_bytes, 1);
        unrolls[is_packed] = unrolls[is_packed] ? MIN(unrolls[is_packed], unroll) : unroll;
        work->step_bytes =
            work->step_bytes ? MIN(work->step_bytes, stream->step_bytes) : stream->step_bytes;
    }
    /* Several accesses in a trip may as well be the fields of one element. */
    uint32_t unroll = unrolls[work->has_packed_stream];
    uint32_t repeated =
        work->has_packed_stream ? work->packed_count : work->scalar_count + work->scalar_sum_count;
    bool is_unrolled = unroll && !work->has_unit_counter && (!repeated || repeated >= unroll);
    work->traits.unroll = is_unrolled ? (uint16_t)MIN(unroll, UINT16_MAX) : 1;
}

static void sum_up(struct tally *tally) {
    struct loop_traits *traits = &tally->work.traits;
    sum_up_streams(tally);
    traits->traits |= tally->stored_slots & tally->loaded_slots ? TRAIT_SPILLS : 0;
    traits->elements = tally->packed_elements | tally->scalar_elements;
    traits->elements = traits->elements ? traits->elements : tally->moved_elements;
    for (uint32_t i = 0, most = 0; i < COUNT_OF(tally->lane_votes); i++) {
        traits->lanes = tally->lane_votes[i] > most ? (uint16_t)(1U << i) : traits->lanes;
        most = MAX(most, tally->lane_votes[i]);
    }
}

static bool has_frame_pointer(const struct flow_graph *graph, uint32_t entry) {
    for (size_t i = entry; i < graph->instructions.count && i - entry < 12; i++) {
        const struct instruction *decoded = &graph->instructions.items[i].decoded;
        if (decoded->move == MOVE_ADD && decoded->destination == FRAME_POINTER &&
            decoded->source == STACK_POINTER && !decoded->displacement)
            return true;
    }
    return false;
}

struct loop_work loop_work_of_blocks(const struct code_map *map,
                                     const struct mapped_function *function,
                                     const u32_vector *blocks, bool is_loop) {
    const struct flow_graph *graph = &function->graph;
    uint64_t entry = map->result->functions.items[function->function].address;
    struct tally tally = {.has_frame_pointer =
                              has_frame_pointer(graph, flow_graph_find(graph, entry))};
    CLEANUP(vector_deinit) VECTOR(struct operation) operations = {0};
    VECTOR_FOR_EACH (block, blocks) {
        for (const struct flow_instruction *instruction = flow_block_first(graph, *block);
             instruction <= flow_block_last(graph, *block); instruction++) {
            const struct instruction *decoded = &instruction->decoded;
            struct operation operation;
            tally.work.branch_count += decoded->flow == FLOW_BRANCH;
            if (decoded->flow == FLOW_CALL)
                count_call(&tally.work, code_map_callee(map, function, decoded));
            else if (decoded->flow == FLOW_NEXT && !decoded->does_nothing &&
                     flow_operation(graph, instruction, &operation))
                vector_push(&operations, operation);
        }
    }
    AUTO_FREE struct address_step *steps = memory_allocate(operations.count + 1, sizeof *steps);
    if (is_loop && operations.count)
        tally.work.has_unit_counter = address_steps_find(operations.items, operations.count, steps);
    for (size_t i = 0; i < operations.count; i++) {
        count_operation(&tally, &operations.items[i]);
        if (operations.items[i].has_memory)
            count_access(&tally, &operations.items[i], steps[i]);
    }
    sum_up(&tally);
    return tally.work;
}

struct loop_work loop_work_of(const struct code_map *map, uint32_t loop) {
    const struct mapped_function *function = &map->functions.items[map->loops.items[loop].function];
    CLEANUP(vector_deinit) u32_vector blocks = {0};
    loop_list_own_blocks(&function->forest, map->loops.items[loop].index, &blocks);
    return loop_work_of_blocks(map, function, &blocks, true);
}
