#include "base/file.h"
#include "report/survey_table.h"

struct bit_name {
    unsigned bit;
    const char *name;
};

static void append_item(struct buffer *list, const char *item) {
    buffer_format(list, "%s%s", list->size ? "; " : "", item);
}

static const char *finish_list(struct survey *survey, struct buffer *list,
                               const struct bit_name *names, unsigned bits) {
    for (; names->name; names++)
        if (bits & names->bit)
            append_item(list, names->name);
    const char *text = arena_copy_string(&survey->arena, buffer_text(list));
    buffer_deinit(list);
    return text;
}

const char *survey_element_types(struct survey *survey, uint32_t version) {
    static const struct bit_name names[] = {{ELEMENT_FLOAT64, "Float64"},
                                            {ELEMENT_FLOAT32, "Float32"},
                                            {ELEMENT_INT64, "Int64"},
                                            {ELEMENT_INT32, "Int32"},
                                            {ELEMENT_INT16, "Int16"},
                                            {ELEMENT_INT8, "Int8"},
                                            {0}};
    return finish_list(survey, &(struct buffer){0}, names,
                       survey->source.versions.items[version].traits.elements);
}

const char *survey_transformations(struct survey *survey, uint32_t version) {
    static const struct bit_name names[] = {{TRAIT_FMA, "FMA"},
                                            {TRAIT_GATHER, "Gather"},
                                            {TRAIT_SCATTER, "Scatter"},
                                            {TRAIT_MASKS, "Masks"},
                                            {0}};
    const struct loop_version *row = &survey->source.versions.items[version];
    struct buffer list = {0};
    if (row->traits.unroll > 1)
        buffer_format(&list, "Unrolled by %u", row->traits.unroll);
    if (survey->source.loops.items[row->source_loop].is_multiversioned)
        append_item(&list, "Multiversioned");
    return finish_list(survey, &list, names, row->traits.traits);
}

const char *survey_costly_traits(struct survey *survey, uint32_t version) {
    static const struct bit_name names[] = {{TRAIT_DIVISION, "Division"},
                                            {TRAIT_SQUARE_ROOT, "Square Root"},
                                            {TRAIT_CONVERSIONS, "Conversions"},
                                            {TRAIT_SPILLS, "Spills"},
                                            {TRAIT_CALLS, "Calls"},
                                            {0}};
    return finish_list(survey, &(struct buffer){0}, names,
                       survey->source.versions.items[version].traits.traits);
}

bool survey_shows_versions(const struct survey *survey, uint32_t loop) {
    const struct source_loop *source = &survey->source.loops.items[loop];
    return source->has_vector_version && source->version_count > 1 &&
           survey->loops[loop].verdict != VERDICT_DOUBTFUL;
}

const char *survey_loop_type(const struct survey *survey, uint32_t loop) {
    if (survey->loops[loop].verdict == VERDICT_DOUBTFUL)
        return "[Unclear Code]";
    if (survey_shows_versions(survey, loop))
        return "Vectorized Versions";
    return survey_version_name(
        survey->loops[loop].verdict == VERDICT_VECTORIZED ? VERSION_VECTOR_BODY : VERSION_SCALAR);
}

const char *survey_version_type(struct survey *survey, uint32_t version) {
    if (survey->source.versions.items[version].traits.is_doubtful)
        return "[Unclear Code]";
    return arena_format(&survey->arena, "%s%s", survey_version_name(survey->versions[version].kind),
                        survey->versions[version].is_not_executed ? " [Not Executed]" : "");
}

const char *survey_source_location(struct survey *survey, uint32_t loop) {
    const struct result *result = survey->source.map.result;
    const struct result_site *site = &result->sites.items[survey->source.loops.items[loop].site];
    if (!site->file || !site->line)
        return "";
    return arena_format(&survey->arena, "%s:%u",
                        file_base_name(result->files.items[site->file].path), site->line);
}

const char *survey_why(struct survey *survey, const struct survey_reason *reason) {
    if (!reason->is_inferred)
        return reason->reason.text;
    return arena_format(&survey->arena, "%s (inferred)", reason->reason.text);
}
