#include "analysis/survey_isa.h"

#include <string.h>

#define JUDGED_SHARE 0.002 /* of one loop */
#define TELLING_SHARE 0.05 /* of all that stay below the CPU */

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

enum vector_isa survey_isa_of_cpu(const char *features) {
    if (has_word(features, "avx512f"))
        return ISA_AVX512;
    if (has_word(features, "avx2") && has_word(features, "fma"))
        return ISA_AVX2;
    return has_word(features, "avx") ? ISA_AVX : ISA_NONE;
}

/* Code that was built for AVX2 often needs no more than AVX, so only the width can be judged. */
static unsigned width_of(enum vector_isa isa) {
    if (isa == ISA_AVX512)
        return 512;
    return isa >= ISA_AVX ? 256 : 128;
}

/* The encoding of scalar arithmetic shows whether it was built for AVX, and no more. */
static enum vector_isa scalar_isa(const struct code_map *map, uint32_t machine_loop) {
    const struct mapped_loop *loop = &map->loops.items[machine_loop];
    const struct mapped_function *function = &map->functions.items[loop->function];
    enum vector_isa isa = ISA_NONE;
    for (uint32_t i = 0; i < function->forest.loops.items[loop->index].block_count; i++) {
        uint32_t block = loop_member(&function->forest, loop->index, i);
        for (const struct flow_instruction *at = flow_block_first(&function->graph, block);
             at <= flow_block_last(&function->graph, block); at++) {
            struct operation operation;
            if (operation_decode(function->graph.machine,
                                 (struct span){at->bytes, at->decoded.length}, &operation) &&
                operation.is_floating && operation.kind != OPERATION_MOVE)
                isa = MAX(isa, operation.isa);
        }
    }
    return isa < ISA_AVX ? isa : ISA_NONE;
}

static enum vector_isa isa_of_loop(const struct survey *survey, const struct survey_loop *loop) {
    const struct loop_version *version = &survey->source.versions.items[loop->leading_version];
    if (loop->verdict == VERDICT_VECTORIZED)
        return version->traits.isa;
    if (loop->verdict == VERDICT_DOUBTFUL || !version->machine_loop)
        return ISA_NONE;
    return scalar_isa(&survey->source.map, version->machine_loop);
}

/* The C library chooses among its routines by the CPU, and no one rebuilds it. */
static bool is_c_library(const char *module) {
    static const char *const prefixes[] = {"libc.so", "libm.so", "libmvec.so", "ld-linux"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(module, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static const char *flags_for(enum vector_isa isa) {
    if (isa == ISA_AVX512)
        return "-march=native -mprefer-vector-width=512";
    return isa == ISA_AVX2 ? "-march=native or -mavx2 -mfma" : "-march=native or -mavx";
}

struct survey_isa_gap survey_isa_find_gap(const struct survey *survey) {
    const struct result *result = survey->source.map.result;
    struct survey_isa_gap gap = {.offered =
                                     survey_isa_of_cpu(result_fact(result, FACT_CPU_FEATURES))};
    uint64_t times_ns[ISA_AVX512 + 1] = {0};
    VECTOR_FOR_EACH (id, &survey->ranking) {
        const struct survey_loop *loop = &survey->loops[*id];
        if (survey_share(survey, loop->time.self_ns) < JUDGED_SHARE)
            break;
        const char *module = result->modules.items[survey_function(survey, *id)->module].name;
        enum vector_isa isa = is_c_library(module) ? ISA_NONE : isa_of_loop(survey, loop);
        if (isa == ISA_NONE || width_of(isa) >= width_of(gap.offered))
            continue;
        times_ns[isa] += loop->time.self_ns;
        gap.used = times_ns[isa] > times_ns[gap.used] ? isa : gap.used;
        gap.time_ns += loop->time.self_ns;
        gap.module = gap.module ? gap.module : module;
    }
    gap.exists = survey_share(survey, gap.time_ns) >= TELLING_SHARE;
    gap.flags = flags_for(gap.offered);
    return gap;
}
