#include "import/perf_layout.h"

/* Some are newer than the kernel's headers may be. */
enum {
    WORD = 8,
    BRANCH_WORDS = 3,
    FORMAT_LOST = 1 << 4,
    BRANCH_HAS_INDEX = 1 << 17,
    BRANCH_HAS_COUNTERS = 1 << 19,
    BEFORE_SAMPLE_TIME = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
    BEFORE_SAMPLE_ID = BEFORE_SAMPLE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
    AFTER_TRAILER_ID = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
    AFTER_TRAILER_TIME = AFTER_TRAILER_ID | PERF_SAMPLE_ID,
};

static size_t size_of(uint64_t fields) {
    return WORD * (size_t)__builtin_popcountll(fields);
}

/* A field comes so far after the header of a sample, or before the end of any other record. */
static bool read_field(struct span record, size_t after_header, size_t before_end,
                       uint64_t *value) {
    bool is_sample = perf_record_header(record).type == PERF_RECORD_SAMPLE;
    struct cursor in =
        cursor_at(record, is_sample ? WORD + after_header : record.size - WORD - before_end);
    *value = cursor_unsigned(&in, WORD);
    return !in.failed;
}

const char *perf_layout_identify(const struct perf_header *header, struct perf_record *record) {
    static const char too_short[] = "a record is too short for its fields";
    if (!header->events.count)
        return "a record comes before any event is described";
    const struct perf_event *events = header->events.items;
    if (perf_record_header(record->bytes).type != PERF_RECORD_SAMPLE && !events->has_trailers)
        return NULL;
    uint64_t type = events->sample_type, id = 0;
    if (header->events.count > 1 && type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) {
        uint64_t others = type & PERF_SAMPLE_IDENTIFIER ? 0 : type;
        if (!read_field(record->bytes, size_of(others & BEFORE_SAMPLE_ID),
                        size_of(others & AFTER_TRAILER_ID), &id))
            return too_short;
        /* The records that perf makes up itself have the id 0. */
        uint32_t number = id ? map_get(&header->events_by_id, id) : 1;
        if (!number)
            return "a record belongs to no known event";
        record->event = number - 1;
        type = events[record->event].sample_type;
    }
    if (type & PERF_SAMPLE_TIME &&
        !read_field(record->bytes, size_of(type & BEFORE_SAMPLE_TIME),
                    size_of(type & AFTER_TRAILER_TIME), &record->time_ns))
        return too_short;
    record->time_ns = record->time_ns == UINT64_MAX ? 0 : record->time_ns;
    return NULL;
}

static struct span read_items(struct cursor *in, uint64_t count, size_t item_size) {
    return cursor_bytes(in, MIN(count, UINT32_MAX) * item_size);
}

static void skip_counts(struct cursor *in, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_unsigned(in, WORD) : 1;
    cursor_bytes(
        in, size_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
    read_items(in, count, WORD + size_of(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

static void skip_branches(struct cursor *in, uint64_t type) {
    uint64_t count = cursor_unsigned(in, WORD);
    cursor_bytes(in, size_of(type & BRANCH_HAS_INDEX));
    read_items(in, count, (size_t)BRANCH_WORDS * WORD + size_of(type & BRANCH_HAS_COUNTERS));
}

/* `mask` has a bit for each register that was recorded, by perf's numbers. */
static const struct abi *read_registers(struct cursor *in, uint64_t mask,
                                        struct registers *registers) {
    uint64_t kind = cursor_unsigned(in, WORD);
    if (kind == PERF_SAMPLE_REGS_ABI_NONE)
        return NULL;
    const struct abi *abi = kind == PERF_SAMPLE_REGS_ABI_32 ? &abi_compat : &abi_native;
    uint64_t usual[ABI_PERF_REGISTER_COUNT] = {0};
    register_set present = 0;
    for (uint64_t left = mask, wanted = ABI_PERF_REGISTER_MASK, position = 0; left | wanted;) {
        uint64_t bit = (left | wanted) & -(left | wanted);
        uint64_t value = left & bit ? cursor_unsigned(in, WORD) : 0;
        if (wanted & bit) {
            present |= (register_set)((left & bit) != 0) << position;
            usual[position++] = abi->word_size == 4 ? value & UINT32_MAX : value;
        }
        left &= ~bit;
        wanted &= ~bit;
    }
    for (size_t number = 0; number <= abi->program_counter; number++) {
        registers->values[number] = usual[abi->perf_positions[number]];
        registers->known |= (present >> abi->perf_positions[number] & 1) << number;
    }
    register_set needed = REGISTER_BIT(abi->program_counter) | REGISTER_BIT(abi->stack_pointer);
    return (registers->known & needed) == needed ? abi : NULL;
}

static void read_user_state(struct cursor *in, const struct perf_event *event,
                            struct snapshot *snapshot) {
    const struct abi *abi = read_registers(in, event->user_register_mask, &snapshot->registers);
    if (!(event->sample_type & PERF_SAMPLE_STACK_USER))
        return;
    struct span copy = cursor_bytes(in, cursor_unsigned(in, WORD));
    uint64_t filled = copy.size ? cursor_unsigned(in, WORD) : 0;
    in->failed |= filled > copy.size;
    copy.size = filled;
    snapshot->abi = abi;
    if (abi)
        snapshot->memory.copies[0] =
            (struct stack_copy){snapshot->registers.values[abi->stack_pointer], copy};
}

bool perf_layout_read_sample(const struct perf_event *event, struct span record,
                             struct recorded_sample *sample) {
    *sample = (struct recorded_sample){.period = event->is_frequency ? 0 : event->period,
                                       .cpu = CPU_UNKNOWN};
    uint64_t type = event->sample_type;
    struct cursor in = cursor_at(record, WORD + size_of(type & PERF_SAMPLE_IDENTIFIER));
    if (type & PERF_SAMPLE_IP)
        sample->address = cursor_unsigned(&in, WORD);
    if (type & PERF_SAMPLE_TID) {
        uint64_t ids = cursor_unsigned(&in, WORD);
        sample->task = (struct task_id){(uint32_t)ids, (uint32_t)(ids >> 32)};
    }
    cursor_bytes(&in, size_of(type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                      PERF_SAMPLE_STREAM_ID)));
    if (type & PERF_SAMPLE_CPU) {
        uint32_t cpu = (uint32_t)cursor_unsigned(&in, WORD);
        sample->cpu = MIN(cpu, CPU_UNKNOWN);
    }
    if (type & PERF_SAMPLE_PERIOD)
        sample->period = cursor_unsigned(&in, WORD);
    if (type & PERF_SAMPLE_READ)
        skip_counts(&in, event->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->chain = read_items(&in, cursor_unsigned(&in, WORD), WORD);
    if (type & PERF_SAMPLE_RAW)
        cursor_bytes(&in, cursor_unsigned(&in, 4));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&in, event->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        read_user_state(&in, event, &sample->snapshot);
    return !in.failed;
}
