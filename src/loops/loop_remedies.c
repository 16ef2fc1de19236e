#include "loops/loop_remedies.h"

#include <string.h>

#define ROUNDING_FUNCTIONS " floor ceil trunc rint nearbyint round fmin fmax fma "
#define LIBMVEC_FUNCTIONS " exp log pow sin cos sincos "
#define NEWER_LIBMVEC_FUNCTIONS                                                                    \
    " tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp2 exp10 expm1 log2 log10 "      \
    "log1p cbrt hypot erf erfc "

/* The name may also be that of the variant for float. */
static bool is_listed(const char *name, const char *list) {
    size_t length = strlen(name);
    for (const char *word = list + 1; *word; word += strcspn(word, " ") + 1) {
        size_t size = strcspn(word, " ");
        if (strncmp(word, name, size) == 0 &&
            (length == size || (length == size + 1 && name[size] == 'f')))
            return true;
    }
    return false;
}

bool loop_remedy_is_mathematical(const char *callee) {
    return is_listed(callee, " sqrt ") || is_listed(callee, ROUNDING_FUNCTIONS) ||
           is_listed(callee, LIBMVEC_FUNCTIONS) || is_listed(callee, NEWER_LIBMVEC_FUNCTIONS);
}

static const char *directive(const struct build_options *options) {
    return options->language == LANGUAGE_FORTRAN ? "!$omp" : "#pragma omp";
}

static const char *for_call(const struct build_options *options, const char *callee,
                            struct arena *arena) {
    bool is_clang = options->compiler == COMPILER_CLANG;
    if (!callee || !loop_remedy_is_mathematical(callee))
        return arena_format(
            arena,
            "Move the call out of the loop, let it be inlined (define the callee in the same "
            "file, or build with -flto), or mark the callee `%s declare simd` and build with "
            "-fopenmp-simd.",
            directive(options));
    if (is_listed(callee, " sqrt "))
        return "Build with -fno-math-errno: the call is there only to set errno.";
    if (is_listed(callee, ROUNDING_FUNCTIONS))
        return "Build with -march=native -ffast-math, which turn the call into instructions. "
               "-ffast-math can change results.";
    if (is_clang && !is_listed(callee, LIBMVEC_FUNCTIONS))
        return "Build with -fno-math-errno and a -fveclib= whose library has this function. "
               "Results can change in the last digits.";
    if (is_clang)
        return "Build with -fno-math-errno -fveclib=libmvec, to call glibc's vector version. "
               "Results can change in the last digits.";
    return arena_format(
        arena, "Build with -ffast-math, to call glibc's vector version%s. That can change results.",
        is_listed(callee, LIBMVEC_FUNCTIONS) ? "" : " (since glibc 2.35)");
}

static const char *for_aliasing(const struct build_options *options, struct arena *arena) {
    if (options->language == LANGUAGE_FORTRAN)
        return "If the arrays never overlap, make them allocatable or dummy arguments instead of "
               "pointers, or put `!GCC$ ivdep` before the loop.";
    return arena_format(arena,
                        "If the arrays never overlap, declare the pointers `%s`, or put `%s` "
                        "before the loop. Keep its bound, pointers and totals in local variables.",
                        options->language == LANGUAGE_CXX ? "__restrict" : "restrict",
                        options->compiler == COMPILER_GCC ? "#pragma GCC ivdep"
                        : options->compiler == COMPILER_CLANG
                            ? "#pragma clang loop vectorize(assume_safety)"
                            : "#pragma omp simd");
}

/* Rust has none of these flags and directives. */
static const char *for_rust(enum reason_kind kind) {
    static const char *const remedies[REASON_COUNT] = {
        [REASON_LOW_OPTIMIZATION] = "Build with --release, or -C opt-level=3.",
        [REASON_CALL] = "Move the call out of the loop, or mark the callee #[inline].",
        [REASON_EARLY_EXIT] = "Iterate over slices, and test for an exit once a chunk.",
        [REASON_ORDERED_REDUCTION] =
            "Keep several partial results, over chunks_exact. That changes rounding.",
        [REASON_ALIASING] =
            "Pass the arrays as separate slices, and keep totals in local variables.",
        [REASON_DEPENDENCE] = "Move the dependent statement into a loop of its own.",
        [REASON_STRIDE] = "Interchange the loops, or keep a slice for each field.",
        [REASON_CONTROL_FLOW] = "Compute both values and select one, and try -C target-cpu=native.",
        [REASON_NOT_PROFITABLE] = "Try -C target-cpu=native.",
        [REASON_UNKNOWN] = "Ask the compiler, with -C remark=loop-vectorize.",
    };
    return remedies[kind];
}

static const char *for_kind(const struct build_options *options, enum reason_kind kind,
                            const char *callee, struct arena *arena) {
    bool is_fortran = options->language == LANGUAGE_FORTRAN;
    switch (kind) {
    case REASON_LOW_OPTIMIZATION:
        return options->vectorizer == VECTORIZER_DISABLED
                   ? "Build with -O3, and without the -fno- option that turns the vectorizer off."
                   : "Build with -O3.";
    case REASON_OUTER_LOOP:
        return "Look at the loops within it. If they are short, interchange the loops so that the "
               "longest is innermost.";
    case REASON_CALL:
        return for_call(options, callee, arena);
    case REASON_EARLY_EXIT:
        return arena_format(arena,
                            "Give the loop one exit and a count that is known at its start: work "
                            "in blocks of a fixed size, and test for the `%s` between them.",
                            is_fortran ? "exit" : "break");
    case REASON_DEPENDENCE:
        return arena_format(arena,
                            "Move the dependent statement into a loop of its own, or make an "
                            "independent loop the innermost. Only if no iteration needs another's "
                            "result, put `%s simd` before the loop and build with -fopenmp-simd.",
                            directive(options));
    case REASON_ORDERED_REDUCTION:
        return arena_format(
            arena,
            "Put `%s simd reduction(+:sum)`, with your operator and variable, before the loop and "
            "build with -fopenmp-simd; or build with -ffast-math. Either reorders the operations, "
            "which can change results.",
            directive(options));
    case REASON_ALIASING:
        return for_aliasing(options, arena);
    case REASON_STRIDE:
        return is_fortran ? "Let the innermost loop run over the first index, and declare "
                            "assumed-shape arrays `contiguous`. For an index array, try "
                            "-march=native, which may have gathers."
                          : "Make the accesses adjacent: interchange the loops, or keep an array "
                            "for each field. For an index array, declare the pointers `restrict` "
                            "and try -march=native, which may have gathers.";
    case REASON_CONTROL_FLOW:
        return arena_format(arena,
                            "Compute both values, select one with `%s` and always store it; or "
                            "build with -march=native%s, for masked operations.",
                            is_fortran ? "merge" : "?:",
                            options->compiler == COMPILER_CLANG ? "" : " -fno-trapping-math");
    case REASON_NOT_PROFITABLE:
        return arena_format(arena,
                            "Try -march=native. To overrule the compiler's estimate, put `%s simd` "
                            "before the loop, build with -fopenmp-simd, and measure.",
                            directive(options));
    default:
        return "Build with -fsave-optimization-record and collect again, for the compiler's own "
               "reason.";
    }
}

const char *loop_remedy(const struct build_options *options, enum reason_kind kind,
                        const char *callee, struct arena *arena) {
    if (options->language == LANGUAGE_RUST && for_rust(kind))
        return for_rust(kind);
    const char *remedy = for_kind(options, kind, callee, arena);
    if (options->vectorizer == VECTORIZER_ON || kind == REASON_LOW_OPTIMIZATION ||
        kind == REASON_OUTER_LOOP)
        return remedy;
    return arena_format(arena, "%s Also build with -O3.", remedy);
}
