#include "roofs/kernels.h"

#ifdef __x86_64__

/* Independent chains of operations: enough to hide the latency of four pipelines. */
#define CHAINS "0,1,2,3,4,5,6,7,8,9,10,11,12,13"
#define CHAIN_COUNT 14
#define UNROLL 4
#define VECTOR_REGISTERS                                                                           \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",       \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

/* Sums and products of ones never become subnormal or infinite, which would be slow. */
static const float single_ones[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
static const double double_ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};

/* clang-format off */
#define TEXT_OF(number) #number
#define REPEAT(count, text) ".rept " TEXT_OF(count) "\n" text ".endr\n"
#define FOR_EACH(numbers, text) ".irp n," numbers "\n" text ".endr\n"

/* An encoding is a prefix of mnemonics, a form of `\n = \n OPERATION 14`, and a way to end. */
#define LEGACY_PREFIX ""
#define LEGACY_APPLY(operation, bank) operation " %%" bank "14, %%" bank "\\n\n"
#define LEGACY_END ""
#define VEX_PREFIX "v"
#define VEX_APPLY(operation, bank) "v" operation " %%" bank "14, %%" bank "\\n, %%" bank "\\n\n"
#define VEX_END "vzeroupper\n"

#define UNFUSED(encoding, type, bank)                                                              \
    FOR_EACH("0,2,4,6,8,10,12", encoding##_APPLY("add" type, bank))                                \
    FOR_EACH("1,3,5,7,9,11,13", encoding##_APPLY("mul" type, bank))
#define FUSED(encoding, type, bank)                                                                \
    FOR_EACH(CHAINS, "vfmadd231" type " %%" bank "14, %%" bank "15, %%" bank "\\n\n")

#define ARITHMETIC(name, step, encoding, type, bank, ones)                                         \
    static void name(void *bytes, size_t size, uint64_t passes) {                                  \
        (void)bytes;                                                                               \
        (void)size;                                                                                \
        __asm__ volatile(                                                                          \
            FOR_EACH(CHAINS ",14,15", encoding##_PREFIX "movups (%[from]), %%" bank "\\n\n")       \
            ".p2align 6\n1:\n"                                                                     \
            REPEAT(UNROLL, step(encoding, type, bank))                                             \
            "dec %[passes]\njnz 1b\n" encoding##_END                                               \
            : [passes] "+r"(passes) : [from] "r"(ones) : "cc", "memory", VECTOR_REGISTERS);        \
    }

#define BOTH_PRECISIONS(name, step, encoding, packing, bank)                                       \
    ARITHMETIC(name##_single, step, encoding, packing "s", bank, single_ones)                      \
    ARITHMETIC(name##_double, step, encoding, packing "d", bank, double_ones)

#define LOAD(encoding, bank, width, base)                                                          \
    encoding##_PREFIX "movaps \\n*" #width "(%[" base "]), %%" bank "\\n\n"
#define STORE(encoding, bank, width, base)                                                         \
    encoding##_PREFIX "movaps %%" bank "\\n, \\n*" #width "(%[" base "])\n"
#define EIGHT(text) FOR_EACH("0,1,2,3,4,5,6,7", text)

/* Walks through `streams` equal parts of the bytes at once: one or two. */
#define TRAFFIC(name, encoding, width, streams, step)                                              \
    static void name(void *bytes, size_t size, uint64_t passes) {                                  \
        char *end = (char *)bytes + size / (streams);                                              \
        char *first;                                                                               \
        char *second;                                                                              \
        __asm__ volatile(                                                                          \
            "1:\nmov %[bytes], %[first]\nmov %[end], %[second]\n"                                  \
            ".p2align 6\n2:\n" step                                                                \
            "add $8*" #width ", %[second]\nadd $8*" #width ", %[first]\n"                          \
            "cmp %[end], %[first]\njb 2b\n"                                                        \
            "dec %[passes]\njnz 1b\n" encoding##_END                                               \
            : [passes] "+&r"(passes), [first] "=&r"(first), [second] "=&r"(second)                 \
            : [bytes] "r"(bytes), [end] "r"(end) : "cc", "memory", VECTOR_REGISTERS);              \
    }

/* Stores go where a load has just been, so no line is fetched without being counted. */
#define ALL_TRAFFIC(name, encoding, bank, width)                                                   \
    TRAFFIC(name##_load, encoding, width, 1, EIGHT(LOAD(encoding, bank, width, "first")))          \
    TRAFFIC(name##_update, encoding, width, 1,                                                     \
            EIGHT(LOAD(encoding, bank, width, "first") STORE(encoding, bank, width, "first")))     \
    TRAFFIC(name##_axpy, encoding, width, 2,                                                       \
            EIGHT(LOAD(encoding, bank, width, "second") LOAD(encoding, bank, width, "first")       \
                  STORE(encoding, bank, width, "first")))

BOTH_PRECISIONS(scalar, UNFUSED, LEGACY, "s", "xmm")
BOTH_PRECISIONS(scalar_fma, FUSED, VEX, "s", "xmm")
BOTH_PRECISIONS(sse, UNFUSED, LEGACY, "p", "xmm")
BOTH_PRECISIONS(avx, UNFUSED, VEX, "p", "ymm")
BOTH_PRECISIONS(avx_fma, FUSED, VEX, "p", "ymm")
BOTH_PRECISIONS(avx512, UNFUSED, VEX, "p", "zmm")
BOTH_PRECISIONS(avx512_fma, FUSED, VEX, "p", "zmm")
ALL_TRAFFIC(sse, LEGACY, "xmm", 16)
ALL_TRAFFIC(avx, VEX, "ymm", 32)
ALL_TRAFFIC(avx512, VEX, "zmm", 64)

/* The work of one instruction, in single and in double precision. */
#define ARITHMETIC_ROWS(title, name, kind, single_flop, double_flop)                               \
    {title, ROOF_SINGLE_##kind, name##_single, UNROLL * CHAIN_COUNT * (single_flop)},              \
    {title, ROOF_DOUBLE_##kind, name##_double, UNROLL * CHAIN_COUNT * (double_flop)}
#define VECTOR_ROWS(title, name, width)                                                            \
    ARITHMETIC_ROWS(title " add and multiply", name, VECTOR, (width) / 4.0, (width) / 8.0),        \
    {title " load", ROOF_L1, name##_load, 1},                                                      \
    {title " update", ROOF_L1, name##_update, 2},                                                  \
    {title " axpy", ROOF_L1, name##_axpy, 1.5}
/* clang-format on */

static const struct kernel scalar[] = {
    ARITHMETIC_ROWS("scalar add and multiply", scalar, SCALAR, 1, 1)};
static const struct kernel scalar_fma[] = {ARITHMETIC_ROWS("scalar FMA", scalar_fma, SCALAR, 2, 2)};
static const struct kernel sse[] = {VECTOR_ROWS("SSE2", sse, 16)};
static const struct kernel avx[] = {VECTOR_ROWS("AVX", avx, 32)};
static const struct kernel avx_fma[] = {ARITHMETIC_ROWS("AVX FMA", avx_fma, FMA, 16, 8)};
static const struct kernel avx512[] = {VECTOR_ROWS("AVX-512", avx512, 64),
                                       ARITHMETIC_ROWS("AVX-512 FMA", avx512_fma, FMA, 32, 16)};

static void append(kernel_vector *kernels, const struct kernel *rows, size_t count) {
    for (size_t i = 0; i < count; i++)
        vector_push(kernels, rows[i]);
}

/* The compiler's test of a feature includes whether the system saves its registers. */
void kernels_list(kernel_vector *kernels) {
    bool has_fma = __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma");
    append(kernels, scalar, COUNT_OF(scalar));
    append(kernels, scalar_fma, has_fma ? COUNT_OF(scalar_fma) : 0);
    if (__builtin_cpu_supports("avx512f")) {
        append(kernels, avx512, COUNT_OF(avx512));
    } else if (__builtin_cpu_supports("avx")) {
        append(kernels, avx, COUNT_OF(avx));
        append(kernels, avx_fma, has_fma ? COUNT_OF(avx_fma) : 0);
    } else {
        append(kernels, sse, COUNT_OF(sse));
    }
}

#endif
