#include "analysis/loop_choice.h"

#include "store/own_code.h"

#include <inttypes.h>
#include <string.h>

#define CHOSEN_PERCENT 95
#define MOST_PERCENT_OF_COUNTABLE 99

/* A loop's number, or with a file, its line. */
struct loop_name {
    const char *file;
    int file_length;
    uint32_t number;
};

void loop_choice_deinit(struct loop_choice *choice) {
    vector_deinit(&choice->loops);
    vector_deinit(&choice->named);
    vector_deinit(&choice->functions);
    vector_deinit(&choice->watched);
}

/* Leaves `*list` at the next name, or NULL. */
static struct error *take_name(const char **list, struct loop_name *name) {
    const char *word = *list, *end = strchrnul(word, ',');
    const char *colon = memrchr(word, ':', (size_t)(end - word));
    const char *digits = colon ? colon + 1 : word;
    *list = *end ? end + 1 : NULL;
    *name = (struct loop_name){word, colon ? (int)(colon - word) : 0};
    if (digits + strspn(digits, "0123456789") == end && end - digits <= 9 && colon != word)
        name->number = (uint32_t)strtoul(digits, NULL, 10);
    if (name->number)
        return NULL;
    return error_usage("--loops: '%.*s' names no loop; write its ID in 'sonde report survey', or "
                       "FILE:LINE, as in --loops 2,solver.c:140",
                       (int)(end - word), word);
}

struct error *loop_choice_check(const char *list) {
    for (struct loop_name name; list;)
        TRY(take_name(&list, &name));
    return NULL;
}

/* The site's line, if its file's path ends in the name's; else 0. */
static uint32_t line_in(const struct result *result, uint32_t site, const struct loop_name *name) {
    const char *path = result->files.items[result->sites.items[site].file].path;
    const char *file = name->file;
    size_t length = (size_t)name->file_length, whole = strlen(path);
    if (length > 2 && strncmp(file, "./", 2) == 0) {
        file += 2;
        length -= 2;
    }
    if (whole < length || strncmp(path + whole - length, file, length) != 0 ||
        (whole > length && path[whole - length - 1] != '/'))
        return 0;
    return result->sites.items[site].line;
}

static uint32_t distance(uint32_t first, uint32_t second) {
    return MAX(first, second) - MIN(first, second);
}

static struct error *mark_line(const struct survey *survey, const struct loop_name *name,
                               bool *is_chosen) {
    uint32_t nearest = 0;
    for (uint32_t id = 1; id < survey->source.loops.count; id++) {
        const struct source_loop *loop = &survey->source.loops.items[id];
        const uint32_t sites[] = {loop->site, loop->written_site};
        for (size_t i = 0; i < COUNT_OF(sites); i++) {
            uint32_t line = line_in(survey->source.map.result, sites[i], name);
            is_chosen[id] |= line == name->number;
            if (line &&
                (!nearest || distance(line, name->number) < distance(nearest, name->number)))
                nearest = line;
        }
    }
    if (nearest == name->number)
        return NULL;
    AUTO_FREE char *remedy =
        nearest
            ? memory_format("the nearest is at %.*s:%" PRIu32, name->file_length, name->file,
                            nearest)
            : memory_copy_string("'sonde report survey' lists those that it saw (lines need -g)");
    return error_usage("--loops: the survey has no loop at %.*s:%" PRIu32 ", so none begins there, "
                       "or its function never ran long enough to be sampled; %s",
                       name->file_length, name->file, name->number, remedy);
}

static struct error *mark_number(const struct survey *survey, uint32_t number, bool *is_chosen) {
    uint32_t highest = 0;
    for (uint32_t id = 1; id < survey->source.loops.count; id++) {
        is_chosen[id] |= survey->loops[id].number == number;
        highest = MAX(highest, survey->loops[id].number);
    }
    if (number <= highest)
        return NULL;
    return error_usage("--loops: there is no loop %" PRIu32 ", as the survey has %" PRIu32
                       "; 'sonde report survey' lists them",
                       number, highest);
}

static struct error *mark_named(const struct survey *survey, const char *list, bool *is_chosen) {
    for (struct loop_name name; list;) {
        TRY(take_name(&list, &name));
        TRY(name.file_length ? mark_line(survey, &name, is_chosen)
                             : mark_number(survey, name.number, is_chosen));
    }
    return NULL;
}

static const char *module_name(const struct code_map *map, uint32_t function) {
    const struct result *result = map->result;
    return result->modules
        .items[result->functions.items[map->functions.items[function].function].module]
        .name;
}

static bool is_in_runtime(const struct code_map *map, uint32_t function) {
    return own_code_is_openmp(module_name(map, function)) ||
           own_code_is_mpi(module_name(map, function));
}

bool loop_choice_considers(const struct source_loops *source, uint32_t loop) {
    return !is_in_runtime(&source->map, source->loops.items[loop].function);
}

/* It can never be copied, and would fill the reports of every short run. */
static bool is_in_loader(const struct source_loops *source, uint32_t loop) {
    return strncmp(module_name(&source->map, source->loops.items[loop].function), "ld-",
                   strlen("ld-")) == 0;
}

struct timed_loop {
    uint64_t time_ns;
    uint32_t loop;
};

static int compare_times(const void *left, const void *right) {
    const struct timed_loop *first = left, *second = right;
    return first->time_ns != second->time_ns ? COMPARE(second->time_ns, first->time_ns)
                                             : COMPARE(first->loop, second->loop);
}

static void mark_hot(const struct survey *survey, bool with_callees, const bool *is_refused,
                     bool *is_chosen) {
    CLEANUP(vector_deinit) VECTOR(struct timed_loop) loops = {0};
    uint64_t whole_ns = 0, countable_ns = 0, chosen_ns = 0;
    for (uint32_t id = 1; id < survey->source.loops.count; id++) {
        const struct survey_loop *loop = &survey->loops[id];
        if (!loop_choice_considers(&survey->source, id))
            continue;
        vector_push(&loops,
                    (struct timed_loop){with_callees ? loop->nearest_ns : loop->time.self_ns, id});
        whole_ns += vector_last(&loops)->time_ns;
        if (!is_refused[survey->source.loops.items[id].function])
            countable_ns += vector_last(&loops)->time_ns;
    }
    uint64_t goal_ns =
        MIN(whole_ns / 100 * CHOSEN_PERCENT, countable_ns / 100 * MOST_PERCENT_OF_COUNTABLE);
    vector_sort(&loops, compare_times);
    for (size_t i = 0; i < loops.count && chosen_ns < goal_ns; i++) {
        if (is_in_loader(&survey->source, loops.items[i].loop))
            continue;
        is_chosen[loops.items[i].loop] = true;
        if (!is_refused[survey->source.loops.items[loops.items[i].loop].function])
            chosen_ns += loops.items[i].time_ns;
    }
}

/* A parent's id is below its child's. */
static void add_relatives(const struct source_loops *source, bool with_outer, bool *is_chosen) {
    for (size_t id = source->loops.count; with_outer && id-- > 1;)
        is_chosen[source->loops.items[id].parent] |= is_chosen[id];
    is_chosen[0] = false;
    for (size_t id = 1; id < source->loops.count; id++)
        is_chosen[id] |= is_chosen[source->loops.items[id].parent];
}

/* Mathematical functions keep no state, and a stub would only hide the name of what it leads to.
 * A runtime's spinning would fill the bursts. */
static bool is_worth_following(const struct code_map *map, uint32_t id) {
    const struct result_function *function =
        &map->result->functions.items[map->functions.items[id].function];
    const char *module = module_name(map, id);
    return id && !is_in_runtime(map, id) && !strstr(function->name, "@plt") &&
           strcmp(function->name, "[plt]") != 0 &&
           strncmp(module, "libm.so", strlen("libm.so")) != 0 &&
           strncmp(module, "libmvec.so", strlen("libmvec.so")) != 0;
}

/* Marks the functions that were sampled below a chosen loop. */
static void mark_callees(const struct source_loops *source, const bool *is_chosen,
                         bool *is_copied) {
    const struct result *result = source->map.result;
    AUTO_FREE bool *is_within = memory_allocate(result->stacks.count, sizeof *is_within);
    for (size_t id = 1; id < result->stacks.count; id++) {
        const struct result_stack *stack = &result->stacks.items[id];
        uint32_t version = source->location_versions.items[stack->location];
        uint32_t function = source->map.locations.items[stack->location].function;
        is_copied[function] |=
            is_within[stack->parent] && is_worth_following(&source->map, function);
        is_within[id] =
            is_within[stack->parent] || is_chosen[source->versions.items[version].source_loop];
    }
}

static void list_marked(const bool *is_marked, size_t count, u32_vector *ids) {
    for (uint32_t id = 1; id < count; id++)
        if (is_marked[id])
            vector_push(ids, id);
}

struct error *loop_choice_init(struct loop_choice *choice, const struct survey *survey,
                               const char *list, bool watches, const bool *is_refused) {
    const struct source_loops *source = &survey->source;
    *choice = (struct loop_choice){0};
    AUTO_FREE bool *is_chosen = memory_allocate(source->loops.count, sizeof *is_chosen);
    TRY(mark_named(survey, list, is_chosen));
    list_marked(is_chosen, source->loops.count, &choice->named);
    if (!list) {
        mark_hot(survey, false, is_refused, is_chosen);
        mark_hot(survey, true, is_refused, is_chosen);
    }
    add_relatives(source, watches && !list, is_chosen);
    list_marked(is_chosen, source->loops.count, &choice->loops);
    if (!choice->loops.count)
        return error_failure(
            "no sample of the survey fell in a loop of the program, so there is none to measure; "
            "give the program more work, or a shorter sampling-interval");

    AUTO_FREE bool *is_copied = memory_allocate(source->map.functions.count, sizeof *is_copied);
    VECTOR_FOR_EACH (loop, &choice->loops)
        is_copied[source->loops.items[*loop].function] = true;
    if (watches)
        mark_callees(source, is_chosen, is_copied);
    list_marked(is_copied, source->map.functions.count, &choice->functions);
    VECTOR_FOR_EACH (version, &source->versions)
        if (watches && version->machine_loop && is_chosen[version->source_loop])
            vector_push(&choice->watched, version->machine_loop);
    return NULL;
}

void loop_choice_watch_innermost(struct loop_choice *choice, const struct source_loops *source) {
    AUTO_FREE bool *is_outer = memory_allocate(source->loops.count, sizeof *is_outer);
    VECTOR_FOR_EACH (loop, &source->loops)
        is_outer[loop->parent] = true;
    VECTOR_FOR_EACH (id, &choice->loops) {
        const struct source_loop *loop = &source->loops.items[*id];
        const struct loop_version *versions = &source->versions.items[loop->first_version];
        for (uint32_t i = 0; !is_outer[*id] && i < loop->version_count; i++)
            if (versions[i].machine_loop)
                vector_push(&choice->watched, versions[i].machine_loop);
    }
}
