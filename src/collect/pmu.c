#include "collect/pmu.h"

#include "base/file.h"
#include "base/ranges.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
    FILE_LIMIT = 1 << 16
};

/* Its first line; empty if there is no such file. */
static char *read_line(const struct pmus *pmus, const char *pmu, const char *folder,
                       const char *name, struct buffer *content) {
    AUTO_FREE char *path = memory_format("%s/%s/%s/%s", pmus->directory, pmu, folder, name);
    if (!file_read(path, FILE_LIMIT, content))
        content->size = 0;
    char *text = buffer_text(content);
    text[strcspn(text, "\n")] = '\0';
    return text;
}

long pmus_read_type(const struct pmus *pmus, const char *pmu) {
    AUTO_FREE char *path = memory_format("%s/%s/type", pmus->directory, pmu);
    return file_read_number(path, -1);
}

static void identify(struct pmus *pmus) {
#ifdef __x86_64__
    unsigned version = 0, maker = 0, unused[3];
    __get_cpuid(0, &unused[0], &maker, &unused[1], &unused[2]);
    __get_cpuid(1, &version, &unused[0], &unused[1], &unused[2]);
    pmus->vendor = maker == signature_INTEL_ebx ? VENDOR_INTEL
                   : maker == signature_AMD_ebx ? VENDOR_AMD
                                                : VENDOR_OTHER;
    pmus->family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
    pmus->model = (version >> 4 & 0xf) | (version >> 12 & 0xf0);
#else
    (void)pmus;
#endif
}

static void add_kind(struct pmus *pmus, const char *name) {
    long type = pmus_read_type(pmus, name);
    if (type < 0 || pmus->count == PMU_LIMIT)
        return;
    struct pmu *pmu = &pmus->kinds[pmus->count++];
    *pmu = (struct pmu){.type = (uint32_t)type};
    snprintf(pmu->name, sizeof pmu->name, "%s", name);
    CLEANUP(buffer_deinit) struct buffer content = {0};
    const char *list = read_line(pmus, name, ".", "cpus", &content);
    struct range range;
    while ((list = ranges_next(list, &range)))
        for (uint32_t cpu = range.first; cpu <= range.last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &pmu->cpus);
}

/* They are named after the core, as armv8_pmuv3_0 and armv9_neoverse_v2. */
static void add_arm_kinds(struct pmus *pmus) {
    AUTO_FREE char *pattern = memory_format("%s/armv[89]_*", pmus->directory);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_kind(pmus, file_base_name(found.gl_pathv[i]));
    globfree(&found);
}

void pmus_init(struct pmus *pmus, const char *directory) {
    static const char *const names[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};
    *pmus = (struct pmus){directory};
    identify(pmus);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_kind(pmus, names[i]);
    if (!pmus->count)
        add_arm_kinds(pmus);
}

size_t pmus_kind_of(const struct pmus *pmus, uint32_t cpu) {
    for (size_t kind = 0; kind < pmus->count; kind++)
        if (CPU_ISSET(cpu, &pmus->kinds[kind].cpus))
            return kind;
    return 0;
}

/* A format such as "config:0-7,32-35" says where a term's bits go, from the lowest on. */
static bool place_term(const char *format, uint64_t value, struct event_code *code) {
    static const char *const words[] = {"config:", "config1:", "config2:"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strncmp(format, words[i], strlen(words[i])) != 0)
            continue;
        struct range range;
        for (const char *list = format + strlen(words[i]); (list = ranges_next(list, &range));)
            for (uint32_t bit = range.first; bit <= range.last && bit < 64; bit++, value >>= 1)
                code->config[i] |= (value & 1) << bit;
        return !value;
    }
    return false;
}

struct event_code pmus_encode(const struct pmus *pmus, const char *pmu, const char *name) {
    CLEANUP(buffer_deinit) struct buffer content = {0};
    char *terms = read_line(pmus, pmu, "events", name, &content);
    if (!*terms)
        return (struct event_code){0};
    struct event_code code = {true, (uint32_t)pmus_read_type(pmus, pmu)};
    while (terms) {
        char *value = strsep(&terms, ",");
        const char *term = strsep(&value, "=");
        CLEANUP(buffer_deinit) struct buffer format = {0};
        if (!place_term(read_line(pmus, pmu, "format", term, &format),
                        value ? strtoull(value, NULL, 0) : 1, &code))
            return (struct event_code){0};
    }
    return code;
}
