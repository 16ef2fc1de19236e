#include "binary/demangle.h"

#include "base/buffer.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* libiberty's use of the stack grows with its input, and its output can grow exponentially. */
#define MANGLED_LENGTH_LIMIT 4096
#define DEMANGLED_LENGTH_LIMIT 32768

static const char *const clone_words[] = {
    "cold",        "isra",       "constprop",    "part",
    "_omp_fn",     "_omp_cpyfn", "lto_priv",     "llvm",
    "__uniq",      "clone",      "localalias",   "simdclone",
    "specialized", "_loopfn",    "omp_outlined", "omp_outlined_debug__",
};

/* Rust writes "::" as "..", so a dot beside another starts no suffix. */
static bool starts_clone_suffix(const char *dot) {
    const char *word = dot + 1;
    size_t length = strcspn(word, ".@");
    if (dot[-1] == '.' || length == 0 || strncmp(word + length, "..", 2) == 0)
        return false;
    if (strspn(word, "0123456789") == length)
        return true;
    for (size_t i = 0; i < COUNT_OF(clone_words); i++)
        if (strlen(clone_words[i]) == length && memcmp(clone_words[i], word, length) == 0)
            return true;
    return false;
}

size_t demangle_stem_length(const char *symbol) {
    if (!*symbol)
        return 0;
    for (const char *at = symbol + 1;; at++) {
        at += strcspn(at, ".@");
        if (*at != '.' || starts_clone_suffix(at))
            return (size_t)(at - symbol);
    }
}

bool demangle_is_mangled(const char *symbol) {
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

struct output {
    char text[DEMANGLED_LENGTH_LIMIT];
    size_t size;
    jmp_buf overflow;
};

/* The demanglers that take a callback allocate nothing, so it is safe to jump out of them. */
static void collect_output(const char *text, size_t size, void *context) {
    struct output *output = context;
    if (size > sizeof output->text - output->size)
        longjmp(output->overflow, 1);
    memcpy(output->text + output->size, text, size);
    output->size += size;
}

typedef int demangler(const char *, int, demangle_callbackref, void *);

static const char *run_demangler(struct arena *arena, demangler *run, const char *symbol,
                                 int options) {
    struct output output;
    output.size = 0;
    if (setjmp(output.overflow))
        return NULL;
    if (!run(symbol, options, collect_output, &output) || !output.size)
        return NULL;
    return arena_copy(arena, output.text, output.size);
}

static struct source_name decode(struct arena *arena, const char *stem) {
    const char *name = run_demangler(arena, rust_demangle_callback, stem, 0);
    if (name)
        return (struct source_name){name, name};
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    name = run_demangler(arena, cplus_demangle_v3_callback, stem, options);
    if (!name)
        return (struct source_name){0};
    const char *full =
        run_demangler(arena, cplus_demangle_v3_callback, stem, options | DMGL_PARAMS);
    return (struct source_name){name, full ? full : name};
}

/* gfortran writes __MODULE_MOD_PROCEDURE, with both names in lower case. */
static const char *module_procedure(struct arena *arena, const char *stem) {
    static const char separator[] = "_MOD_";
    if (strncmp(stem, "__", 2) != 0 || !islower((unsigned char)stem[2]))
        return NULL;
    const char *middle = strstr(stem, separator);
    if (!middle || !middle[strlen(separator)])
        return NULL;
    return arena_format(arena, "%.*s::%s", (int)(middle - stem - 2), stem + 2,
                        middle + strlen(separator));
}

struct source_name demangle(struct arena *arena, const char *symbol) {
    size_t length = demangle_stem_length(symbol);
    AUTO_FREE char *stem = memory_allocate(length + 1, 1);
    memcpy(stem, symbol, length);
    if (demangle_is_mangled(stem) && length <= MANGLED_LENGTH_LIMIT) {
        struct source_name decoded = decode(arena, stem);
        if (decoded.name)
            return decoded;
    }
    const char *name = module_procedure(arena, stem);
    if (!name)
        name = arena_copy(arena, stem, length);
    return (struct source_name){name, name};
}

const char *demangle_verbatim(struct arena *arena, const char *symbol) {
    bool is_decodable = demangle_is_mangled(symbol) && strlen(symbol) <= MANGLED_LENGTH_LIMIT;
    const char *name = is_decodable ? decode(arena, symbol).full_name : NULL;
    return name ? name : symbol;
}
