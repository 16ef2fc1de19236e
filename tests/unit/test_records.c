#include "loops/remark_words.h"
#include "records/record.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include <cmocka.h>

#define AT(line) "'function': 'f', 'location': {'file': 'a.c', 'line': " #line "}"

/* With ' for ". */
static const char json[] =
    "[{'generator': {'version': '12.2.0'}}, [{'name': 'vect \\'}'}], [\n"
    "{'kind': 'scope', 'message': ['=== analyze_loop_nest ==='], 'children': [\n"
    " {'kind': 'note', 'message': ['vectorization factor = 4\\n']},\n"
    " {'kind': 'note', 'message': ['Vector inside of loop cost: 32\\n Scalar iteration cost: 24']},"
    " {'kind': 'note', 'message': ['***** Analysis succeeded with vector mode V4DF\\n']},\n"
    " {'kind': 'note', 'message': ['vectorization factor = 2\\n']},\n"
    " {'kind': 'note', 'message': ['Vector inside of loop cost: 32\\n Scalar iteration cost: 24']},"
    " {'kind': 'note', 'message': ['***** Analysis succeeded with vector mode V2DF\\n']},\n"
    " {'kind': 'note', 'message': ['***** Choosing vector mode V2DF\\n']}]},\n"
    "{'kind': 'success', 'message': ['loop vectorized using 16 byte vectors\\n'], " AT(
        3) "},\n"
           "{'kind': 'failure', 'message': ['statement clobbers memory: ', {'stmt': 'g ();'}]},\n"
           "{'kind': 'failure', 'message': ['not vectorized: no vectype for stmt: x']},\n"
           "{'kind': 'failure', 'message': ['couldn\\u0027t vectorize loop\\n'], " AT(7) "}]]\n";

static const char text[] = "a.c:3:5: note:  === analyze_loop_nest ===\n"
                           "a.c:3:5: note:  vectorization factor = 2\n"
                           "a.c:3:5: note:  Cost model analysis: \n"
                           "  Vector inside of loop cost: 32\n"
                           "  Scalar iteration cost: 24\n"
                           "a.c:3:5: note:  ***** Analysis succeeded with vector mode V2DF\n"
                           "a.c:3:5: optimized: loop vectorized using 16 byte vectors\n"
                           "a.c:7:5: missed: couldn't vectorize loop\n"
                           "a.c:8:9: missed: statement clobbers memory: g ();\n"
                           "a.c:12:9: missed: statement clobbers memory: after ();\n";

#define DOCUMENT(kind, name, line, words)                                                          \
    "--- !" kind "\nPass: loop-vectorize\nName: " name "\nDebugLoc: { File: a.c, Line: " #line     \
    ", Column: 5 }\nFunction: f\nArgs:\n  - String: '" words "'\n"                                 \
    "    DebugLoc: { File: b.c, Line: 99 }\n...\n"
static const char yaml[] = DOCUMENT("Passed", "Vectorized", 3, "vectorized loop")
    DOCUMENT("Analysis", "Call", 8, "loop not vectorized: call instruction cannot be vectorized")
        DOCUMENT("Missed", "MissedDetails", 7, "loop not vectorized");

static void sample(enum record_format format, bool is_from_windows, struct buffer *out) {
    const char *samples[] = {json, text, yaml};
    buffer_append_text(out, is_from_windows ? "\xef\xbb\xbf" : "");
    for (const char *at = samples[format]; *at; at++) {
        buffer_append_text(out, is_from_windows && *at == '\n' ? "\r" : "");
        buffer_append(out, format == RECORD_GCC_JSON && *at == '\'' ? "\"" : at, 1);
    }
}

static struct error *read_bytes(struct record *record, struct span bytes,
                                enum record_format format) {
    char path[] = "/tmp/sonde-record-XXXXXX";
    gzFile file = gzdopen(mkstemp(path), format == RECORD_GCC_JSON ? "w" : "wT");
    assert_int_equal(gzwrite(file, bytes.bytes, (unsigned)bytes.size), bytes.size);
    assert_int_equal(gzclose(file), Z_OK);
    struct error *error = record_read(record, path, format);
    unlink(path);
    return error;
}

static void assert_refused(struct span bytes, enum record_format format, const char *words) {
    CLEANUP(record_deinit) struct record record = {0};
    struct error *error = read_bytes(&record, bytes, format);
    assert_non_null(strstr(error ? error->message : "accepted", words));
    error_destroy(error);
}

static void formats_tell_the_same(void **state) {
    (void)state;
    for (unsigned i = 0; i < 6; i++) {
        enum record_format format = i / 2;
        CLEANUP(buffer_deinit) struct buffer bytes = {0};
        CLEANUP(record_deinit) struct record record = {0};
        sample(format, i % 2, &bytes);
        assert_null(read_bytes(&record, buffer_span(&bytes), format));
        assert_int_equal(record.loops.count, 2);
        const struct recorded_loop *loops = record.loops.items;
        assert_true(loops[0].is_vectorized && loops[0].line == 3);
        assert_true(loops[0].gain == (format == RECORD_CLANG_YAML ? 0 : 1.5));
        assert_true(!loops[1].is_vectorized && loops[1].line == 7);
        assert_string_equal(loops[1].file, "a.c");
        assert_string_equal(loops[1].function, format == RECORD_GCC_TEXT ? "" : "f");
        assert_string_equal(loops[1].messages, format == RECORD_CLANG_YAML
                                                   ? "call instruction cannot be vectorized"
                                                   : "statement clobbers memory: g ();");
    }
}

static void cut_records_are_refused(void **state) {
    (void)state;
    for (enum record_format format = 0; format <= RECORD_CLANG_YAML; format++) {
        CLEANUP(buffer_deinit) struct buffer bytes = {0};
        sample(format, false, &bytes);
        for (size_t size = 1; size + 1 < bytes.size; size += 7)
            if (bytes.bytes[size - 1] != '\n')
                assert_refused((struct span){bytes.bytes, size}, format, "cut short");
    }
}

static void assert_run_refused(const char *start, char byte, const char *end,
                               enum record_format format, const char *words) {
    size_t count = byte == '[' ? 10000 : 4 << 20;
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    buffer_append_text(&bytes, start);
    memset(buffer_reserve(&bytes, count), byte, count);
    bytes.size += count;
    buffer_append_text(&bytes, end);
    assert_refused(buffer_span(&bytes), format, words);
}

static void limits_hold(void **state) {
    (void)state;
    assert_run_refused("[", ' ', "]", RECORD_GCC_JSON, "200 times");
    assert_run_refused("[{\"a\":", '[', "", RECORD_GCC_JSON, "256 levels");
    assert_run_refused("", 'x', "\n", RECORD_GCC_TEXT, "1 MB");
    assert_run_refused("", 0, "\n", RECORD_GCC_TEXT, "not text");
    assert_run_refused("--- !Missed\n", '\n', "...\n", RECORD_CLANG_YAML, "1 MB");
    assert_run_refused("--- !Missed\nPass: loop-vectorize\nArgs: ", '[', "\n...\n",
                       RECORD_CLANG_YAML, "16 levels");
}

static void mutations_do_no_harm(void **state) {
    (void)state;
    static const char signs[] = "[]{}\"':,\n -*&\\09\xff";
    unsigned seed = 8;
    unsigned refused = 0;
    for (unsigned round = 0; round < 1500; round++) {
        CLEANUP(buffer_deinit) struct buffer bytes = {0};
        CLEANUP(record_deinit) struct record record = {0};
        sample(round % 3, false, &bytes);
        for (unsigned i = 0; i <= round % 4; i++)
            bytes.bytes[(size_t)rand_r(&seed) % bytes.size] =
                (uint8_t)signs[(size_t)rand_r(&seed) % sizeof signs];
        struct error *error = read_bytes(&record, buffer_span(&bytes), round % 3);
        refused += error != NULL;
        error_destroy(error);
        VECTOR_FOR_EACH (loop, &record.loops)
            assert_true(loop->line && loop->file && loop->messages && loop->gain >= 0);
    }
    assert_in_range(refused, 100, 1400);
}

static void the_telling_message_is_chosen(void **state) {
    (void)state;
    struct telling_message message = remark_words_choose("not profitable\nbad data dependence\nx");
    assert_int_equal(message.kind, REASON_DEPENDENCE);
    assert_int_equal(message.length, strlen("bad data dependence"));
    assert_int_equal(remark_words_choose("control flow in loop").kind, REASON_UNKNOWN);
    assert_int_equal(remark_words_choose("volatile type: x = alias;").kind, REASON_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_tell_the_same),
        cmocka_unit_test(cut_records_are_refused),
        cmocka_unit_test(limits_hold),
        cmocka_unit_test(mutations_do_no_harm),
        cmocka_unit_test(the_telling_message_is_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
