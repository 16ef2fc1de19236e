/* VTune's analyses and knobs, as Sonde's. */
#include "base/spelling.h"
#include "cli/grammar.h"
#include "compat/vtune.h"

#include <string.h>

#define SOFTWARE_INTERVAL_MS "10"

static const struct analysis_name {
    const char *name;
    const char *own;  /* NULL if Sonde has none */
    bool is_software; /* VTune samples it in software, and so every 10 ms, unless a knob says no */
    const char *remedy;
} analysis_names[] = {
    {"hotspots", "hotspots", true},
    {"advanced-hotspots", "advanced-hotspots"},
    {"threading", "threading", true},
    {"locksandwaits", "threading", true},
    {"concurrency", "threading", true},
    {"performance-snapshot", "performance-snapshot"},
    {"hpc-performance", "hpc-performance"},
    {"uarch-exploration", "uarch-exploration"},
    {"general-exploration", "uarch-exploration"},
    {"memory-access", "memory-access"},
    {"memory-consumption", "memory-consumption"},
    {"io", "io"},
    {"system-overview", .remedy = "it profiles one program; try performance-snapshot"},
    {"anomaly-detection", .remedy = "mark frames in the program, and see 'sonde report frames'"},
    {"gpu-offload", .remedy = "it measures no GPU; hotspots shows the host's side"},
    {"gpu-hotspots", .remedy = "it measures no GPU; hotspots shows the host's side"},
};

#define STACKS "every sample has its whole stack"

static const struct knob {
    const char *name;
    const char *note;    /* NULL for one of Sonde's own */
    const char *refused; /* a part of the values that ask for what Sonde does not record */
    const char *remedy;
} knob_names[] = {
    {"sampling-mode"},
    {"sampling-interval"},
    {"event-config"},
    {"analyze-openmp"},
    {"mem-object-size-min-thres"},
    {"enable-stack-collection", STACKS},
    {"stack-size", STACKS},
    {"collection-detail", STACKS, "call", "'sonde collect calls' counts calls"},
    {"enable-characterization-insights", "uarch-exploration has those metrics"},
    {"enable-user-tasks", "tasks are always recorded"},
    {"enable-user-sync", "threading records the waits of the C library and of OpenMP"},
    {"sampling-and-waits", "threading has one way to record waits"},
    {"analyze-mem-objects", "memory-access always names the data"},
    {"dram-bandwidth-limits", "'sonde collect roofline' measures the machine's limits"},
    {"collect-memory-bandwidth", "the memory's traffic is never measured", "true",
     "'sonde collect roofline' gives each loop's bytes a second"},
    {"enable-gpu-usage", "no GPU is measured", "true", "leave it out, as no GPU is measured"},
    {"enable-gpu-runtimes", "no GPU is measured", "true", "leave it out, as no GPU is measured"},
};

static struct choice analysis_at(size_t index) {
    return (struct choice){index < COUNT_OF(analysis_names) ? analysis_names[index].name : NULL};
}

static struct choice knob_at(size_t index) {
    return (struct choice){index < COUNT_OF(knob_names) ? knob_names[index].name : NULL};
}

void vtune_list_analyses(void) {
    for (const struct analysis_name *row = analysis_names;
         row < analysis_names + COUNT_OF(analysis_names); row++)
        for (size_t i = 0; row->own && i < analysis_count; i++)
            if (strcmp(analyses[i].name, row->own) == 0)
                printf("  %-22s%s\n", row->name, analyses[i].question);
}

void vtune_list_knobs(void) {
    for (const struct knob *knob = knob_names; knob < knob_names + COUNT_OF(knob_names); knob++)
        if (knob->note)
            printf("  %-34sNo effect: %s\n", knob->name, knob->note);
        else
            printf("  %-34sSee 'sonde help %s'\n", knob->name, knob->name);
}

struct sampling {
    bool is_software, has_interval;
};

static struct error *translate_knob(struct translation *translation, const char *typed,
                                    struct sampling *sampling) {
    struct arena *arena = &translation->arena;
    size_t length = strcspn(typed, "="), index = 0;
    TRY(grammar_choose(&(struct choices){"knob", "knobs", knob_at},
                       arena_copy(arena, typed, length), arena, &index));
    const struct knob *knob = &knob_names[index];
    const char *value = spelling_name(arena, typed + length + (typed[length] == '='));
    if (!*value)
        return error_usage("the knob %s needs a value; write -knob %s=VALUE", knob->name,
                           knob->name);
    if (knob->refused && strstr(value, knob->refused))
        return error_usage("Sonde does not support %s=%s; %s", knob->name, value, knob->remedy);
    if (knob->note)
        compat_note("the knob %s has no effect here: %s", knob->name, knob->note);
    else
        translation_add(translation, "knob", typed);
    sampling->has_interval |= strcmp(knob->name, "sampling-interval") == 0;
    if (strcmp(knob->name, "sampling-mode") == 0 || strcmp(knob->name, "sampling-and-waits") == 0)
        sampling->is_software = strcmp(value, "sw") == 0;
    return NULL;
}

struct error *vtune_translate_analysis(struct translation *translation, const char *typed,
                                       const char **analysis) {
    size_t index = 0;
    TRY(grammar_choose(&(struct choices){"analysis", "analyses", analysis_at}, typed,
                       &translation->arena, &index));
    const struct analysis_name *row = &analysis_names[index];
    if (!row->own)
        return error_usage("Sonde does not support the analysis %s: %s", row->name, row->remedy);
    if (strcmp(row->name, row->own) != 0)
        compat_note("%s is collected as %s, and the result is named after that", row->name,
                    row->own);
    struct sampling sampling = {row->is_software};
    VECTOR_FOR_EACH (kept, &translation->kept)
        if (strcmp(kept->name, "knob") == 0)
            TRY(translate_knob(translation, kept->value, &sampling));
    if (sampling.is_software && !sampling.has_interval)
        translation_add(translation, "knob", "sampling-interval=" SOFTWARE_INTERVAL_MS);
    *analysis = row->own;
    return NULL;
}
