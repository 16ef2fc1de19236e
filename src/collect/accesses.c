#include "collect/accesses.h"

#include "binary/symbol_table.h"
#include "collect/access_sites.h"
#include "collect/data_mappings.h"
#include "collect/heap_blocks.h"
#include "store/own_code.h"

#define MAPPING_SLOTS 64
#define RED_ZONE_SIZE 128
/* A larger reach crossed from one stack to another. */
#define STACK_REACH_LIMIT (UINT64_C(1) << 28)

/* The largest block from one stack that the journal has. */
struct block_object {
    uint32_t id;
    uint64_t size;
};

/* Objects are shared by all processes, and reach the journal when they are first touched. */
struct accesses {
    struct collector *collector;
    struct access_sites sites;
    VECTOR(struct symbol_table) variables; /* by module */
    VECTOR(struct block_object) blocks;    /* by stack; blocks and mappings take turns */
    struct map by_variable, by_label;
    struct interner labels;
    struct data_mappings mappings[MAPPING_SLOTS]; /* by process */
};

static uint32_t add_object(struct accesses *accesses, struct journal_object object) {
    object.role = ROLE_DATA;
    return recorder_add_object(&accesses->collector->recorder, object);
}

static uint32_t labelled(struct accesses *accesses, const char *kind, const char *label,
                         uint64_t size) {
    uint32_t key = interner_add(&accesses->labels, label), id = map_get(&accesses->by_label, key);
    if (!id) {
        id = add_object(accesses,
                        (struct journal_object){.kind = kind, .label = label, .size = size});
        map_set(&accesses->by_label, key, id);
    }
    return id;
}

static uint32_t stack_object(struct accesses *accesses) {
    return labelled(accesses, DATA_KIND_STACK, "[stack]", 0);
}

/* A block that keeps growing would make an object at each step, so small steps are passed over. */
static uint32_t block_object(struct accesses *accesses, const struct heap_block *block) {
    size_t index = 2 * (size_t)block->stack + block->is_mapping;
    vector_resize(&accesses->blocks, MAX(accesses->blocks.count, index + 1));
    struct block_object *known = &accesses->blocks.items[index];
    if (block->size > known->size + known->size / 64) {
        struct frame_list origin =
            stack_table_get(&accesses->collector->annotations.stacks, block->stack);
        known->size = block->size;
        known->id = add_object(
            accesses,
            (struct journal_object){.kind = block->is_mapping ? DATA_KIND_MAPPING : DATA_KIND_HEAP,
                                    .saw_making = true,
                                    .frames = origin.frames,
                                    .frame_count = origin.count,
                                    .size = block->size});
    }
    return known->id;
}

static uint32_t variable_object(struct accesses *accesses, frame_code variable) {
    const struct module_table *modules = &accesses->collector->tracker.modules;
    uint32_t module = frame_module(variable);
    vector_resize(&accesses->variables, MAX(accesses->variables.count, (size_t)module + 1));
    struct symbol_table *table = &accesses->variables.items[module];
    if (!table->of_variables)
        symbol_table_init_variables(table, modules->modules.items[module - 1]->image, NULL);
    const struct symbol *symbol = symbol_table_find(table, frame_offset(variable));
    frame_code first = frame_make(module, symbol ? symbol->range.begin : FRAME_OFFSET_MASK);
    uint32_t id = map_get(&accesses->by_variable, first);
    if (id)
        return id;
    AUTO_FREE char *label =
        memory_format("[unnamed data of %s]", module_table_name(modules, module));
    id = add_object(accesses, (struct journal_object){
                                  .kind = DATA_KIND_GLOBAL,
                                  .label = label,
                                  .variable = symbol ? first : 0,
                                  .size = symbol ? symbol->range.end - symbol->range.begin : 0});
    map_set(&accesses->by_variable, first, id);
    return id;
}

static uint32_t mapping_object(struct accesses *accesses, const struct data_mapping *mapping) {
    if (*mapping->path == '/')
        return labelled(accesses, DATA_KIND_FILE, mapping->path,
                        mapping->range.end - mapping->range.begin);
    if (strcmp(mapping->path, "[stack]") == 0)
        return stack_object(accesses);
    bool is_heap = strcmp(mapping->path, "[heap]") == 0;
    return labelled(accesses, DATA_KIND_OTHER, is_heap ? "[other heap blocks]" : "[other memory]",
                    0);
}

static bool is_on_stack(const struct access_sample *sample, uint64_t address) {
    if (!sample->abi)
        return false;
    uint64_t bottom = sample->registers.values[sample->abi->stack_pointer] - RED_ZONE_SIZE;
    uint64_t reach = sample->stack_reach < STACK_REACH_LIMIT ? sample->stack_reach : 0;
    return address - bottom < RED_ZONE_SIZE + reach;
}

static uint32_t object_at(struct accesses *accesses, const struct thread *thread,
                          const struct access_sample *sample, uint64_t address, uint64_t time_ns) {
    const struct process *process = thread->process;
    const struct heap_block *block =
        heap_blocks_find(&accesses->collector->heap_blocks, process->id, address);
    if (block)
        return block_object(accesses, block);
    if (is_on_stack(sample, address))
        return stack_object(accesses);
    frame_code variable = address_space_find_variable(&process->space, address);
    if (variable)
        return variable_object(accesses, variable);
    const struct data_mapping *mapping = data_mappings_find(
        &accesses->mappings[process->id % MAPPING_SLOTS], thread, address, time_ns);
    return mapping ? mapping_object(accesses, mapping) : 0;
}

/* The tables and buffers that the wrappers touch must not pass for the program's data. */
static bool is_in_sonde(const struct accesses *accesses, const struct thread *thread,
                        const struct access_sample *sample) {
    const struct mapping *code =
        sample->abi ? address_space_find(&thread->process->space,
                                         sample->registers.values[sample->abi->program_counter])
                    : NULL;
    return code && own_code_is_sonde(
                       module_table_name(&accesses->collector->tracker.modules, code->module->id));
}

/* No program maps the first page, and a sum that ends there has lost its pointer. */
#define LOWEST_ADDRESS 4096

static void find_data(void *self, const struct thread *thread, const struct access_sample *sample,
                      struct sample *row) {
    struct accesses *accesses = self;
    if (is_in_sonde(accesses, thread, sample)) {
        row->data = labelled(accesses, DATA_KIND_NONE, "[sonde]", 0);
        return;
    }
    struct access_target target =
        access_sites_find(&accesses->sites, &thread->process->space, sample);
    if (target.witnessed)
        row->data = target.witnessed;
    else if (target.kind == RECIPE_ADDRESS && target.address >= LOWEST_ADDRESS)
        row->data = object_at(accesses, thread, sample, target.address, row->time_ns);
    else if (target.kind == RECIPE_STACK)
        row->data = stack_object(accesses);
    else if (target.kind == RECIPE_THREAD_LOCAL)
        row->data = labelled(accesses, DATA_KIND_OTHER, "[thread-local]", 0);
    else if (target.kind == RECIPE_NO_ACCESS)
        row->data = labelled(accesses, DATA_KIND_NONE, "[no memory access]", 0);
    if (!row->data && sample->in_kernel)
        row->data = labelled(accesses, DATA_KIND_NONE, "[kernel]", 0);
}

/* The PMU counts loads and not time, so its samples only inform those of the clock. */
static void witness(void *self, const struct thread *thread, struct sample row,
                    const struct event_sample *sample) {
    struct accesses *accesses = self;
    const struct collector *collector = accesses->collector;
    /* Addresses in the upper half are the kernel's own. */
    if (sample->perf.in_kernel || (int64_t)sample->data_address < LOWEST_ADDRESS)
        return;
    uint32_t object = object_at(accesses, thread, &(struct access_sample){0}, sample->data_address,
                                collector->recorder.origin_ns + row.time_ns);
    if (object)
        access_sites_witness(&accesses->sites, collector->attribution.frames.items[0], object);
}

static void destroy(void *self) {
    struct accesses *accesses = self;
    access_sites_deinit(&accesses->sites);
    VECTOR_FOR_EACH (table, &accesses->variables)
        symbol_table_deinit(table);
    vector_deinit(&accesses->variables);
    vector_deinit(&accesses->blocks);
    map_deinit(&accesses->by_variable);
    map_deinit(&accesses->by_label);
    interner_deinit(&accesses->labels);
    for (size_t i = 0; i < MAPPING_SLOTS; i++)
        data_mappings_deinit(&accesses->mappings[i]);
    free(accesses);
}

struct observing accesses_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy, .find_data = find_data};
    struct accesses *accesses = memory_allocate(1, sizeof *accesses);
    accesses->collector = collector;
    collector->samplers.events.on_address = witness;
    collector->samplers.events.listener = accesses;
    return (struct observing){&observer, accesses};
}
