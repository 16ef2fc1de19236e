#include "collect/site_reader.h"

#define REGISTERS_SIZE (ABI_REGISTER_LIMIT * sizeof(uint64_t))

void site_reader_deinit(struct site_reader *reader) {
    buffer_deinit(&reader->copy);
    free(reader->stacks);
}

void site_reader_give_back(const struct site_reader *reader, const struct pool *pool) {
    if (reader->table_block)
        pool_give_back(pool, reader->table_block - 1, SITE_TABLE_BLOCKS);
}

void site_reader_add_bytes(struct site_reader *reader, unsigned slot, struct span bytes) {
    if (!slot)
        reader->copy.size = 0;
    if (reader->copy.size + bytes.size <= REGISTERS_SIZE + SITE_COPY_LIMIT)
        buffer_append(&reader->copy, bytes.bytes, bytes.size);
}

static struct span stack_bytes(const struct site_reader *reader) {
    return (struct span){reader->copy.bytes + REGISTERS_SIZE, reader->copy.size - REGISTERS_SIZE};
}

static enum unwind_end unwind_copy(const struct site_reader *reader,
                                   struct attribution *attribution, const struct thread *thread,
                                   u32_vector *return_slots) {
    const struct abi *abi = &abi_native;
    struct snapshot snapshot = {abi, .return_slots = return_slots};
    memcpy(snapshot.registers.values, reader->copy.bytes, REGISTERS_SIZE);
    snapshot.registers.known =
        abi->callee_saved | REGISTER_BIT(abi->stack_pointer) | REGISTER_BIT(abi->program_counter);
    snapshot.memory.copies[0] =
        (struct stack_copy){snapshot.registers.values[abi->stack_pointer], stack_bytes(reader)};
    return_slots->count = 0;
    return attribution_unwind(attribution, thread, &snapshot);
}

static void answer(const struct site_reader *reader, struct site_checks *checks,
                   uint32_t generation, const u32_vector *return_slots) {
    uint32_t count = (uint32_t)MIN(return_slots->count, SITE_CHECK_LIMIT);
    for (size_t i = 0; i < count; i++) {
        uint32_t offset = checks->words[i].offset = return_slots->items[i];
        memcpy(&checks->words[i].value, stack_bytes(reader).bytes + offset, sizeof(uint32_t));
    }
    checks->count = count;
    checks->generation = generation;
}

static struct site_table *find_table(struct site_reader *reader, const struct pool *pool,
                                     uint64_t block) {
    if (block >= (uint64_t)pool->word_count * POOL_WORD_UNITS ||
        block % POOL_WORD_UNITS + SITE_TABLE_BLOCKS > POOL_WORD_UNITS)
        return NULL;
    reader->table_block = (uint32_t)block + 1;
    return pool_unit(pool, block);
}

/* Leaves out the frames inside the wrapper. If the caller is not among the rest, it stands alone.
 */
static uint32_t keep_from_caller(struct stack_table *stacks, const u64_vector *frames,
                                 const struct process *process, uint64_t return_address) {
    const struct mapping *mapping = address_space_find(&process->space, return_address - 1);
    frame_code alone[] = {mapping ? mapping_frame(mapping, return_address - 1)
                                  : frame_make(0, MARKER_UNKNOWN),
                          frame_make(0, MARKER_INCOMPLETE)};
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i] == alone[0])
            return stack_table_add(stacks,
                                   (struct frame_list){frames->items + i, frames->count - i});
    return stack_table_add(stacks, (struct frame_list){alone, COUNT_OF(alone)});
}

void site_reader_define(struct site_reader *reader, struct stream_source *source,
                        struct task_id task, unsigned slot, const struct annotation *event) {
    struct attribution *attribution = source->attribution;
    struct site_table *table = find_table(reader, &source->host->streams, event->operands[1] >> 32);
    const struct thread *thread = tracker_find_task(attribution->tracker, task);
    if (!reader->stacks)
        reader->stacks = memory_allocate(SITE_SPARE_SLOT + 1, sizeof *reader->stacks);
    if (slot > SITE_SPARE_SLOT)
        return;
    reader->stacks[slot] = 0;
    CLEANUP(vector_deinit) u32_vector return_slots = {0};
    attribution->frames.count = 0;
    if (thread && reader->copy.size >= REGISTERS_SIZE) {
        if (unwind_copy(reader, attribution, thread, &return_slots) == UNWIND_UNMAPPED &&
            source->finds_mappings) {
            runtime_host_find_mappings(source->host, attribution->tracker, task, event->time_ns);
            unwind_copy(reader, attribution, thread, &return_slots);
        }
        if (table && slot < SITE_CACHED_SLOTS)
            answer(reader, &table->checks[slot], (uint32_t)event->operands[1], &return_slots);
    }
    if (thread)
        reader->stacks[slot] = keep_from_caller(&source->annotations->stacks, &attribution->frames,
                                                thread->process, event->operands[0]);
    reader->copy.size = 0;
}
