#include "import/folded.h"

#include "base/clock.h"
#include "base/notice.h"
#include "base/spelling.h"
#include "base/text.h"
#include "unwind/unwinder.h"

#include <ctype.h>
#include <iconv.h>
#include <inttypes.h>
#include <math.h>

#define DEFAULT_COUNT_NS NS_PER_US /* as `export folded` writes */
#define NAMES_MODULE 1
enum {
    QUOTED_LIMIT = 40,
    SNIFFED_SIZE = 4096,
    LINE_LIMIT_MB = 64,
    UTF16_LIMIT_MB = 1024, /* it is converted as a whole */
};

struct reader {
    struct import *import;
    uint64_t count_ns;
    struct interner names; /* a name's id is its frame's offset */
    u64_vector frames;
    struct buffer line;
    double owed_ns; /* what rounding has left out so far */
    /* Of the file that is being read: */
    const struct import_file *file;
    struct buffer converted;
    uint64_t line_number, line_offset;
};

static void reader_deinit(struct reader *reader) {
    interner_deinit(&reader->names);
    vector_deinit(&reader->frames);
    buffer_deinit(&reader->line);
    buffer_deinit(&reader->converted);
}

static bool is_utf16(struct span content) {
    return content.size >= 2 &&
           (memcmp(content.bytes, "\xff\xfe", 2) == 0 || memcmp(content.bytes, "\xfe\xff", 2) == 0);
}

/* Text in which some early line ends in a number. A first line may be longer than what is seen. */
static bool recognizes(struct span content) {
    if (is_utf16(content))
        return true;
    size_t size = MIN(content.size, SNIFFED_SIZE);
    if (memchr(content.bytes, 0, size))
        return false;
    bool after_digit = false;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = content.bytes[i];
        if (byte == ';' || (after_digit && (byte == '\n' || byte == '\r')))
            return true;
        after_digit = isblank(byte) ? after_digit : isdigit(byte);
    }
    return after_digit || size < content.size;
}

static struct error *convert_utf16(struct reader *reader, struct span *text) {
    if (text->size > (size_t)UTF16_LIMIT_MB << 20)
        return error_failure("%s is past the limit of %d MB for UTF-16; save it as UTF-8",
                             reader->file->path, UTF16_LIMIT_MB);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_failure("%s is in UTF-16, which this system cannot convert; save it as UTF-8",
                             reader->file->path);
    size_t in_left = text->size, room = 2 * text->size, out_left = room;
    char *in = (char *)text->bytes, *out = (char *)buffer_reserve(&reader->converted, room);
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    if (in_left)
        return import_damage(reader->file, text->size - in_left, "it is not valid UTF-16");
    *text = (struct span){reader->converted.bytes, room - out_left};
    return NULL;
}

static struct error *refuse(const struct reader *reader, const char *word, const char *cause) {
    return error_damaged("%s, line %" PRIu64 " (offset %" PRIu64 "): '%.*s' %s", reader->file->path,
                         reader->line_number, reader->line_offset, QUOTED_LIMIT, word, cause);
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && isblank((unsigned char)text[length - 1]))
        length--;
    text[length] = 0;
    return text;
}

static struct error *read_count(struct reader *reader, const char *word, uint64_t *weight_ns) {
    double count = 0;
    if (!word[strspn(word, "0123456789")]) {
        count = strtod(word, NULL);
    } else {
        CLEANUP(arena_deinit) struct arena arena = {0};
        enum number_form form = spelling_number(&arena, word, &count);
        if (form == NUMBER_AMBIGUOUS)
            return refuse(reader, word, "has a comma that can be read two ways; write it without");
        if (form != NUMBER_VALID || count < 0)
            return refuse(reader, word,
                          "is no count, so the line is cut short or is not a folded stack; each "
                          "must read like `main;solve 120`");
    }
    double exact_ns = count * (double)reader->count_ns + reader->owed_ns;
    if (exact_ns > (double)(IMPORT_CPU_LIMIT_S * NS_PER_S - reader->import->totals.cpu_ns))
        return refuse(reader, word,
                      "takes the total past the limit of 10,000,000 s; give a smaller "
                      "--ms-per-count");
    *weight_ns = (uint64_t)llround(MAX(exact_ns, 0));
    reader->owed_ns = exact_ns - (double)*weight_ns;
    return NULL;
}

static frame_code frame_named(struct reader *reader, const char *name) {
    for (enum marker marker = MARKER_INCOMPLETE; *name == '[' && marker < MARKER_LIMIT; marker++)
        if (strcmp(name, marker_name(marker)) == 0)
            return frame_make(0, marker);
    size_t known = reader->names.strings.count;
    frame_code frame = frame_make(NAMES_MODULE, interner_add(&reader->names, name));
    if (reader->names.strings.count > known)
        journal_write_code(reader->import->recorder.journal,
                           &(struct journal_code){frame, 1, name});
    return frame;
}

static struct error *read_stack(struct reader *reader, char *stack) {
    u64_vector *frames = &reader->frames;
    frames->count = 0;
    for (char *end = stack + strlen(stack); end;) {
        end = memrchr(stack, ';', (size_t)(end - stack));
        const char *name = trim(end ? end + 1 : stack);
        if (end)
            *end = 0;
        if (*name && frames->count == UNWIND_FRAME_LIMIT)
            return refuse(reader, name, "is past the limit of 200,000 frames; shorten the stack");
        if (*name)
            vector_push(frames, frame_named(reader, name));
    }
    if (!frames->count)
        vector_push(frames, frame_make(0, MARKER_UNKNOWN));
    return NULL;
}

static struct error *read_line(struct reader *reader, struct span bytes) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const uint8_t *zero = memchr(bytes.bytes, 0, bytes.size);
    if (zero)
        return import_damage(reader->file, reader->line_offset + (size_t)(zero - bytes.bytes),
                             "line %" PRIu64 " has a zero byte", reader->line_number);
    if (bytes.size > (size_t)LINE_LIMIT_MB << 20)
        return error_damaged(
            "%s, line %" PRIu64 " (offset %" PRIu64 ") is past the limit of %d MB; "
            "give each stack a line of its own",
            reader->file->path, reader->line_number, reader->line_offset, LINE_LIMIT_MB);
    reader->line.size = 0;
    buffer_append(&reader->line, bytes.bytes, bytes.size);
    char *line = buffer_text(&reader->line);
    if (text_starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    line = trim(line);
    if (!*line || *line == '#')
        return NULL;
    char *count = line + strlen(line);
    while (count > line && !isblank((unsigned char)count[-1]))
        count--;
    uint64_t weight_ns = 0;
    TRY(read_count(reader, count, &weight_ns));
    if (!weight_ns)
        return NULL;
    *count = 0;
    TRY(read_stack(reader, line));
    return import_add_sample(reader->import, (struct sample){.thread = 1, .cpu = CPU_UNKNOWN},
                             weight_ns, reader->frames.items, reader->frames.count);
}

static struct error *read_file(struct reader *reader, const struct import_file *file) {
    CLEANUP(progress_end) struct progress progress = progress_begin("Reading stacks");
    reader->file = file;
    reader->line_number = 0;
    struct span text = file->content;
    if (is_utf16(text))
        TRY(convert_utf16(reader, &text));
    for (size_t begin = 0, end = 0; begin < text.size; begin = ++end) {
        size_t last = MIN(text.size, begin + ((size_t)LINE_LIMIT_MB << 20) + 1);
        while (end < last && text.bytes[end] != '\n' && text.bytes[end] != '\r')
            end++;
        reader->line_offset = begin;
        if (++reader->line_number % 1024 == 0)
            progress_update(&progress, begin, text.size);
        TRY(read_line(reader, (struct span){text.bytes + begin, end - begin}));
        end += end + 1 < text.size && memcmp(text.bytes + end, "\r\n", 2) == 0;
    }
    return NULL;
}

static struct error *read_folded(struct import *import) {
    const struct import_options *options = import->options;
    if (options->program || options->event)
        return error_usage("%s holds folded stacks, to which --%s does not apply; leave it out",
                           import->files->path, options->program ? "program" : "event");
    CLEANUP(reader_deinit)
    struct reader reader = {import, options->count_ns ? options->count_ns : DEFAULT_COUNT_NS};
    journal_write_module(import->recorder.journal,
                         &(struct journal_module){.id = NAMES_MODULE,
                                                  .kind = MODULE_ANONYMOUS,
                                                  .path = MODULE_IMPORTED_PATH});
    import_add_sole_thread(import, MODULE_IMPORTED_PATH);
    journal_write_fact(import->recorder.journal, FACT_COUNT_NS, "%" PRIu64, reader.count_ns);
    for (size_t i = 0; i < import->file_count; i++)
        TRY(read_file(&reader, &import->files[i]));
    if (!import->totals.cpu_ns)
        return error_failure("%s has no stack with a count above 0; check what wrote it",
                             import->files->path);
    if (options->count_ns)
        recorder_note(&import->recorder, "A count is taken as %g ms of CPU time.",
                      (double)options->count_ns / NS_PER_MS);
    else
        recorder_note(
            &import->recorder,
            "A count is taken as 1 microsecond of CPU time, as Sonde exports it. For "
            "samples at 100 Hz, say, import with --ms-per-count 10; shares stay the same.");
    return NULL;
}

const struct import_format folded_format = {
    .name = "folded stacks",
    .suffix = "fs",
    .analysis = "hotspots",
    .sums_files = true,
    .recognizes = recognizes,
    .read = read_folded,
};
