#include "compat/reading.h"

#include "base/spelling.h"
#include "cli/cli.h"
#include "finalize/finalize.h"
#include "store/result_directory.h"

#include <string.h>
#include <strings.h>

static bool is_bundle(const struct foreign_option *table, const char *word) {
    if (word[0] != '-' || !word[1] || !word[2])
        return false;
    for (const struct foreign_option *option = table; option->name; option++)
        if (strcasecmp(option->name, word + 1) == 0)
            return false;
    for (const char *letter = word + 1; *letter; letter++) {
        const struct foreign_option *option = table;
        while (option->name && option->letter != *letter)
            option++;
        if (!option->name || (option->takes_value && letter[1]))
            return false;
    }
    return true;
}

static void split_bundles(struct translation *translation, const struct foreign_option *table) {
    struct arena *arena = &translation->arena;
    size_t room = 1;
    for (char *const *word = translation->words.next; *word; word++)
        room += strlen(*word) + 1;
    char **words = (char **)arena_allocate(arena, room * sizeof *words), **next = words;
    for (char *const *word = translation->words.next; *word; word++) {
        if (!is_bundle(table, *word))
            *next++ = *word;
        else
            for (const char *letter = *word + 1; *letter; letter++)
                *next++ = arena_format(arena, "-%c", *letter);
    }
    translation->words.next = words;
}

struct error *reading_parse(struct translation *translation, const struct foreign_option *table,
                            string_vector *paths) {
    split_bundles(translation, table);
    for (;;) {
        TRY(translation_read(translation, table));
        struct words ahead = translation->words;
        enum word_kind kind = words_take(&ahead).kind;
        if (kind == WORD_END)
            return NULL;
        if (kind == WORD_SEPARATOR) {
            for (char **rest = words_take_rest(&ahead); *rest; rest++)
                vector_push(paths, *rest);
            return NULL;
        }
        vector_push(paths,
                    spelling_path(&translation->arena, words_take_value(&translation->words)));
    }
}

bool reading_answer_question(const struct translation *translation, const char *help) {
    bool wants_help = translation_value(translation, "help");
    if (!wants_help && !translation_value(translation, "version"))
        return false;
    AUTO_FREE char *introduction = compat_introduction(translation->command);
    printf("T%s.\n%s%s", introduction + 1, wants_help ? "\n" : "", wants_help ? help : "");
    return true;
}

struct error *reading_open(struct reading *reading, const char *path, const char *output_path) {
    cli_occupy_closed_streams();
    TRY(compat_refuse_closed_format(path));
    TRY(result_directory_find(path, &reading->directory));
    TRY(output_open(&reading->output, output_path));
    TRY(finalize_open(reading->directory, &reading->finalize, &reading->result));
    return profile_init(&reading->profile, reading->result, &reading->selection);
}

void reading_deinit(struct reading *reading) {
    profile_deinit(&reading->profile);
    vector_deinit(&reading->selection.filters);
    result_destroy(reading->result);
    output_deinit(&reading->output);
    free(reading->directory);
}

struct error *reading_commit(struct reading *reading) {
    TRY(output_commit(&reading->output));
    compat_warn(reading->result);
    return NULL;
}
