/* Drives an auditor by its arguments: START STOP FRAME_RATE DELIMITER, then +INCLUDED and
 * -EXCLUDED names, then the calls. `event` begins one, `)` ends an algorithm, `null` begins one
 * without a name, and any other word begins one of that name. */
#include <sonde/auditor.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LIST_LIMIT = 8
};

static char **read_list(char **words, char sign, const char **list) {
    for (size_t count = 0; count < LIST_LIMIT && *words && **words == sign; count++)
        list[count] = *words++ + 1;
    return words;
}

int main(int argc, char **argv) {
    if (argc < 5)
        return 2;
    const char *included[LIST_LIMIT + 1] = {0}, *excluded[LIST_LIMIT + 1] = {0};
    const struct sonde_auditor_options options = {
        .start_event = strtoul(argv[1], NULL, 10),
        .stop_event = strtoul(argv[2], NULL, 10),
        .frame_rate = strtoul(argv[3], NULL, 10),
        .delimiter = argv[4],
        .included = included,
        .excluded = excluded,
    };
    char **words = read_list(read_list(argv + 5, '+', included), '-', excluded);
    struct sonde_auditor auditor;
    sonde_auditor_init(&auditor, &options);
    for (int event = 0; *words; words++) {
        if (strcmp(*words, "event") == 0) {
            sonde_auditor_event(&auditor);
            printf("#%d\n", ++event);
        } else if (strcmp(*words, ")") == 0) {
            sonde_auditor_after(&auditor);
        } else {
            sonde_auditor_before(&auditor, strcmp(*words, "null") == 0 ? NULL : *words);
        }
    }
    sonde_auditor_finish(&auditor);
    return 0;
}
