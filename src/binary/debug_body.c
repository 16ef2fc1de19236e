#include "binary/debug_body.h"

#include <dwarf.h>

struct debug_call {
    struct debug_scope scope; /* filled in when an address first falls into it */
    struct debug_call *host;
    Dwarf_Die entry;
};

struct debug_segment {
    uint64_t address;
    struct debug_call *call;
};

struct call_range {
    struct address_range range;
    struct debug_call *call;
    size_t depth;
};

struct call_walk {
    struct arena *arena;
    address_range_vector scratch;
    VECTOR(struct call_range) ranges;
};

void debug_body_deinit(struct debug_body *body) {
    vector_deinit(&body->segments);
}

static void collect_calls(struct call_walk *walk, Dwarf_Die *parent, struct debug_call *host,
                          size_t depth) {
    if (depth == DEBUG_SCOPE_DEPTH_LIMIT)
        return;
    for (Dwarf_Die child = {0}; debug_entry_next_child(parent, &child);) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            collect_calls(walk, &child, host, depth + 1);
        if (tag != DW_TAG_inlined_subroutine)
            continue;
        struct debug_call *call = arena_allocate(walk->arena, sizeof *call);
        *call = (struct debug_call){.host = host, .entry = child};
        walk->scratch.count = 0;
        debug_entry_ranges(&child, &walk->scratch);
        VECTOR_FOR_EACH (range, &walk->scratch)
            vector_push(&walk->ranges, (struct call_range){*range, call, depth});
        collect_calls(walk, &child, call, depth + 1);
    }
}

static int compare_ranges(const void *left, const void *right) {
    const struct call_range *a = left;
    const struct call_range *b = right;
    int order = COMPARE(a->range.begin, b->range.begin);
    return order ? order : COMPARE(a->depth, b->depth);
}

static void add_segment(struct debug_body *body, uint64_t address, struct debug_call *call) {
    if (vector_last(&body->segments)->address >= address)
        vector_last(&body->segments)->call = call;
    else
        vector_push(&body->segments, (struct debug_segment){address, call});
}

/* Sweeps over the sorted ranges with a stack of those that are open. */
static void flatten(struct debug_body *body, const struct call_range *ranges, size_t count) {
    CLEANUP(vector_deinit) VECTOR(struct call_range) open = {0};
    vector_push(&body->segments, (struct debug_segment){0, body->own});
    for (size_t i = 0; i <= count; i++) {
        uint64_t next = i < count ? ranges[i].range.begin : UINT64_MAX;
        while (open.count && vector_last(&open)->range.end <= next) {
            uint64_t end = open.items[--open.count].range.end;
            add_segment(body, end, open.count ? vector_last(&open)->call : body->own);
        }
        if (i < count) {
            vector_push(&open, ranges[i]);
            add_segment(body, next, ranges[i].call);
        }
    }
}

static void index_body(struct debug_body *body, struct arena *arena) {
    body->own = arena_allocate(arena, sizeof *body->own);
    body->own->entry = body->entry;
    struct call_walk walk = {.arena = arena};
    collect_calls(&walk, &body->entry, body->own, 1);
    vector_sort(&walk.ranges, compare_ranges);
    flatten(body, walk.ranges.items, walk.ranges.count);
    vector_deinit(&walk.ranges);
    vector_deinit(&walk.scratch);
}

static void describe_call(struct debug_call *call, struct debug_names *names, int language) {
    call->scope.function = debug_names_function(names, call->entry, language);
    if (!call->host)
        return;
    Dwarf_Attribute attribute;
    call->scope.host = &call->host->scope;
    call->scope.call_file =
        debug_reader_file(names->reader, dwarf_attr(&call->entry, DW_AT_call_file, &attribute));
    call->scope.call_line = (uint32_t)debug_entry_number(&call->entry, DW_AT_call_line);
}

const struct debug_scope *debug_body_find(struct debug_body *body, struct debug_names *names,
                                          int language, uint64_t address, uint64_t *end_address) {
    if (!body->own)
        index_body(body, &names->reader->arena);
    size_t next = ADDRESS_RANK(&body->segments, address);
    if (next < body->segments.count)
        *end_address = MIN(*end_address, body->segments.items[next].address);
    struct debug_call *innermost = body->segments.items[next - 1].call;
    const struct debug_scope *scope = &innermost->scope;
    for (struct debug_call *call = innermost; call && !call->scope.function; call = call->host)
        describe_call(call, names, language);
    return scope;
}
