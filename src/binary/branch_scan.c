#include "binary/branch_scan.h"

#include "base/cursor.h"

#include <elf.h>

static bool read_target(struct branch_scan *scan, enum branch_kind kind, size_t offset,
                        size_t size) {
    struct cursor cursor = cursor_at(scan->code, offset);
    uint64_t displacement = (uint64_t)cursor_signed(&cursor, size);
    scan->kind = kind;
    scan->target = scan->address + cursor.offset + displacement;
    return !cursor.failed;
}

static bool read_branch(struct branch_scan *scan, size_t offset) {
    uint8_t first = scan->code.bytes[offset];
    uint8_t second = scan->code.bytes[offset + 1];
    if (first == 0xe8) /* call */
        return read_target(scan, BRANCH_TO_ENTRY, offset + 1, sizeof(int32_t));
    if (first == 0xe9) /* jmp */
        return read_target(scan, BRANCH_FAR, offset + 1, sizeof(int32_t));
    if (first == 0x0f && second >> 4 == 0x8) /* jcc */
        return read_target(scan, BRANCH_FAR, offset + 2, sizeof(int32_t));
    if (first == 0xeb || first >> 4 == 0x7) /* short jmp and jcc */
        return read_target(scan, BRANCH_TO_ENTRY, offset + 1, sizeof(int8_t));
    if (first == 0xff && (second == 0x15 || second == 0x25) && scan->machine == EM_X86_64)
        return read_target(scan, BRANCH_BY_SLOT, offset + 2, sizeof(int32_t));
    return false;
}

bool branch_scan_next(struct branch_scan *scan) {
    if (scan->machine != EM_X86_64 && scan->machine != EM_386)
        return false;
    while (scan->offset + 1 < scan->code.size)
        if (read_branch(scan, scan->offset++))
            return true;
    return false;
}
