/* Follows instructions without running them. Each register's value is tracked in terms of the
 * registers at the path's start. */
#pragma once

#include "decode/aarch64.h"
#include "unwind/frame_row.h"

#define PATH_PUSH_LIMIT (ABI_SAVED_LIMIT + 5)

struct walkable_code {
    const struct abi *abi;
    const struct elf_image *image;
    struct frame_index *frames;
};

/* One instruction, as parts that run in order. The first has its length and flow. */
struct decoding {
    struct instruction parts[AARCH64_PART_LIMIT];
    size_t count;
};

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_SUM,
    VALUE_LOADED
};

/* The sum of a starting register and an offset, or the word that is stored at that sum. */
struct value {
    uint8_t kind, base;
    int32_t offset;
};

struct path {
    uint64_t address;
    struct value registers[ABI_REGISTER_LIMIT];
    struct {
        struct value slot, content;
    } pushed[PATH_PUSH_LIMIT];
    size_t pushed_count;
};

bool code_decode(const struct walkable_code *code, uint64_t address, struct decoding *decoding);

struct path code_path_begin(const struct abi *abi, uint64_t address);
void code_path_forget(struct path *path, register_set registers);
/* These two leave the path's address as it is. */
void code_path_execute(const struct abi *abi, const struct instruction *instruction,
                       struct path *path);
void code_path_run(const struct abi *abi, const struct decoding *decoding, struct path *path);

/* The row at the start of a path that stands at a return or a tail call. False if the return
 * address or the stack pointer was lost on the way. */
bool code_path_conclude(const struct abi *abi, const struct path *path, struct frame_row *row);
