#include "view/functions.h"

#include "profile/lookup.h"
#include "profile/loop_frames.h"
#include "profile/loop_table.h"

#include <stdio.h>

void functions_put_source_object(struct buffer *json, const struct result *result,
                                 uint32_t function) {
    if (!function || result->functions.items[function].marker) {
        json_put_null(json, "source_object");
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "function=%c%u", LOOKUP_ID_SIGN, function);
    json_put_text(json, "source_object", text);
}

void functions_put_identity(struct buffer *json, const struct result *result, uint32_t function,
                            size_t text_limit) {
    const struct result_function *row = &result->functions.items[function];
    json_put_integer(json, "id", function);
    json_put_cut_text(json, "name", function ? row->name : CALL_ROW_UNFOLLOWED, text_limit);
    json_put_cut_text(json, "module", result->modules.items[row->module].name, text_limit);
    functions_put_source_object(json, result, function);
}

void functions_put_frame(struct buffer *json, const struct profile *profile, uint32_t frame,
                         size_t text_limit) {
    const struct result *result = profile->result;
    uint32_t loop = loop_frames_loop(profile, frame);
    if (!loop) {
        functions_put_identity(json, result, frame, text_limit);
        return;
    }
    const struct result_function *row = loop_frames_describe(profile, frame);
    json_put_integer(json, "id", frame);
    json_put_cut_text(json, "name", row->name, text_limit);
    json_put_cut_text(json, "module", result->modules.items[row->module].name, text_limit);
    json_put_null(json, "source_object");
    json_put_integer(json, "loop", profile->loops->numbers[loop]);
}

struct error *measured_tree_init(struct measured_tree *calls, const struct query *query) {
    *calls = (struct measured_tree){.measures = measure_list_of(query->result)};
    TRY(profile_init(&calls->profile, query->result, &query->selection));
    TRY(loop_frames_enable(&calls->profile));
    return call_tree_init_measures(&calls->tree, &calls->profile, &calls->measures);
}

void measured_tree_deinit(struct measured_tree *calls) {
    call_tree_deinit(&calls->tree);
    profile_deinit(&calls->profile);
}

struct amounts measured_tree_amounts(const struct measured_tree *calls, const struct call_row *row,
                                     enum measure_id measure) {
    return calls->measures.count == 1 ? (struct amounts){row->self_ns, row->total_ns}
                                      : row->amounts.of[measure];
}

void measured_tree_put_wholes(struct buffer *json, const struct measured_tree *calls) {
    json_open(json, "whole_s", '[');
    for (size_t i = 0; i < calls->measures.count; i++)
        json_put_amount(json, NULL, calls->measures.ids[i],
                        calls->tree.wholes_ns[measure_table[calls->measures.ids[i]].whole]);
    json_close(json, ']');
}

void measured_tree_open_node(struct buffer *json, const char *key,
                             const struct measured_tree *calls, const struct call_row *row) {
    json_open(json, key, '{');
    functions_put_frame(json, &calls->profile, row->function, JSON_TEXT_LIMIT);
    for (int total = 0; total < 2; total++) {
        json_open(json, total ? "total_s" : "self_s", '[');
        for (size_t i = 0; i < calls->measures.count; i++) {
            struct amounts times = measured_tree_amounts(calls, row, calls->measures.ids[i]);
            json_put_amount(json, NULL, calls->measures.ids[i],
                            total ? times.total_ns : times.self_ns);
        }
        json_close(json, ']');
    }
    json_put_flag(json, "has_children", row->has_children);
}

int row_order_compare(const void *left, const void *right, void *order) {
    const struct row_order *by = order;
    const struct call_row *first = left, *second = right;
    struct amounts one = measured_tree_amounts(by->calls, first, by->measure);
    struct amounts other = measured_tree_amounts(by->calls, second, by->measure);
    int by_self = COMPARE(other.self_ns, one.self_ns);
    int by_total = COMPARE(other.total_ns, one.total_ns);
    const int orders[] = {by->by_self ? by_self : by_total, by->by_self ? by_total : by_self,
                          COMPARE(second->total_ns, first->total_ns)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(first->function, second->function);
}
