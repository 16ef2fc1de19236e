#include "analysis/mpi_totals.h"
#include "profile/key.h"
#include "report/report.h"
#include "store/sample_block.h"
#include "view/query.h"

static void open_topic(struct buffer *json, const char *name, const char *description) {
    json_open(json, NULL, '{');
    json_put_text(json, "name", name);
    json_put_text(json, "description", description);
}

static void put_reports(struct buffer *json, const struct result *result) {
    json_open(json, "reports", '[');
    for (size_t i = 0; report_describe(i).name; i++) {
        if (!report_applies(i, result))
            continue;
        open_topic(json, report_describe(i).name, report_describe(i).description);
        json_put_flag(json, "takes_group_by", report_traits(i) & REPORT_TAKES_GROUP_BY);
        json_put_flag(json, "takes_sort", report_traits(i) & REPORT_TAKES_SORT);
        json_put_flag(json, "compares", report_traits(i) & REPORT_COMPARES);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static bool key_applies(const struct key *key, const struct result *result) {
    if (key->column == SAMPLE_STACK || key->column == SAMPLE_THREAD || key->column == SAMPLE_CPU)
        return true;
    VECTOR_FOR_EACH (block, &result->blocks)
        if (block->columns[key->column])
            return true;
    return false;
}

struct error *catalog_view(struct query *query, struct buffer *json) {
    json_open(json, NULL, '{');
    json_put_seconds(json, "elapsed_s", result_number(query->result, FACT_ELAPSED_NS));
    json_put_text(json, "directory", result_fact(query->result, FACT_DIRECTORY));
    if (mpi_totals_exist(query->result)) {
        json_open(json, "mpi", '{');
        json_put_integer(json, "ranks", (int64_t)query->result->ranks.count - 1);
        json_put_flag(json, "traced", query->result->trace_blocks.count > 1);
        json_close(json, '}');
    }
    json_put_flag(json, "loop_frames", selection_wants_loops(&query->selection, query->result));
    put_reports(json, query->result);
    json_open(json, "keys", '[');
    for (const struct key *key = key_table; key < key_table + KEY_COUNT; key++) {
        if (!key_applies(key, query->result))
            continue;
        open_topic(json, key->name, key->description);
        json_close(json, '}');
    }
    json_close(json, ']');
    enum measure_id lead = MEASURE_CPU;
    TRY(query_measure(query, &lead));
    json_open(json, "measures", '[');
    struct measure_list measures = measure_list_of(query->result);
    for (size_t i = 0; i < measures.count; i++) {
        enum measure_id id = measures.ids[i];
        open_topic(json, measure_name(query->result, id), measure_title(query->result, id));
        json_put_unit(json, id);
        json_put_flag(json, "leads", id == lead);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    return NULL;
}
