/* Times are stored as differences from the sample before, in zigzag form (0, -1, 1, -2, ...). */
#include "store/sample_block.h"

#include "base/clock.h"
#include "store/column_cache.h"
#include "store/packed_column.h"
#include "store/result_database.h"

#include <string.h>

#define BLOCK_SPAN_LIMIT_NS ((uint64_t)INT32_MAX * NS_PER_US)
#define RUN 64 /* compilers vectorize loops of a fixed length */

static struct column_view dense_view(uint32_t *values, size_t count) {
    return (struct column_view){values, count, sizeof *values, sizeof *values};
}

/* Takes as many of the samples as one block can hold. */
static struct result_block plan_block(const struct sample *samples, size_t count) {
    struct result_block block = {.begin_ns = samples[0].time_ns, .end_ns = samples[0].time_ns};
    for (; block.count < MIN(count, SAMPLE_BLOCK_CAPACITY); block.count++) {
        uint64_t time_ns = samples[block.count].time_ns;
        uint64_t begin_ns = MIN(block.begin_ns, time_ns), end_ns = MAX(block.end_ns, time_ns);
        if (end_ns - begin_ns > BLOCK_SPAN_LIMIT_NS)
            break;
        block.begin_ns = begin_ns;
        block.end_ns = end_ns;
    }
    return block;
}

/* False if the column is all zeros. */
static bool extract_column(const struct result_block *block, const struct sample *samples,
                           enum sample_column column, uint32_t *values) {
    if (column != SAMPLE_TIME) {
        uint32_t any = 0;
        for (size_t i = 0; i < block->count; i++)
            any |= values[i] = sample_get(&samples[i], column);
        return any;
    }
    for (uint32_t i = 0, previous_us = 0; i < block->count; i++) {
        uint32_t time_us = (uint32_t)((samples[i].time_ns - block->begin_ns) / NS_PER_US);
        uint32_t step = time_us - previous_us;
        values[i] = step << 1 ^ -(step >> 31);
        previous_us = time_us;
    }
    return true;
}

static struct error *add_blocks(struct result *result, block_vector *blocks, enum series series,
                                const struct sample *samples, size_t count) {
    AUTO_FREE uint32_t *values =
        memory_resize(NULL, MIN(count, SAMPLE_BLOCK_CAPACITY), sizeof *values);
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    for (size_t done = 0; done < count;) {
        struct result_block block = plan_block(samples + done, count - done);
        block.series = series;
        for (enum sample_column column = 0; column < SAMPLE_COLUMN_COUNT; column++) {
            if (!extract_column(&block, samples + done, column, values))
                continue;
            packed_column_encode(dense_view(values, block.count), &packed);
            TRY(result_add_blob(result, buffer_span(&packed), &block.columns[column]));
        }
        vector_push(blocks, block);
        done += block.count;
    }
    return NULL;
}

struct error *sample_block_add(struct result *result, enum series series,
                               const struct sample *samples, size_t count) {
    return add_blocks(result, &result->blocks, series, samples, count);
}

bool sample_block_has_series(const struct result *result, enum series series) {
    VECTOR_FOR_EACH (block, &result->blocks)
        if (block->count && block->series == series)
            return true;
    return false;
}

struct error *sample_block_add_runs(struct result *result, const struct sample *runs,
                                    size_t count) {
    return add_blocks(result, &result->run_blocks, SERIES_SAMPLES, runs, count);
}

size_t sample_column_limit(const struct result *result, enum sample_column column) {
    switch (column) {
    case SAMPLE_THREAD:
        return result->threads.count;
    case SAMPLE_REGION:
    case SAMPLE_OBJECT:
    case SAMPLE_DATA:
        return result->objects.count;
    case SAMPLE_STACK:
    case SAMPLE_HOLDER:
        return result->stacks.count;
    case SAMPLE_CPU:
        return CPU_UNKNOWN + 1;
    case SAMPLE_TASK:
        return result->tasks.count;
    case SAMPLE_FRAME:
        return MIN(result_number(result, FACT_LAST_FRAME), FRAME_NUMBER_LIMIT) + 1;
    default:
        return (size_t)UINT32_MAX + 1;
    }
}

static bool all_below(const uint32_t *values, size_t count, size_t limit) {
    uint32_t highest = 0;
    size_t done = 0;
    for (; done + RUN <= count; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            highest = MAX(highest, values[done + i]);
    for (; done < count; done++)
        highest = MAX(highest, values[done]);
    return highest < limit;
}

struct error *sample_block_read(const struct result *result, const struct result_block *block,
                                enum sample_column column, uint32_t *values) {
    if (!block->count)
        return NULL;
    if (!block->columns[column]) {
        memset(values, 0, block->count * sizeof *values);
        return NULL;
    }
    const uint32_t *cached = column_cache_find(result, block, column);
    if (cached) {
        memcpy(values, cached, block->count * sizeof *values);
        return NULL;
    }
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    TRY(result_read_blob(result, block->columns[column], &packed));
    bool valid = packed_column_decode(buffer_span(&packed), dense_view(values, block->count));
    if (valid && column == SAMPLE_TIME) {
        for (uint32_t i = 0, time_us = 0; i < block->count; i++)
            values[i] = time_us += values[i] >> 1 ^ -(values[i] & 1);
    } else if (valid && column != SAMPLE_WEIGHT) {
        valid = all_below(values, block->count, sample_column_limit(result, column));
    }
    if (!valid)
        return database_error(result->database, "a block of samples is malformed");
    column_cache_offer(result, block, column, values);
    return NULL;
}
