/* Tells what each variable that a pass hands to the next one is: an induction, which any thread can
 * work out for itself; a reduction, whose partial results nothing looks at; or a recurrence. */
#include "dependence/findings.h"
#include "dependence/variables.h"

#define BIT(number) (1U << (number))

enum {
    LEAST_PASSES = 2
}; /* one does not show how anything grows */

struct judge {
    const struct trace *trace;
    finding_vector *findings;
    struct variables variables;
    place_set carried;      /* they change, and their values at the top matter */
    place_set shared_cells; /* that are no slots of the stack */
    place_set
        reach[PLACE_COUNT]; /* the carried ones that each depends on, over any number of passes */
    place_set steady;       /* inductions, and what follows from them alone */
    place_set reported;
};

static uint32_t find_cell(const struct variables *variables, uint64_t address) {
    uint32_t place = VARIABLE_FIRST_CELL;
    while (place < variables->count && variables->of[place].address != address)
        place++;
    return place;
}

static const struct traced_instruction *code_at(const struct trace *trace,
                                                struct code_place place) {
    return &trace->code[place.function][place.instruction];
}

static void add_cells(struct judge *judge) {
    struct variables *variables = &judge->variables;
    variables->count = VARIABLE_FIRST_CELL;
    VECTOR_FOR_EACH (finding, judge->findings) {
        if (finding->kind != DEPENDENCE_RAW || finding->carrier != CARRIER_CELL)
            continue;
        uint32_t place = find_cell(variables, finding->address);
        if (place == PLACE_COUNT)
            continue;
        variables->of[place].address = finding->address;
        variables->count = MAX(variables->count, place + 1);
        if (!code_at(judge->trace, finding->sink)->is_slot)
            judge->shared_cells |= place_bit(place);
    }
}

static void find_reach(struct judge *judge) {
    const struct variables *variables = &judge->variables;
    place_set *reach = judge->reach;
    for (uint32_t place = 0; place < variables->count; place++)
        reach[place] = variables->of[place].sources & variables->changing;
    for (uint32_t via = 0; via < variables->count; via++)
        for (uint32_t place = 0; reach[via] && place < variables->count; place++)
            if (reach[place] & place_bit(via))
                reach[place] |= reach[via];
    judge->carried = variables->used & variables->changing;
    for (place_set left = judge->carried; left; left &= left - 1)
        judge->carried |= reach[place_first(left)];
}

/* The variables that both depend on this one and feed it; none if it is in no cycle. */
static place_set cycle_of(const struct judge *judge, uint32_t place) {
    place_set cycle = 0;
    for (place_set left = judge->reach[place]; left; left &= left - 1)
        if (judge->reach[place_first(left)] & place_bit(place))
            cycle |= place_bit(place_first(left));
    return cycle;
}

/* Whether it would be steady if all that it depends on were. A vectorized loop may count in any
 * way, as when it works out masks. */
static bool may_be_steady(const struct judge *judge, uint32_t place) {
    const struct variable *variable = &judge->variables.of[place];
    if (variable->takes_data || judge->shared_cells & place_bit(place))
        return false;
    if (!cycle_of(judge, place))
        return !variable->is_sometimes_kept || !judge->reach[place];
    if (variable->is_floating)
        return false;
    if (judge->trace->traits->is_vectorized && place < OPERAND_FIRST_VECTOR)
        return true;
    if (variable->sources & place_bit(place))
        return !variable->grows_unevenly;
    for (place_set left = cycle_of(judge, place); left; left &= left - 1)
        if (judge->variables.of[place_first(left)].sources & place_bit(place_first(left)))
            return true;
    return false;
}

static void find_steady(struct judge *judge) {
    place_set candidates = 0;
    for (place_set left = judge->carried; left; left &= left - 1)
        if (may_be_steady(judge, place_first(left)))
            candidates |= place_bit(place_first(left));
    for (place_set left = candidates; left; left &= left - 1)
        if (!(judge->reach[place_first(left)] & ~candidates))
            judge->steady |= place_bit(place_first(left));
}

static bool feeds_others(const struct judge *judge, place_set group) {
    for (place_set left = judge->carried & ~group; left; left &= left - 1)
        if (judge->variables.of[place_first(left)].sources & group)
            return true;
    return false;
}

/* As OpenMP spells it; empty for a minimum or maximum by comparison; NULL if it is no reduction. */
static const char *reduction_of(const struct judge *judge, uint32_t place, place_set cycle) {
    static const char *const names[COMBINE_COUNT] = {
        [COMBINE_ADD] = "+",       [COMBINE_MULTIPLY] = "*", [COMBINE_MINIMUM] = "min",
        [COMBINE_MAXIMUM] = "max", [COMBINE_AND] = "&",      [COMBINE_OR] = "|",
        [COMBINE_XOR] = "^"};
    const struct variables *variables = &judge->variables;
    place_set group = cycle | place_bit(place);
    if (variables->observed & group || feeds_others(judge, group))
        return NULL;
    unsigned kinds = 0;
    for (unsigned kind = COMBINE_ADD; kind < COMBINE_COUNT; kind++)
        kinds |= variables->combined[kind] & group ? BIT(kind) : 0;
    if (kinds & BIT(COMBINE_COMPARE)) {
        kinds &= ~(BIT(COMBINE_COMPARE) | BIT(COMBINE_AND) | BIT(COMBINE_OR));
        if (!kinds)
            return cycle || variables->of[place].is_sometimes_kept ? "" : NULL;
        if (kinds != BIT(COMBINE_MINIMUM) && kinds != BIT(COMBINE_MAXIMUM))
            return NULL;
    } else if (!cycle || variables->tested & group) {
        return NULL;
    }
    return __builtin_popcount(kinds) == 1 ? names[__builtin_ctz(kinds)] : NULL;
}

/* A value comes back after the passes of its shortest cycle. Of their iterations, those that work
 * on it show as stores, and the others belong to chains of their own. */
static uint64_t distance_of(const struct judge *judge, uint32_t place, place_set cycle) {
    const struct variable *all = judge->variables.of;
    uint32_t passes = 1, stores = all[place].most_stores;
    for (place_set seen = all[place].sources & cycle; cycle && !(seen & place_bit(place)); passes++)
        for (place_set left = seen; left; left &= left - 1)
            seen |= all[place_first(left)].sources & cycle;
    for (place_set left = cycle; left; left &= left - 1)
        stores = MAX(stores, all[place_first(left)].most_stores);
    if (!cycle || !stores)
        return 1;
    return MAX((uint64_t)passes * judge->trace->iterations_per_pass / stores, 1);
}

/* A cycle that only moves values about is the part of a register that no one uses. */
static bool computes(const struct judge *judge, place_set cycle) {
    for (place_set left = cycle; left; left &= left - 1)
        if (judge->variables.of[place_first(left)].computed & cycle)
            return true;
    return false;
}

static bool is_only_loaded(const struct judge *judge, uint32_t place) {
    place_set chain = (judge->reach[place] | place_bit(place)) & ~judge->steady;
    for (place_set left = chain; left; left &= left - 1) {
        const struct variable *variable = &judge->variables.of[place_first(left)];
        if (variable->is_calculated || variable->is_sometimes_kept || variable->computed & chain)
            return false;
    }
    return !(chain & judge->shared_cells);
}

/* As in `x = x > 0 ? a[i] : b[i]`: a branch on it decides what is loaded next. */
static bool steers_its_load(const struct judge *judge, uint32_t place) {
    const struct variable *variable = &judge->variables.of[place];
    return judge->variables.tested & place_bit(place) && variable->loader &&
           (variable->has_several_loaders || variable->loader->is_irregular);
}

static struct code_place writer_of(const struct judge *judge, uint32_t place) {
    struct code_place writer = judge->variables.of[place].writer;
    for (place_set left = judge->reach[place] & ~judge->steady; left && !writer.function;
         left &= left - 1)
        writer = judge->variables.of[place_first(left)].writer;
    return writer.function ? writer : judge->variables.of[place].reader;
}

static void judge_variable(struct judge *judge, uint32_t place) {
    const struct variable *variable = &judge->variables.of[place];
    place_set cycle = cycle_of(judge, place);
    const char *operation = reduction_of(judge, place, cycle);
    enum dependence_kind kind = operation ? DEPENDENCE_REDUCTION : DEPENDENCE_RAW;
    if (!operation && !computes(judge, cycle) && is_only_loaded(judge, place) &&
        !steers_its_load(judge, place))
        kind = DEPENDENCE_KEPT_LOAD;
    uint64_t distance = kind == DEPENDENCE_RAW ? distance_of(judge, place, cycle) : 1;
    bool is_shared = (cycle | place_bit(place)) & judge->shared_cells;
    vector_push(judge->findings, (struct finding){kind, is_shared ? CARRIER_CELL : CARRIER_REGISTER,
                                                  writer_of(judge, place), variable->reader,
                                                  distance, distance, operation});
    judge->reported |= kind == DEPENDENCE_KEPT_LOAD ? 0 : place_bit(place);
}

/* A cell that the compiler only keeps up to date with a register is that register's variable. */
static void withdraw_explained(struct judge *judge, size_t count) {
    const struct variables *variables = &judge->variables;
    for (struct finding *finding = judge->findings->items;
         count && finding < judge->findings->items + count; finding++) {
        if (finding->carrier != CARRIER_CELL)
            continue;
        const struct traced_instruction *sink = code_at(judge->trace, finding->sink);
        uint32_t place = find_cell(variables, finding->address);
        place_set cell = place < variables->count ? place_bit(place) : 0;
        /* A slot that the chosen passes never wrote is left as the shadow found it. */
        place_set explained = judge->reported;
        if (sink->is_slot)
            explained |= judge->trace->chosen.count < LEAST_PASSES ? cell : variables->written;
        finding->is_withdrawn |=
            cell & explained ||
            (finding->kind != DEPENDENCE_RAW && variables->stored[sink->access] & judge->reported &&
             finding->kind != DEPENDENCE_PRIVATE);
    }
}

void carried_find(const struct trace *trace, finding_vector *findings) {
    AUTO_FREE place_set *stored = memory_allocate(trace->accesses.count + 1, sizeof *stored);
    struct judge judge = {trace, findings, {.stored = stored}};
    size_t through_memory = findings->count;
    add_cells(&judge);
    if (trace->chosen.count >= LEAST_PASSES)
        variables_follow(&judge.variables, trace);
    find_reach(&judge);
    find_steady(&judge);
    for (place_set left = judge.carried & judge.variables.used & ~judge.steady; left;
         left &= left - 1)
        judge_variable(&judge, place_first(left));
    withdraw_explained(&judge, through_memory);
}
