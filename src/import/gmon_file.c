#include "import/gmon_file.h"

#include "base/cursor.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "gmon"

enum {
    MAGIC_SIZE = 4,
    VERSION = 1,
    SPARE_SIZE = 12,
    UNIT_SIZE = 16, /* a name, and its letter */
    BIN_SIZE = 2,
    RATE_LIMIT_HZ = 1000000,
    SIZE_LIMIT_MB = 2048, /* half the size of the code, and its arcs */
};

enum tag {
    TAG_HISTOGRAM,
    TAG_ARC,
    TAG_BLOCKS,
};

void gmon_deinit(struct gmon *gmon) {
    VECTOR_FOR_EACH (histogram, &gmon->histograms)
        vector_deinit(&histogram->bins);
    vector_deinit(&gmon->histograms);
    vector_deinit(&gmon->arcs);
    map_deinit(&gmon->address_ids);
    map_deinit(&gmon->arc_ids);
}

bool gmon_has_magic(struct span start) {
    return start.size >= MAGIC_SIZE && memcmp(start.bytes, MAGIC, MAGIC_SIZE) == 0;
}

static struct error *cut_short(const struct cursor *cursor, const char *part, size_t offset) {
    return error_damaged("it is cut short: it ends at offset %zu, within the %s that starts at "
                         "offset %zu; run the program again, and let it exit normally",
                         cursor->data.size, part, offset);
}

static struct error *corrupt(size_t offset, const char *fault) {
    return error_damaged("it is corrupt: the record at offset %zu %s; run the program again",
                         offset, fault);
}

/* Finds the histogram that `fresh` adds to, which is a new one unless its range is known. */
static struct error *place_histogram(struct gmon *gmon, struct gmon_histogram fresh,
                                     size_t bin_count, size_t *index) {
    for (*index = 0; *index < gmon->histograms.count; ++*index) {
        const struct gmon_histogram *known = &gmon->histograms.items[*index];
        if (known->low_address == fresh.low_address && known->high_address == fresh.high_address &&
            known->bins.count == bin_count)
            return NULL;
        if (known->low_address < fresh.high_address && fresh.low_address < known->high_address)
            return error_damaged("the histogram at offset %zu overlaps an earlier one of another "
                                 "size; sum only files that one build of the program wrote",
                                 fresh.offset);
    }
    if (*index == GMON_HISTOGRAM_LIMIT)
        return error_failure("the histogram at offset %zu is past the limit of %d ranges of code",
                             fresh.offset, GMON_HISTOGRAM_LIMIT);
    vector_resize(&fresh.bins, bin_count);
    vector_push(&gmon->histograms, fresh);
    return NULL;
}

static struct error *read_histogram(struct gmon *gmon, struct cursor *cursor, size_t offset) {
    struct gmon_histogram fresh = {.offset = offset};
    fresh.low_address = cursor_unsigned(cursor, gmon->word_size);
    fresh.high_address = cursor_unsigned(cursor, gmon->word_size);
    uint64_t bin_count = cursor_unsigned(cursor, 4);
    uint32_t rate_hz = (uint32_t)cursor_unsigned(cursor, 4);
    struct span unit = cursor_bytes(cursor, UNIT_SIZE);
    if (cursor->failed)
        return cut_short(cursor, "histogram", offset);
    if (fresh.low_address >= fresh.high_address)
        return corrupt(offset, "covers no addresses");
    if (!bin_count || bin_count > (fresh.high_address - fresh.low_address) / BIN_SIZE)
        return corrupt(offset, "has a number of bins that does not suit its addresses");
    if (!rate_hz || rate_hz > RATE_LIMIT_HZ)
        return corrupt(offset, "has an impossible sampling rate");
    if (memcmp(unit.bytes, "seconds", sizeof "seconds") != 0)
        return corrupt(offset, "does not count seconds");
    if (gmon->rate_hz && rate_hz != gmon->rate_hz)
        return error_damaged("the histogram at offset %zu was sampled at %" PRIu32
                             " Hz, and an earlier one at %" PRIu32 " Hz; report them separately",
                             offset, rate_hz, gmon->rate_hz);
    struct cursor bins = cursor_at(cursor_bytes(cursor, bin_count * BIN_SIZE), 0);
    if (cursor->failed)
        return cut_short(cursor, "histogram", offset);

    size_t index = 0;
    TRY(place_histogram(gmon, fresh, bin_count, &index));
    gmon->rate_hz = rate_hz;
    VECTOR_FOR_EACH (samples, &gmon->histograms.items[index].bins)
        *samples += cursor_unsigned(&bins, BIN_SIZE);
    return NULL;
}

static uint32_t address_id(struct gmon *gmon, uint64_t address) {
    return map_intern(&gmon->address_ids, address, (uint32_t)gmon->address_ids.count + 1);
}

static struct error *read_arc(struct gmon *gmon, struct cursor *cursor, size_t offset) {
    struct gmon_arc arc = {.offset = offset};
    arc.caller_address = cursor_unsigned(cursor, gmon->word_size);
    arc.callee_address = cursor_unsigned(cursor, gmon->word_size);
    uint64_t calls = cursor_unsigned(cursor, 4);
    if (cursor->failed)
        return cut_short(cursor, "count of calls", offset);
    uint32_t caller = address_id(gmon, arc.caller_address);
    uint64_t key = map_pair(caller, address_id(gmon, arc.callee_address));
    uint32_t id = map_intern(&gmon->arc_ids, key, (uint32_t)gmon->arcs.count + 1);
    if (id > gmon->arcs.count)
        vector_push(&gmon->arcs, arc);
    gmon->arcs.items[id - 1].calls += calls;
    return NULL;
}

/* Counts of basic blocks, which compilers have long ceased to make. */
static struct error *skip_blocks(const struct gmon *gmon, struct cursor *cursor, size_t offset) {
    cursor_bytes(cursor, cursor_unsigned(cursor, 4) * 2 * gmon->word_size);
    return cursor->failed ? cut_short(cursor, "list of blocks", offset) : NULL;
}

static struct error *read_record(struct gmon *gmon, struct cursor *cursor) {
    size_t offset = cursor->offset;
    switch (cursor_unsigned(cursor, 1)) {
    case TAG_HISTOGRAM:
        return read_histogram(gmon, cursor, offset);
    case TAG_ARC:
        return read_arc(gmon, cursor, offset);
    case TAG_BLOCKS:
        return skip_blocks(gmon, cursor, offset);
    default:
        return corrupt(offset, "is of no known kind");
    }
}

struct error *gmon_add(struct gmon *gmon, struct span file) {
    if (file.size >= MAGIC_SIZE && !gmon_has_magic(file))
        return error_damaged("it is not a gmon.out: '" MAGIC "' is missing at offset 0; name the "
                             "file that a program built with -pg leaves when it exits");
    if (file.size > (uint64_t)SIZE_LIMIT_MB << 20)
        return error_failure("it is past the limit of %d MB; count the calls with `sonde collect "
                             "calls`",
                             SIZE_LIMIT_MB);
    struct cursor cursor = cursor_at(file, MAGIC_SIZE);
    uint64_t version = cursor_unsigned(&cursor, 4);
    cursor_bytes(&cursor, SPARE_SIZE);
    if (cursor.failed)
        return cut_short(&cursor, "header", 0);
    if (version != VERSION)
        return error_damaged("the version at offset %d is %#" PRIx64 "; only version %d, from a "
                             "little-endian machine, can be read",
                             MAGIC_SIZE, version, VERSION);
    if (!cursor_left(&cursor))
        return cut_short(&cursor, "first record", cursor.offset);
    while (cursor_left(&cursor))
        TRY(read_record(gmon, &cursor));
    return NULL;
}

unsigned gmon_bin_size(const struct gmon *gmon) {
    if (!gmon->histograms.count)
        return 0;
    const struct gmon_histogram *first = gmon->histograms.items;
    return (unsigned)((first->high_address - first->low_address) / first->bins.count) & ~1U;
}

static void put(struct buffer *file, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        buffer_append(file, &(uint8_t){(uint8_t)(value >> 8 * i)}, 1);
}

/* Writes what each bin has beyond `written`, as far as it fits. True if more is left. */
static bool encode_histogram(const struct gmon *gmon, const struct gmon_histogram *histogram,
                             uint64_t written, struct buffer *file) {
    static const char unit[UNIT_SIZE] = {'s', 'e', 'c', 'o', 'n', 'd', 's', [UNIT_SIZE - 1] = 's'};
    put(file, TAG_HISTOGRAM, 1);
    put(file, histogram->low_address, gmon->word_size);
    put(file, histogram->high_address, gmon->word_size);
    put(file, histogram->bins.count, 4);
    put(file, gmon->rate_hz, 4);
    buffer_append(file, unit, sizeof unit);
    bool has_more = false;
    VECTOR_FOR_EACH (samples, &histogram->bins) {
        uint64_t left = *samples - MIN(*samples, written);
        put(file, MIN(left, UINT16_MAX), BIN_SIZE);
        has_more |= left > UINT16_MAX;
    }
    return has_more;
}

void gmon_encode(const struct gmon *gmon, struct buffer *file) {
    buffer_append_text(file, MAGIC);
    put(file, VERSION, 4);
    buffer_append(file, (uint8_t[SPARE_SIZE]){0}, SPARE_SIZE);
    VECTOR_FOR_EACH (histogram, &gmon->histograms) {
        for (uint64_t written = 0; encode_histogram(gmon, histogram, written, file);)
            written += UINT16_MAX;
    }
    VECTOR_FOR_EACH (arc, &gmon->arcs) {
        for (uint64_t written = 0; !written || written < arc->calls; written += UINT32_MAX) {
            put(file, TAG_ARC, 1);
            put(file, arc->caller_address, gmon->word_size);
            put(file, arc->callee_address, gmon->word_size);
            put(file, MIN(arc->calls - written, UINT32_MAX), 4);
        }
    }
}
