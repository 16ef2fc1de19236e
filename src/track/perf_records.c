#include "track/perf_records.h"

enum {
    WORD = 8,
    PREFETCH_SIZE = 12288,
    CACHE_LINE = 64
};

struct task_id perf_records_read_task(struct cursor *in) {
    uint32_t pid = (uint32_t)cursor_unsigned(in, 4);
    return (struct task_id){pid, (uint32_t)cursor_unsigned(in, 4)};
}

struct perf_kinship perf_records_read_kinship(struct cursor *in) {
    struct perf_kinship kinship;
    kinship.task.pid = (uint32_t)cursor_unsigned(in, 4);
    kinship.parent.pid = (uint32_t)cursor_unsigned(in, 4);
    kinship.task.tid = (uint32_t)cursor_unsigned(in, 4);
    kinship.parent.tid = (uint32_t)cursor_unsigned(in, 4);
    return kinship;
}

static void read_identity(struct cursor *in, uint16_t misc, struct mapping_report *report) {
    struct cursor identity = cursor_at(cursor_bytes(in, 24), 0);
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint64_t size = cursor_unsigned(&identity, 4) & 0xff;
        report->build_id = cursor_bytes(&identity, size);
    } else {
        cursor_bytes(&identity, 8);
        report->inode = cursor_unsigned(&identity, 8);
    }
    cursor_bytes(in, 8);
}

struct mapping_report perf_records_read_mapping(struct cursor *in,
                                                struct perf_event_header header) {
    struct mapping_report report = {.pid = perf_records_read_task(in).pid};
    report.begin_address = cursor_unsigned(in, 8);
    report.end_address = report.begin_address + cursor_unsigned(in, 8);
    report.file_offset = cursor_unsigned(in, 8);
    if (header.type == PERF_RECORD_MMAP2)
        read_identity(in, header.misc, &report);
    report.path = cursor_string(in);
    return report;
}

static void read_registers(const struct perf_ring *ring, uint64_t position,
                           struct snapshot *snapshot) {
    const struct abi *abi = snapshot->abi;
    uint64_t mask = abi->word_size == 4 ? UINT32_MAX : UINT64_MAX;
    for (size_t number = 0; number <= abi->program_counter; number++)
        snapshot->registers.values[number] =
            perf_ring_word(ring, position + (uint64_t)abi->perf_positions[number] * WORD) & mask;
    snapshot->registers.known = REGISTER_BIT(abi->program_counter + 1) - 1;
}

uint64_t perf_records_read_snapshot(const struct perf_ring *ring, uint64_t position,
                                    struct buffer *scratch, struct snapshot *snapshot) {
    uint64_t abi = perf_ring_word(ring, position);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return position + 2 * (uint64_t)WORD;
    snapshot->abi = abi == PERF_SAMPLE_REGS_ABI_32 ? &abi_compat : &abi_native;
    read_registers(ring, position + WORD, snapshot);
    position += (uint64_t)(1 + ABI_PERF_REGISTER_COUNT) * WORD;
    /* The room for the copy, the copy, and then how much of the room it fills. */
    uint64_t room = perf_ring_word(ring, position);
    uint64_t filled = room ? perf_ring_word(ring, position + WORD + room) : 0;
    snapshot->memory.copies[0] =
        (struct stack_copy){snapshot->registers.values[snapshot->abi->stack_pointer],
                            perf_ring_bytes(ring, position + WORD, MIN(filled, room), scratch)};
    /* Another core wrote it, and unwinding reads it one dependent word at a time. */
    for (size_t offset = 0; offset < MIN(filled, PREFETCH_SIZE); offset += CACHE_LINE)
        __builtin_prefetch(snapshot->memory.copies[0].content.bytes + offset);
    return position + WORD + (room ? room + WORD : 0);
}
