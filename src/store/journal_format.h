/* The journal's bytes, as its writer and reader share them. docs/result-format.md has the layout.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "store/journal.h"

#include <assert.h>

#define CHUNK_MAGIC "SnJc"
#define CHUNK_SIZE_LIMIT (UINT32_C(256) << 20)
/* Of the locations, and of the stacks, between two checkpoints. */
#define DEFINITION_LIMIT (UINT32_C(1) << 24)
#define RECORD_ROW_LIMIT (UINT32_C(1) << 24)
/* As deep as the collector nests tasks. Their paths grow with the square of it. */
#define TASK_DEPTH_LIMIT 256

struct chunk_header {
    char magic[4];
    uint32_t checkpoint; /* locations and stacks are numbered anew when this changes */
    uint32_t stored_size, raw_size;
    uint64_t begin_ns, end_ns;
    uint32_t payload_crc;
    uint32_t header_crc; /* of the fields above */
};
static_assert(sizeof(struct chunk_header) == 40, "the header has no padding");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

enum record_kind {
    RECORD_FACT = 1,
    RECORD_NOTE,
    RECORD_MODULE,
    RECORD_THREAD,
    RECORD_LOCATIONS,
    RECORD_STACKS,
    RECORD_SAMPLES,
    RECORD_TOTALS,
    RECORD_MARK,
    RECORD_TASK,
    RECORD_RUNS,
    RECORD_CODE,
    RECORD_COUNTER,
    RECORD_OBJECT,
    RECORD_TRACE,
    RECORD_RANK,
};

/* The columns of RECORD_RUNS. */
enum {
    RUN_BEGIN,
    RUN_DURATION,
    RUN_THREAD,
    RUN_TASK,
    RUN_FRAME,
    RUN_COLUMN_COUNT
};

uint32_t chunk_crc(const void *bytes, size_t size);
uint32_t chunk_header_crc(const struct chunk_header *header);

/* A column of ids mostly names either an old id or one just above `*highest`, the highest so far in
 * that column. Both get a short code. */
void journal_put_id(struct buffer *column, uint32_t id, uint32_t *highest);
uint64_t journal_get_id(struct cursor *column, uint64_t *highest);

/* What is decoded points into the cursor's data. */
void journal_put_module(struct buffer *out, const struct journal_module *module);
struct journal_module journal_get_module(struct cursor *in);
void journal_put_thread(struct buffer *out, const struct journal_thread *thread);
struct journal_thread journal_get_thread(struct cursor *in);
void journal_put_mark(struct buffer *out, const struct journal_mark *mark);
struct journal_mark journal_get_mark(struct cursor *in);
void journal_put_task(struct buffer *out, const struct journal_task *task);
struct journal_task journal_get_task(struct cursor *in);
void journal_put_object(struct buffer *out, const struct journal_object *object);
/* Leaves the cursor at the frames, which run from the root. */
struct journal_object journal_get_object(struct cursor *in);
void journal_put_code(struct buffer *out, const struct journal_code *code);
struct journal_code journal_get_code(struct cursor *in);
void journal_put_counter(struct buffer *out, const struct journal_counter *counter);
struct journal_counter journal_get_counter(struct cursor *in);
void journal_put_totals(struct buffer *out, const struct journal_totals *totals);
struct journal_totals journal_get_totals(struct cursor *in);
