#include "report/text_layout.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/terminal.h"

#include <inttypes.h>
#include <string.h>

#define WIDE_BAR 12
#define NARROW_BAR 6
/* Without a terminal nothing is cut, but one long name should not pad all the other rows. */
#define WIDEST_PADDING 64
#define UNBOUNDED_LEVEL_LIMIT 40

static void format_duration(char *text, size_t size, uint64_t duration_ns) {
    if (duration_ns < NS_PER_US)
        snprintf(text, size, "%" PRIu64 "ns", duration_ns);
    else if (duration_ns < NS_PER_MS)
        snprintf(text, size, "%.1fus", (double)duration_ns / NS_PER_US);
    else if (duration_ns < NS_PER_S)
        snprintf(text, size, "%.2fms", (double)duration_ns / NS_PER_MS);
    else
        snprintf(text, size, "%.3fs", (double)duration_ns / NS_PER_S);
}

void text_format_number(char *text, size_t size, const struct column *column, uint64_t number) {
    if (column->flags & COLUMN_SIGNED && number != CELL_BLANK) {
        if (number < CELL_ZERO) {
            *text++ = '-';
            size--;
        }
        number = cell_magnitude(number);
    }
    if (number == CELL_BLANK || (column_has_whole(column) && !number))
        text[0] = '\0';
    else if (column->type == COLUMN_TIME && number < NS_PER_MS / 2)
        snprintf(text, size, "<0.001s");
    else if (column->type == COLUMN_TIME)
        snprintf(text, size, "%.3fs", (double)number / NS_PER_S);
    else if (column->type == COLUMN_DURATION)
        format_duration(text, size, number);
    else if (column->flags & COLUMN_IN_BYTES)
        snprintf(text, size, "%s", text_of_bytes(number).text);
    else if (column->type == COLUMN_REAL)
        snprintf(text, size, "%.12g", real_from_bits(number));
    else if (column->type == COLUMN_ADDRESS)
        snprintf(text, size, "0x%" PRIx64, number);
    else
        snprintf(text, size, "%" PRIu64, number);
}

size_t text_column_width(const struct text_column *column) {
    return column->width + (column->shows_share ? TEXT_SHARE_WIDTH : 0) +
           (column->bar_width ? column->bar_width + 1 : 0);
}

/* Returns the greatest depth. */
static size_t find_followers(text_row_vector *rows) {
    CLEANUP(vector_deinit) VECTOR(bool) seen = {0};
    size_t deepest = 0;
    for (size_t i = rows->count; i--;) {
        struct text_row *row = &rows->items[i];
        vector_resize(&seen, row->row.depth + 1);
        row->has_follower = seen.items[row->row.depth];
        seen.items[row->row.depth] = true;
        deepest = MAX(deepest, row->row.depth);
    }
    return deepest;
}

static void shape_tree(struct text_layout *layout, const struct table *table,
                       text_row_vector *rows) {
    layout->level_limit = table->style.width ? table->style.width / 8 : UNBOUNDED_LEVEL_LIMIT;
    layout->flattened = find_followers(rows) > layout->level_limit;
    CLEANUP(vector_deinit) u32_vector levels = {0}; /* by depth, on the path to the row */
    uint32_t previous_depth = 0;
    VECTOR_FOR_EACH (row, rows) {
        uint32_t depth = row->row.depth;
        bool is_only_child = depth > previous_depth && !row->has_follower;
        vector_resize(&levels, depth + 1);
        row->opens_level = depth && !(layout->flattened && is_only_child && depth > 1);
        row->level = depth ? levels.items[depth - 1] + row->opens_level : 0;
        levels.items[depth] = row->level;
        previous_depth = depth;
    }
}

static struct text_column measure(const struct text_layout *layout, const struct table *table,
                                  const text_row_vector *rows, size_t index) {
    const struct column *column = &table->columns[index];
    struct text_column measured = {
        .column = column,
        .index = index,
        .width = terminal_width(column->title),
        .shows_share = column_has_whole(column) && !(column->flags & COLUMN_BARE),
        .is_blank = true,
        .bar_width = column->flags & COLUMN_BAR ? WIDE_BAR : 0,
    };
    VECTOR_FOR_EACH (row, rows) {
        if (!row->row.cells)
            continue;
        union cell cell = row->row.cells[index];
        char number[32];
        if (column_is_number(column))
            text_format_number(number, sizeof(number), column, cell.number);
        size_t width = terminal_width(column_is_number(column) ? number : cell.text);
        measured.is_blank &= !width;
        if (column->flags & COLUMN_TREE)
            width += 2 * MIN(row->level, layout->level_limit);
        measured.width = MAX(measured.width, width);
        if (column_has_whole(column) && cell.number != CELL_BLANK)
            measured.largest_ns = MAX(measured.largest_ns, cell.number);
    }
    measured.width = MIN(measured.width, table->style.width ? table->style.width : WIDEST_PADDING);
    return measured;
}

static bool fits(const struct text_layout *layout, size_t width) {
    size_t used = 0;
    for (size_t i = 0; i < layout->column_count; i++)
        used += text_column_width(&layout->columns[i]) + (i ? TEXT_GAP : 0);
    return used <= width;
}

struct floors {
    size_t function, code, optional, other;
};

static size_t floor_of(const struct column *column, const struct floors *floors) {
    if (column->flags & COLUMN_OPTIONAL)
        return floors->optional;
    if (column->type == COLUMN_CODE)
        return floors->code;
    return column->type == COLUMN_FUNCTION || column->flags & COLUMN_VITAL ? floors->function
                                                                           : floors->other;
}

/* Takes from the text columns that are furthest above their floor. */
static void squeeze(struct text_layout *layout, size_t width, const struct floors *floors) {
    while (!fits(layout, width)) {
        struct text_column *widest = NULL;
        size_t widest_excess = 0;
        for (size_t i = 0; i < layout->column_count; i++) {
            struct text_column *column = &layout->columns[i];
            size_t least = floor_of(column->column, floors);
            if (!column_is_number(column->column) && column->width > least + widest_excess) {
                widest = column;
                widest_excess = column->width - least;
            }
        }
        if (!widest)
            return;
        widest->width--;
    }
}

/* Drops the last column with one of these flags. False if there is none. */
static bool drop_column(struct text_layout *layout, unsigned flags) {
    for (size_t i = layout->column_count; i--;) {
        if (layout->columns[i].column->flags & flags) {
            memmove(&layout->columns[i], &layout->columns[i + 1],
                    (--layout->column_count - i) * sizeof *layout->columns);
            return true;
        }
    }
    return false;
}

/* Each step gives up more than the one before. */
enum sacrifice {
    SACRIFICE_VERY_LONG_TEXT,
    SACRIFICE_ORNAMENTS,
    SACRIFICE_LONG_TEXT,
    SACRIFICE_OPTIONAL_COLUMNS,
    SACRIFICE_BARS,
    SACRIFICE_TEXT,
    SACRIFICE_LEGIBILITY,
    SACRIFICE_SHARES,
    SACRIFICE_SPARSE_COLUMNS,
    SACRIFICE_COUNT,
};

static void sacrifice(struct text_layout *layout, enum sacrifice step) {
    for (size_t i = 0; i < layout->column_count; i++) {
        struct text_column *column = &layout->columns[i];
        if (step == SACRIFICE_ORNAMENTS) {
            column->shows_share = column->bar_width != 0;
            column->bar_width = MIN(column->bar_width, NARROW_BAR);
        } else if (step == SACRIFICE_BARS) {
            column->bar_width = 0;
        } else if (step == SACRIFICE_SHARES) {
            column->shows_share = false;
        }
    }
}

static void fit(struct text_layout *layout, size_t width) {
    static const struct floors floors[SACRIFICE_COUNT] = {
        [SACRIFICE_VERY_LONG_TEXT] = {72, 90, 28, 72},
        [SACRIFICE_ORNAMENTS] = {72, 90, 28, 72},
        [SACRIFICE_LONG_TEXT] = {36, 56, 14, 30},
        [SACRIFICE_OPTIONAL_COLUMNS] = {36, 56, 14, 30},
        [SACRIFICE_BARS] = {36, 56, 0, 30},
        [SACRIFICE_TEXT] = {20, 20, 0, 8},
        [SACRIFICE_LEGIBILITY] = {6, 6, 0, 6},
        [SACRIFICE_SHARES] = {6, 6, 0, 6},
        [SACRIFICE_SPARSE_COLUMNS] = {6, 6, 0, 6},
    };
    for (enum sacrifice step = 0; step < SACRIFICE_COUNT; step++) {
        sacrifice(layout, step);
        struct text_layout trial = *layout;
        squeeze(&trial, width, &floors[step]);
        unsigned dispensable = step == SACRIFICE_OPTIONAL_COLUMNS ? COLUMN_OPTIONAL
                               : step == SACRIFICE_SPARSE_COLUMNS ? COLUMN_SPARSE
                                                                  : 0;
        while (!fits(&trial, width) && drop_column(layout, dispensable)) {
            trial = *layout;
            squeeze(&trial, width, &floors[step]);
        }
        if (fits(&trial, width) || step == SACRIFICE_COUNT - 1) {
            *layout = trial;
            return;
        }
    }
}

/* From left to right. */
enum rank {
    RANK_BAR,
    RANK_TIME,
    RANK_EARLY,
    RANK_OTHER,
    RANK_COUNT
};

static enum rank rank_of(const struct column *column) {
    if (column->flags & COLUMN_BAR)
        return RANK_BAR;
    if (column_has_whole(column))
        return RANK_TIME;
    return column->flags & COLUMN_EARLY ? RANK_EARLY : RANK_OTHER;
}

void text_layout_init(struct text_layout *layout, const struct table *table,
                      text_row_vector *rows) {
    *layout = (struct text_layout){0};
    shape_tree(layout, table, rows);
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            if (rank_of(column) != rank || column->flags & COLUMN_DETAIL)
                continue;
            struct text_column measured = measure(layout, table, rows, i);
            if (!measured.is_blank || !(column->flags & COLUMN_SPARSE))
                layout->columns[layout->column_count++] = measured;
        }
    }
    if (table->style.width)
        fit(layout, table->style.width);
}
