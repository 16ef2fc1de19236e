/* gcc's -fopt-info: lines of "FILE:LINE:COLUMN: KIND: MESSAGE", some continued on the next lines.
 * A loop's analysis comes first if it is told at all, then "couldn't vectorize loop", and then one
 * more message with the reason. */
#include "base/text.h"
#include "records/gcc_analysis.h"
#include "records/record_input.h"

#include <ctype.h>
#include <string.h>

struct message {
    const char *file;
    uint32_t line;
    bool is_failure;
    const char *text;
};

struct reader {
    struct record *record;
    struct gcc_analysis analysis;
    struct buffer line;
    bool in_analysis;
    struct buffer failed_file; /* of the loop whose reason comes next */
    uint32_t failed_line;      /* or 0 */
};

static void reader_deinit(struct reader *reader) {
    gcc_analysis_deinit(&reader->analysis);
    buffer_deinit(&reader->line);
    buffer_deinit(&reader->failed_file);
}

/* Cuts ":NUMBER" off the end of a place. */
static uint32_t cut_number(char *place) {
    char *colon = strrchr(place, ':');
    if (!colon || !isdigit((unsigned char)colon[1]))
        return 0;
    *colon = 0;
    unsigned long long number = strtoull(colon + 1, NULL, 10);
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

static bool split_message(char *line, struct message *message) {
    static const char *const kinds[] = {"missed: ", "optimized: ", "note: "};
    for (char *at = line; at; at = strstr(at, ": "), at = at ? at + 2 : NULL) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            if (!text_starts_with(at, kinds[i]))
                continue;
            *message = (struct message){line, 0, i == 0, at + strlen(kinds[i])};
            if (at > line) {
                at[-2] = 0;
                cut_number(line);
                message->line = cut_number(line);
            }
            return true;
        }
    }
    return false;
}

static void finish_failed_loop(struct reader *reader) {
    struct recorded_loop loop = {"", buffer_text(&reader->failed_file), reader->failed_line};
    if (reader->failed_line)
        gcc_analysis_finish(&reader->analysis, reader->record, loop, "");
    reader->failed_line = 0;
}

static void take_message(struct reader *reader, const struct message *message) {
    enum gcc_outcome outcome = gcc_outcome_of(message->text);
    if (strstr(message->text, "=== analyze_loop_nest ===")) {
        finish_failed_loop(reader);
        gcc_analysis_forget(&reader->analysis);
        reader->in_analysis = true;
    }
    if (outcome == GCC_NO_OUTCOME && (reader->in_analysis || reader->failed_line))
        gcc_analysis_take(&reader->analysis, message->text, message->is_failure);
    finish_failed_loop(reader);
    reader->in_analysis &= outcome == GCC_NO_OUTCOME;
    if (outcome == GCC_VECTORIZED) {
        struct recorded_loop loop = {"", message->file, message->line};
        gcc_analysis_finish(&reader->analysis, reader->record, loop, message->text);
    } else if (outcome == GCC_NOT_VECTORIZED) {
        reader->failed_file.size = 0;
        buffer_append_text(&reader->failed_file, message->file);
        reader->failed_line = message->line;
    }
}

/* What -fopt-info-all says of a file may all be about other things than loops. */
static bool is_heading(const char *line) {
    return strstr(line, "Unit growth for") || strstr(line, "Analyzing loop at") ||
           strstr(line, "Inlined ");
}

struct error *gcc_text_read(struct record *record, struct record_input *input) {
    CLEANUP(reader_deinit) struct reader reader = {record};
    bool is_recognized = false;
    bool is_blank = true;
    while (record_input_line(input, &reader.line)) {
        char *line = buffer_text(&reader.line);
        struct message message;
        is_blank &= !*line;
        is_recognized = is_recognized || is_heading(line);
        if (split_message(line, &message)) {
            take_message(&reader, &message);
            is_recognized = true;
        } else if (reader.in_analysis) {
            gcc_analysis_take(&reader.analysis, line, false);
        }
    }
    finish_failed_loop(&reader);
    return is_recognized || is_blank ? NULL : error_damaged("is not the output of -fopt-info");
}
