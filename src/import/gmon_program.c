#include "import/gmon_program.h"

#include <inttypes.h>

/* The C library rounds the range of code outward to a multiple of this. */
#define RANGE_ALIGNMENT 4

struct error *gmon_program_init(struct gmon_program *program, const char *path,
                                const string_vector *directories) {
    *program = (struct gmon_program){.path = path};
    struct elf_image *image = NULL;
    struct error *cause = elf_image_open(path, &image);
    if (cause) {
        struct error *error = error_failure(
            "cannot read the program %s: %s; name the executable that was built with -pg", path,
            cause->message);
        error_destroy(cause);
        return error;
    }
    program->binary = binary_create(image, &(struct debug_search){path, "", directories});
    program->sum.word_size = image->word_size;
    const struct elf_image *debug_image = program->binary->debug_file.image;
    program->named_image = debug_image ? debug_image : image;
    gmon_symbols_read(&program->symbols, program->named_image, GMON_SYMBOLS_ALL);
    return NULL;
}

void gmon_program_deinit(struct gmon_program *program) {
    gmon_deinit(&program->sum);
    vector_deinit(&program->symbols);
    binary_destroy(program->binary);
}

static struct error *foreign(const struct gmon_program *program, const char *evidence) {
    return error_failure("it was not written by %s, or is corrupt: %s; name the very build that "
                         "wrote it, or run this one again",
                         program->path, evidence);
}

/* From the first loaded byte to the end of the last code. */
static struct address_range extent_of(const struct elf_image *image) {
    struct address_range extent = {UINT64_MAX, 0};
    VECTOR_FOR_EACH (segment, &image->segments) {
        extent.begin = MIN(extent.begin, segment->address);
        if (segment->executable)
            extent.end = MAX(extent.end, segment->address + segment->memory_size);
    }
    return extent;
}

static uint64_t align_up(uint64_t address) {
    return (address + RANGE_ALIGNMENT - 1) / RANGE_ALIGNMENT * RANGE_ALIGNMENT;
}

/* The start-up code samples up to the symbol etext. A program that calls monstartup itself may
 * choose a part of that. */
static struct error *check_histogram(const struct gmon_program *program,
                                     const struct gmon_histogram *histogram) {
    struct address_range extent = extent_of(program->binary->image);
    bool knows_end = false;
    VECTOR_FOR_EACH (symbol, &program->symbols) {
        if (strcmp(symbol->name, "etext") == 0) {
            extent.end = symbol->address;
            knows_end = true;
        }
    }
    bool ends_early = histogram->high_address < extent.end;
    if (histogram->low_address >= extent.begin && histogram->high_address <= align_up(extent.end) &&
        !(ends_early && knows_end && histogram->low_address == extent.begin))
        return NULL;
    AUTO_FREE char *evidence =
        memory_format("the histogram at offset %zu covers 0x%" PRIx64 " to 0x%" PRIx64
                      ", and the program 0x%" PRIx64 " to 0x%" PRIx64,
                      histogram->offset, histogram->low_address, histogram->high_address,
                      extent.begin, align_up(extent.end));
    return foreign(program, evidence);
}

/* The forms in which x86 code calls the hook: directly, through a slot, or through a register. */
static bool follows_call(const struct elf_image *image, uint64_t address) {
    enum {
        LONGEST = 6
    };
    struct span code = elf_image_bytes_at(image, address - LONGEST);
    if (code.size < LONGEST)
        return false;
    if (image->machine != EM_X86_64 && image->machine != EM_386)
        return true;
    const uint8_t *end = code.bytes + LONGEST;
    return end[-5] == 0xe8 || (end[-6] == 0xff && (end[-5] & 0x38) == 0x10) ||
           (end[-2] == 0xff && (end[-1] & 0xf8) == 0xd0);
}

static struct error *check_arc(const struct gmon_program *program, const struct gmon_arc *arc) {
    const struct elf_image *image = program->binary->image;
    const struct gmon_symbol *callee = gmon_symbols_find(&program->symbols, arc->callee_address);
    struct address_range extent = extent_of(image);
    bool is_entry = callee && callee->address == arc->callee_address;
    if (address_range_holds(extent, arc->caller_address) &&
        address_range_holds(extent, arc->callee_address) &&
        (is_entry || follows_call(image, arc->callee_address)))
        return NULL;
    AUTO_FREE char *evidence = memory_format("the record at offset %zu counts calls from 0x%" PRIx64
                                             " to 0x%" PRIx64 ", and the program counts none there",
                                             arc->offset, arc->caller_address, arc->callee_address);
    return foreign(program, evidence);
}

/* A file that reads well with addresses of the other width is sound, and another program's. */
static struct error *explain(const struct gmon_program *program, struct span file,
                             struct error *fault) {
    CLEANUP(gmon_deinit) struct gmon other = {.word_size = program->sum.word_size == 4 ? 8 : 4};
    struct error *other_fault = gmon_add(&other, file);
    bool is_sound = !other_fault && other.histograms.count;
    error_destroy(other_fault);
    if (!is_sound)
        return fault;
    error_destroy(fault);
    AUTO_FREE char *evidence = memory_format(
        "the histogram at offset %zu has %d-bit addresses, and the program %d-bit ones",
        other.histograms.items[0].offset, 8 * other.word_size, 8 * program->sum.word_size);
    return foreign(program, evidence);
}

static struct error *add_checked(struct gmon_program *program, struct span file) {
    struct gmon *sum = &program->sum;
    size_t known_histograms = sum->histograms.count;
    size_t known_arcs = sum->arcs.count;
    struct error *fault = gmon_add(sum, file);
    if (fault)
        return explain(program, file, fault);
    for (size_t i = known_histograms; i < sum->histograms.count; i++)
        TRY(check_histogram(program, &sum->histograms.items[i]));
    for (size_t i = known_arcs; i < sum->arcs.count; i++)
        TRY(check_arc(program, &sum->arcs.items[i]));
    return NULL;
}

struct error *gmon_program_add(struct gmon_program *program, const char *path, struct span file) {
    struct error *cause = add_checked(program, file);
    struct error *error =
        cause ? error_create(cause->kind, "cannot use %s: %s", path, cause->message) : NULL;
    error_destroy(cause);
    return error;
}
