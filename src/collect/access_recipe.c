#include "collect/access_recipe.h"

#include "binary/address_range.h"

/* How many instructions may lie between a stalled one and the interrupt. */
#define SKID_LIMIT 2
/* How far back the origin of an overwritten register is sought. */
#define SEARCH_LIMIT 24
#define GENERAL_REGISTERS 16

/* The index of the step at `address`, or the count of steps. */
static size_t find_step(const struct access_function *function, uint64_t address) {
    const struct access_step *steps = function->steps.items;
    size_t rank = ADDRESS_RANK(&function->steps, address);
    return rank && steps[rank - 1].address == address ? rank - 1 : function->steps.count;
}

void access_function_init(struct access_function *function, uint16_t machine, struct span code,
                          uint64_t address) {
    *function = (struct access_function){machine, code};
    CLEANUP(vector_deinit) u64_vector targets = {0};
    struct instruction instruction;
    for (size_t at = 0; instruction_decode(machine, (struct span){code.bytes + at, code.size - at},
                                           address + at, &instruction);
         at += instruction.length) {
        vector_push(&function->steps, (struct access_step){address + at});
        vector_push(&targets, instruction.flow == FLOW_CALL ? 0 : instruction.target);
    }
    /* The nearest jump backward wins, as it closes the innermost loop. */
    for (size_t from = 0; from < targets.count; from++) {
        size_t to = targets.items[from] ? find_step(function, targets.items[from]) : targets.count;
        if (to < targets.count && function->steps.items[to].jumper <= to)
            function->steps.items[to].jumper = (uint32_t)from + 1;
    }
}

void access_function_deinit(struct access_function *function) {
    vector_deinit(&function->steps);
}

static struct access decode_step(const struct access_function *function, size_t index) {
    uint64_t address = function->steps.items[index].address;
    size_t offset = address - function->steps.items[0].address;
    struct access access = {0};
    access_decode(function->machine,
                  (struct span){function->code.bytes + offset, function->code.size - offset},
                  address, &access);
    return access;
}

/* Goes back in time from a sample. Before the instruction `index`, each register that is not `lost`
 * had its sampled value plus its offset. */
struct walk {
    const struct access_function *function;
    size_t index;
    struct access access; /* of that instruction */
    uint64_t lost;
    uint64_t offsets[GENERAL_REGISTERS];
};

static bool has_register(uint64_t set, uint8_t number) {
    return number < GENERAL_REGISTERS && set >> number & 1;
}

static void undo(struct walk *walk) {
    const struct access *access = &walk->access;
    const struct address_form *sum = &access->sum;
    if (access->summed != REGISTER_NONE && sum->base == access->summed &&
        sum->index == REGISTER_NONE && !sum->is_partial)
        walk->offsets[access->summed] -= (uint64_t)sum->displacement;
    else
        walk->lost |= access->flow == FLOW_CALL ? UINT64_MAX : access->written;
}

/* Of several ways to an instruction, the one around a loop is taken most often. */
static bool step_back(struct walk *walk) {
    size_t jumper = walk->function->steps.items[walk->index].jumper;
    bool falls = false;
    if (walk->index && jumper <= walk->index) {
        enum instruction_flow flow = decode_step(walk->function, walk->index - 1).flow;
        falls = flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_CALL;
    }
    if (!falls && !jumper)
        return false;
    walk->index = (falls ? walk->index : jumper) - 1;
    walk->access = decode_step(walk->function, walk->index);
    undo(walk);
    return true;
}

static bool find_writer(struct walk *walk, uint8_t number) {
    for (size_t i = 0; i < SEARCH_LIMIT && step_back(walk) && walk->access.flow != FLOW_CALL; i++)
        if (has_register(walk->access.written, number))
            return true;
    return false;
}

static bool add_term(struct access_recipe *recipe, const struct walk *walk, uint8_t number,
                     uint8_t scale) {
    if (has_register(walk->lost, number) || recipe->term_count == RECIPE_TERM_LIMIT)
        return false;
    recipe->terms[recipe->term_count].number = number;
    recipe->terms[recipe->term_count++].scale = scale;
    recipe->displacement += walk->offsets[number] * scale;
    return true;
}

/* An overwritten register that may be a pointer is replaced by the sum that made it. */
static void add_form(struct access_recipe *recipe, const struct walk *walk,
                     const struct address_form *form, unsigned depth_left) {
    *(form->is_relative ? &recipe->module_address : &recipe->displacement) +=
        (uint64_t)form->displacement;
    recipe->is_partial |= form->is_partial;
    const uint8_t numbers[] = {form->base, form->index}, scales[] = {1, form->scale};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (numbers[i] == REGISTER_NONE || add_term(recipe, walk, numbers[i], scales[i]))
            continue;
        struct walk earlier = *walk;
        if (scales[i] == 1 && depth_left && find_writer(&earlier, numbers[i]) &&
            earlier.access.summed == numbers[i])
            add_form(recipe, &earlier, &earlier.access.sum, depth_left - 1);
        else
            recipe->is_partial = true;
    }
}

/* A load that follows the same link again and again, as in `node = node->next`. */
static bool chases_pointer(const struct walk *walk) {
    const struct address_form *link = &walk->access.operand;
    struct walk earlier = *walk;
    return walk->access.loads_pointer && find_writer(&earlier, link->base) &&
           earlier.access.loads_pointer &&
           earlier.access.operand.displacement == link->displacement;
}

/* `after` is where the walk stood when the instruction had just run. */
static struct access_recipe describe(const struct walk *walk, const struct walk *after) {
    const struct access *access = &walk->access;
    if (access->place != PLACE_OPERAND)
        return (struct access_recipe){access->place == PLACE_STACK ? RECIPE_STACK
                                                                   : RECIPE_THREAD_LOCAL};
    struct access_recipe recipe = {RECIPE_ADDRESS,
                                   .instruction = walk->function->steps.items[walk->index].address};
    /* The node that was read is gone, and the next one stands in for it. */
    if (has_register(walk->lost, access->operand.base) && chases_pointer(walk) &&
        add_term(&recipe, after, access->operand.base, 1)) {
        recipe.is_partial = true;
        return recipe;
    }
    add_form(&recipe, walk, &access->operand, RECIPE_TERM_LIMIT);
    /* Fortran's `-8(base,index,8)` would lie before its array without the index. */
    if (recipe.is_partial && (int64_t)recipe.displacement < 0)
        recipe.displacement = 0;
    if (recipe.is_partial && !recipe.term_count && !recipe.module_address && !recipe.displacement)
        recipe.kind = RECIPE_UNKNOWN;
    return recipe;
}

/* Its register stands just past the last byte. */
static struct access_recipe describe_finished_string(const struct walk *after,
                                                     const struct access *access) {
    struct access_recipe recipe = {RECIPE_ADDRESS, .displacement = UINT64_MAX};
    return add_term(&recipe, after, access->operand.base, 1)
               ? recipe
               : (struct access_recipe){RECIPE_UNKNOWN};
}

/* A slower instruction keeps its time, unless it is the first use of a load right before it. */
static bool may_skid_over(const struct walk *walk) {
    if (walk->access.pace != PACE_MODERATE)
        return walk->access.pace == PACE_QUICK;
    struct walk earlier = *walk;
    return step_back(&earlier) && earlier.access.place != PLACE_NONE &&
           earlier.access.written & walk->access.read;
}

/* A page fault leaves the thread before the instruction that caused it. */
static struct access_recipe describe_kernel_entry(const struct walk *walk) {
    bool called = walk->index && decode_step(walk->function, walk->index - 1).enters_kernel;
    return called || walk->access.place == PLACE_NONE ? (struct access_recipe){RECIPE_KERNEL}
                                                      : describe(walk, walk);
}

struct access_recipe access_recipe_make(const struct access_function *function, uint64_t address,
                                        bool in_kernel) {
    struct walk walk = {function, find_step(function, address)};
    if (walk.index == function->steps.count)
        return (struct access_recipe){in_kernel ? RECIPE_KERNEL : RECIPE_UNKNOWN};
    walk.access = decode_step(function, walk.index);
    if (in_kernel)
        return describe_kernel_entry(&walk);
    if (walk.access.repeats)
        return describe(&walk, &walk);
    for (size_t skid = 0; skid <= SKID_LIMIT; skid++) {
        struct walk after = walk;
        /* The entry follows a call. Any other way here is an indirect jump. */
        if (!step_back(&walk))
            return (struct access_recipe){walk.index && !skid ? RECIPE_UNKNOWN : RECIPE_NO_ACCESS};
        if (walk.access.flow == FLOW_CALL)
            break;
        if (walk.access.repeats)
            return describe_finished_string(&after, &walk.access);
        if (walk.access.place != PLACE_NONE)
            return describe(&walk, &after);
        if (!may_skid_over(&walk))
            break;
    }
    return (struct access_recipe){RECIPE_NO_ACCESS};
}

uint64_t access_recipe_apply(const struct access_recipe *recipe, const struct registers *registers,
                             uint64_t bias) {
    uint64_t address =
        recipe->displacement + (recipe->module_address ? recipe->module_address + bias : 0);
    for (size_t i = 0; i < recipe->term_count; i++) {
        if (!has_register(registers->known, recipe->terms[i].number))
            return 0;
        address += registers->values[recipe->terms[i].number] * recipe->terms[i].scale;
    }
    return address;
}
