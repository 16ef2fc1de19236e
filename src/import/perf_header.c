#include "import/perf_header.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    FEATURE_LIMIT = 256,
    BUILD_ID_LIMIT = 20,
    BUILD_ID_HAS_SIZE = 1 << 15,
    UPDATE_NAME = 2,
};

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_KERNEL = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_MODEL = 8,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
};

enum {
    RECORD_OF_EVENT = 64,
    RECORD_OF_BUILD_ID = 67,
    RECORD_OF_UPDATE = 78,
    RECORD_OF_FEATURE = 80,
};

void perf_header_deinit(struct perf_header *header) {
    vector_deinit(&header->events);
    map_deinit(&header->events_by_id);
    interner_deinit(&header->paths);
    vector_deinit(&header->build_ids);
    arena_deinit(&header->arena);
}

bool perf_header_recognizes(struct span content) {
    size_t size = MIN(content.size, MAGIC_SIZE);
    return memcmp(content.bytes, MAGIC, size) == 0 ||
           (size == MAGIC_SIZE && memcmp(content.bytes, SWAPPED_MAGIC, size) == 0);
}

static bool add_event(struct perf_header *header, struct span attributes, struct span ids) {
    if (attributes.size < PERF_ATTR_SIZE_VER0 || header->events.count == PERF_EVENT_LIMIT)
        return false;
    struct perf_event_attr known = {0};
    memcpy(&known, attributes.bytes, MIN(attributes.size, sizeof known));
    vector_push(
        &header->events,
        (struct perf_event){known.type, known.config, known.sample_period, known.sample_type,
                            known.read_format, known.branch_sample_type, known.sample_regs_user,
                            known.freq, known.sample_id_all,
                            arena_format(&header->arena, "event-%zu", header->events.count + 1)});
    for (struct cursor in = cursor_at(ids, 0); cursor_left(&in) >= 8;)
        map_set(&header->events_by_id, cursor_unsigned(&in, 8), (uint32_t)header->events.count);
    return true;
}

static const char *read_text(struct perf_header *header, struct cursor *in) {
    struct span text = cursor_bytes(in, cursor_unsigned(in, 4));
    return text.size ? arena_copy(&header->arena, text.bytes, text.size) : "";
}

static void read_build_id(struct perf_header *header, struct cursor *in) {
    cursor_bytes(in, 4);
    uint64_t misc = cursor_unsigned(in, 2);
    struct cursor body = cursor_at(cursor_bytes(in, cursor_unsigned(in, 2) - 8), 4);
    struct span id = cursor_bytes(&body, BUILD_ID_LIMIT);
    uint64_t size = cursor_unsigned(&body, 4) & 0xff;
    const char *path = cursor_string(&body);
    in->failed |= body.failed;
    if (in->failed || interner_add(&header->paths, path) <= header->build_ids.count)
        return;
    /* An older perf pads the 16 bytes of an MD5 with zeros. */
    if (!(misc & BUILD_ID_HAS_SIZE))
        size = memcmp(id.bytes + 16, "\0\0\0", 4) == 0 ? 16 : BUILD_ID_LIMIT;
    size = MIN(size, BUILD_ID_LIMIT);
    vector_push(&header->build_ids,
                (struct span){(const uint8_t *)arena_copy(&header->arena, id.bytes, size), size});
}

/* The program's words, where a "--" tells them from perf's own. */
static void read_command(struct perf_header *header, struct cursor *in) {
    CLEANUP(buffer_deinit) struct buffer command = {0};
    bool is_program = false;
    for (uint64_t left = cursor_unsigned(in, 4); left && !in->failed; left--) {
        const char *word = read_text(header, in);
        if (!is_program && strcmp(word, "--") == 0) {
            is_program = true;
            command.size = 0;
            continue;
        }
        buffer_append_text(&command, command.size ? " " : "");
        text_append_shell_word(&command, word);
    }
    header->command = arena_copy_string(&header->arena, buffer_text(&command));
}

static void read_event_names(struct perf_header *header, struct cursor *in) {
    uint64_t count = cursor_unsigned(in, 4), attributes_size = cursor_unsigned(in, 4);
    for (size_t i = 0; i < count && !in->failed; i++) {
        cursor_bytes(in, attributes_size);
        uint64_t id_count = cursor_unsigned(in, 4);
        const char *name = read_text(header, in);
        cursor_bytes(in, id_count * 8);
        if (i < header->events.count && *name)
            header->events.items[i].name = name;
    }
}

static void read_feature(struct perf_header *header, uint64_t feature, struct cursor *in) {
    const char **texts[] = {[FEATURE_HOST] = &header->host,
                            [FEATURE_KERNEL] = &header->kernel,
                            [FEATURE_ARCHITECTURE] = &header->architecture,
                            [FEATURE_CPU_MODEL] = &header->cpu_model};
    if (!cursor_left(in))
        return;
    if (feature < COUNT_OF(texts) && texts[feature])
        *texts[feature] = read_text(header, in);
    else if (feature == FEATURE_CPU_COUNT)
        header->cpu_count = (uint32_t)(cursor_unsigned(in, 8) >> 32);
    else if (feature == FEATURE_COMMAND)
        read_command(header, in);
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(header, in);
    while (feature == FEATURE_BUILD_IDS && cursor_left(in))
        read_build_id(header, in);
}

static struct error *cut_short(const struct perf_header *header, const char *part) {
    return import_damage(header->file, header->file->content.size, "it is cut short, in %s", part);
}

/* `in` is at a section's offset and size. */
static struct error *read_section(const struct perf_header *header, struct cursor *in,
                                  const char *part, struct span *section) {
    size_t place = in->offset;
    struct cursor at = cursor_at(header->file->content, cursor_unsigned(in, 8));
    *section = cursor_bytes(&at, cursor_unsigned(in, 8));
    if (in->failed)
        return cut_short(header, part);
    if (at.failed)
        return import_damage(header->file, header->file->content.size,
                             "it is cut short in %s, or the entry for that at offset %zu is wrong",
                             part, place);
    return NULL;
}

static size_t offset_of(const struct perf_header *header, struct span section) {
    return (size_t)(section.bytes - header->file->content.bytes);
}

static struct error *read_events(struct perf_header *header, struct span table,
                                 uint64_t entry_size) {
    size_t begin = offset_of(header, table), id_room = header->file->content.size;
    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || !table.size || table.size % entry_size)
        return import_damage(header->file, PIPE_HEADER_SIZE, "the size of its events is wrong");
    for (struct cursor in = cursor_at(header->file->content, begin);
         in.offset < begin + table.size;) {
        struct span attributes = cursor_bytes(&in, entry_size - SECTION_SIZE), ids;
        TRY(read_section(header, &in, "an event's ids", &ids));
        if (ids.size > id_room || !add_event(header, attributes, ids))
            return import_damage(header->file, offset_of(header, attributes),
                                 "it has more than %d events, or their ids overlap",
                                 PERF_EVENT_LIMIT);
        id_room -= ids.size;
    }
    return NULL;
}

static struct error *read_features(struct perf_header *header, struct span present) {
    struct cursor table = cursor_at(header->file->content, header->records_end);
    for (size_t feature = 0; feature < FEATURE_LIMIT; feature++) {
        if (!(present.bytes[feature / 8] >> feature % 8 & 1))
            continue;
        if (feature == FEATURE_DIRECTORY)
            return error_failure("%s is part of a directory from `perf record --threads`, which "
                                 "Sonde cannot import; record without that option",
                                 header->file->path);
        struct span section;
        TRY(read_section(header, &table, "its description of the run", &section));
        struct cursor in = cursor_at(section, 0);
        read_feature(header, feature, &in);
        if (in.failed)
            return import_damage(header->file, offset_of(header, section) + in.offset,
                                 "its description of the run is malformed");
    }
    return NULL;
}

struct error *perf_header_read(struct perf_header *header) {
    const struct import_file *file = header->file;
    struct cursor in = cursor_at(file->content, MAGIC_SIZE);
    uint64_t size = cursor_unsigned(&in, 8);
    if (in.failed)
        return cut_short(header, "its header");
    if (memcmp(file->content.bytes, MAGIC, MAGIC_SIZE) != 0)
        return error_failure("%s is from a big-endian machine; fold its stacks there, and import "
                             "those",
                             file->path);
    header->records_begin = PIPE_HEADER_SIZE;
    header->records_end = file->content.size;
    if (size == PIPE_HEADER_SIZE)
        return NULL;
    if (size < FILE_HEADER_SIZE)
        return import_damage(file, MAGIC_SIZE, "its header claims a size of %" PRIu64, size);

    uint64_t entry_size = cursor_unsigned(&in, 8);
    struct span events, records;
    TRY(read_section(header, &in, "its list of events", &events));
    size_t records_entry = in.offset;
    TRY(read_section(header, &in, "its records", &records));
    cursor_bytes(&in, SECTION_SIZE);
    struct span features = cursor_bytes(&in, FEATURE_LIMIT / 8);
    if (in.failed)
        return cut_short(header, "its header");
    if (!records.size)
        return import_damage(file, records_entry + 8,
                             "its records have no size, so perf was killed or is still running");
    header->records_begin = offset_of(header, records);
    header->records_end = header->records_begin + records.size;
    TRY(read_events(header, events, entry_size));
    return read_features(header, features);
}

bool perf_header_take(struct perf_header *header, struct span record) {
    struct cursor in = cursor_at(record, 0);
    uint64_t type = cursor_unsigned(&in, 4);
    in.offset = type == RECORD_OF_BUILD_ID ? 0 : sizeof(struct perf_event_header);
    if (type == RECORD_OF_EVENT) {
        struct cursor size = cursor_at(record, in.offset + offsetof(struct perf_event_attr, size));
        struct span attributes = cursor_bytes(&in, cursor_unsigned(&size, 4));
        return add_event(header, attributes, cursor_bytes(&in, cursor_left(&in)));
    }
    if (type == RECORD_OF_BUILD_ID) {
        read_build_id(header, &in);
    } else if (type == RECORD_OF_FEATURE) {
        read_feature(header, cursor_unsigned(&in, 8), &in);
    } else if (type == RECORD_OF_UPDATE && cursor_unsigned(&in, 8) == UPDATE_NAME) {
        uint32_t number = map_get(&header->events_by_id, cursor_unsigned(&in, 8));
        const char *name = arena_copy_string(&header->arena, cursor_string(&in));
        if (number)
            header->events.items[number - 1].name = name;
    }
    return !in.failed;
}

struct span perf_header_build_id(const struct perf_header *header, const char *path) {
    uint32_t id = interner_find(&header->paths, path);
    return id ? header->build_ids.items[id - 1] : (struct span){0};
}
