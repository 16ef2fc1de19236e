#include "collect/perf_records.h"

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
