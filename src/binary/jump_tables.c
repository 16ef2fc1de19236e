#include "binary/jump_tables.h"

#include "base/cursor.h"

#include <string.h>

enum {
    ENTRY_LIMIT = 65536,
    INSTRUCTION_SIZE = 7,
};

/* Position-independent code has 4-byte distances from the table, and other code 8-byte addresses.
 */
struct candidate {
    uint64_t address;
    bool is_relative;
};
typedef VECTOR(struct candidate) candidate_vector;

static int compare_candidates(const void *left, const void *right) {
    return COMPARE(((const struct candidate *)left)->address,
                   ((const struct candidate *)right)->address);
}

/* Looks for `jmp *%reg`, `lea TABLE(%rip), %reg`, and a jump or load through `TABLE(,%reg,8)`. */
static void scan(struct span code, uint64_t address, candidate_vector *candidates) {
    bool jumps_indirectly = false;
    for (size_t i = 0; i + 1 < code.size; i++) {
        const uint8_t *at = code.bytes + i;
        jumps_indirectly |= at[0] == 0xff && ((at[1] & 0xf8) == 0xe0 || at[1] == 0x24);
        if (i + INSTRUCTION_SIZE > code.size)
            continue;
        int32_t operand;
        memcpy(&operand, at + 3, sizeof operand);
        if ((at[0] & 0xfb) == 0x48 && at[1] == 0x8d && (at[2] & 0xc7) == 0x05)
            vector_push(candidates,
                        (struct candidate){
                            address + i + INSTRUCTION_SIZE + (uint64_t)(int64_t)operand, true});
        else if ((at[0] == 0xff || at[0] == 0x8b) && (at[1] & 0xc7) == 0x04 &&
                 (at[2] & 0xc7) == 0xc5)
            vector_push(candidates, (struct candidate){(uint32_t)operand, false});
    }
    if (!jumps_indirectly)
        candidates->count = 0;
}

static bool is_in_family(const address_range_vector *family, uint64_t address) {
    VECTOR_FOR_EACH (range, family)
        if (address_range_holds(*range, address))
            return true;
    return false;
}

void jump_tables_find(const struct elf_image *image, struct address_range piece,
                      const address_range_vector *family, jump_table_entries *entries) {
    struct span code = elf_image_bytes_at(image, piece.begin);
    code.size = image->machine == EM_X86_64 ? MIN(code.size, piece.end - piece.begin) : 0;
    CLEANUP(vector_deinit) candidate_vector candidates = {0};
    scan(code, piece.begin, &candidates);
    vector_sort(&candidates, compare_candidates);
    for (size_t i = 0; i < candidates.count; i++) {
        struct candidate table = candidates.items[i];
        struct span bytes = elf_image_bytes_at(image, table.address);
        if (i + 1 < candidates.count)
            bytes.size = MIN(bytes.size, candidates.items[i + 1].address - table.address);
        struct cursor in = cursor_at(bytes, 0);
        for (size_t count = 0; count < ENTRY_LIMIT; count++) {
            uint64_t target = table.is_relative ? table.address + (uint64_t)cursor_signed(&in, 4)
                                                : cursor_unsigned(&in, 8);
            if (in.failed || !is_in_family(family, target))
                break;
            vector_push(entries, (struct jump_table_entry){table.address, target});
        }
    }
}
