/* A profile is a walk through the call tree, as events that open and close frames. The format's
 * other kind of profile repeats the whole stack for each sample. */
#include "export/speedscope.h"

#include "base/text.h"
#include "export/names.h"
#include "profile/call_tree.h"

struct writer {
    const struct result *result;
    FILE *out;
    struct buffer text, scratch;
    uint32_t *frame_of;   /* by function: its index among the frames, plus 1 */
    u32_vector functions; /* by frame */
};

static void writer_deinit(struct writer *writer) {
    buffer_deinit(&writer->text);
    buffer_deinit(&writer->scratch);
    free(writer->frame_of);
    vector_deinit(&writer->functions);
}

static void flush_text(struct writer *writer) {
    fwrite(writer->text.bytes, 1, writer->text.size, writer->out);
    writer->text.size = 0;
}

static void put_string(struct writer *writer, const char *before, const char *text) {
    buffer_append_text(&writer->text, before);
    text_append_json(&writer->text, names_printable(&writer->scratch, text));
}

static void put_number(struct writer *writer, const char *before, uint64_t number) {
    buffer_append_text(&writer->text, before);
    text_append_digits(&writer->text, number, 10, 1);
}

static uint32_t frame_index(struct writer *writer, uint32_t function) {
    if (!writer->frame_of[function]) {
        vector_push(&writer->functions, function);
        writer->frame_of[function] = (uint32_t)writer->functions.count;
    }
    return writer->frame_of[function] - 1;
}

static void write_profile(struct writer *writer, const struct call_tree *tree, const char *title,
                          enum measure_unit unit) {
    static const char *const units[] = {
        [UNIT_TIME] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_EVENTS] = "none"};
    put_string(writer, "\n{\"type\":\"evented\",\"name\":", title);
    put_string(writer, ",\"unit\":", units[unit]);
    put_number(writer, ",\"startValue\":0,\"endValue\":", tree->whole_ns);
    buffer_append_text(&writer->text, ",\"events\":[");
    uint64_t at_ns = 0;
    const char *separator = "\n";
    for (struct tree_step step = {0};
         tree_advance(tree->links.items, &step) && !ferror(writer->out); separator = ",\n") {
        const struct call_node *node = &tree->nodes.items[step.node];
        at_ns += step.leaving ? node->self_ns : 0;
        buffer_append_text(&writer->text, separator);
        buffer_append_text(&writer->text, step.leaving ? "{\"type\":\"C\"" : "{\"type\":\"O\"");
        put_number(writer, ",\"frame\":", frame_index(writer, node->function));
        put_number(writer, ",\"at\":", at_ns);
        buffer_append_text(&writer->text, "}");
        flush_text(writer);
    }
    buffer_append_text(&writer->text, "]}");
}

static void write_frames(struct writer *writer) {
    const struct result *result = writer->result;
    for (size_t i = 0; i < writer->functions.count; i++) {
        const struct result_function *function =
            &result->functions.items[writer->functions.items[i]];
        put_string(writer, i ? ",\n{\"name\":" : "\n{\"name\":", names_of_function(function));
        if (function->file)
            put_string(writer, ",\"file\":", result->files.items[function->file].path);
        else if (function->module)
            put_string(writer, ",\"file\":", result->modules.items[function->module].name);
        if (function->file && function->line)
            put_number(writer, ",\"line\":", function->line);
        buffer_append_text(&writer->text, "}");
        flush_text(writer);
    }
}

struct error *speedscope_write(struct profile *profile, FILE *out) {
    const struct result *result = profile->result;
    CLEANUP(writer_deinit) struct writer writer = {result, out};
    writer.frame_of = memory_allocate(result->functions.count, sizeof(uint32_t));
    put_string(&writer, "{\"$schema\":", "https://www.speedscope.app/file-format-schema.json");
    put_string(&writer, ",\"exporter\":", "sonde@" SONDE_VERSION);
    put_string(&writer, ",\"name\":", names_of_run(result));
    struct measure_list measures = measure_list_of(result);
    size_t lead = 0;
    while (measures.ids[lead] != profile->lead)
        lead++;
    put_number(&writer, ",\"activeProfileIndex\":", lead);
    buffer_append_text(&writer.text, ",\"profiles\":[");
    for (size_t i = 0; i < measures.count; i++) {
        profile_set_measure(profile, measures.ids[i]);
        CLEANUP(call_tree_deinit) struct call_tree tree = {0};
        TRY(call_tree_init(&tree, profile, NULL));
        buffer_append_text(&writer.text, i ? "," : "");
        write_profile(&writer, &tree, measure_title(result, measures.ids[i]),
                      measure_table[measures.ids[i]].unit);
    }
    buffer_append_text(&writer.text, "],\n\"shared\":{\"frames\":[");
    write_frames(&writer);
    buffer_append_text(&writer.text, "]}}\n");
    flush_text(&writer);
    return NULL;
}
