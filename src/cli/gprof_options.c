#include "cli/gprof_options.h"

#include <getopt.h>
#include <string.h>

enum {
    OPTION_DEMANGLE = 256,
    OPTION_NO_DEMANGLE,
    OPTION_ALL_SYMBOLS,
};

static const char letters[] = "-abhlp::P::q::Q::svz";
static const struct option names[] = {
    {"no-static", no_argument, NULL, 'a'},
    {"brief", no_argument, NULL, 'b'},
    {"help", no_argument, NULL, 'h'},
    {"line", no_argument, NULL, 'l'},
    {"flat-profile", optional_argument, NULL, 'p'},
    {"no-flat-profile", optional_argument, NULL, 'P'},
    {"graph", optional_argument, NULL, 'q'},
    {"no-graph", optional_argument, NULL, 'Q'},
    {"sum", no_argument, NULL, 's'},
    {"version", no_argument, NULL, 'v'},
    {"display-unused-functions", no_argument, NULL, 'z'},
    {"demangle", optional_argument, NULL, OPTION_DEMANGLE},
    {"no-demangle", no_argument, NULL, OPTION_NO_DEMANGLE},
    {"all-symbols", no_argument, NULL, OPTION_ALL_SYMBOLS},
    {0},
};

/* What was said about one of the two tables. */
struct wish {
    bool asked, refused;
};

static void note_wish(struct wish *wish, struct gprof_choice *choice, bool includes,
                      const char *name) {
    if (name)
        vector_push(includes ? &choice->included : &choice->excluded, name + (*name == ':'));
    wish->refused = !includes && !name;
    wish->asked = !wish->refused;
}

static void add_operand(struct gprof_options *parsed, const char *word) {
    if (parsed->program)
        vector_push(&parsed->paths, word);
    else
        parsed->program = word;
}

/* False for an option that is not known. */
static bool apply_switch(struct gprof_options *parsed, int option) {
    switch (option) {
    case 'a':
        parsed->symbols = GMON_SYMBOLS_GLOBAL;
        return true;
    case OPTION_ALL_SYMBOLS:
        parsed->symbols = GMON_SYMBOLS_ALL;
        return true;
    case OPTION_DEMANGLE:
    case OPTION_NO_DEMANGLE:
        parsed->keeps_mangled = option == OPTION_NO_DEMANGLE;
        return true;
    default:
        break;
    }
    const struct {
        char letter;
        bool *field;
    } switches[] = {{'b', &parsed->style.is_brief}, {'h', &parsed->wants_help},
                    {'l', &parsed->by_line},        {'s', &parsed->writes_sum},
                    {'v', &parsed->wants_version},  {'z', &parsed->style.shows_idle}};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (option == switches[i].letter)
            return *switches[i].field = true;
    return false;
}

/* In -pb or -pq, more switches are meant. A function of such a name is written as in -p:b. */
static bool apply_joined(struct gprof_options *parsed, struct wish *flat, struct wish *graph,
                         const char *joined) {
    if (!joined || joined[strspn(joined, "bpqlz")])
        return false;
    for (; *joined; joined++) {
        if (!apply_switch(parsed, *joined))
            *(*joined == 'p' ? flat : graph) = (struct wish){.asked = true};
    }
    return true;
}

static struct error *refuse(const char *last_word) {
    bool is_letter = optopt && optopt < OPTION_DEMANGLE && !strchr(letters, optopt);
    char letter[] = {'-', (char)optopt, 0};
    return error_usage("'sonde gprof' does not take %s; 'sonde help gprof' lists its options. For "
                       "annotated source and other reports, use 'sonde import'",
                       is_letter ? letter : last_word);
}

struct error *gprof_options_parse(struct gprof_options *parsed, char *const *words) {
    *parsed = (struct gprof_options){0};
    CLEANUP(vector_deinit) VECTOR(char *) arguments = {0};
    vector_push(&arguments, "gprof");
    for (; *words; words++)
        vector_push(&arguments, *words);
    int count = (int)arguments.count;
    vector_push(&arguments, NULL);

    struct wish flat = {0};
    struct wish graph = {0};
    optind = opterr = 0;
    for (int option; (option = getopt_long(count, arguments.items, letters, names, NULL)) != -1;) {
        const char *name = optarg;
        if (option > 1 && option < OPTION_DEMANGLE && apply_joined(parsed, &flat, &graph, name))
            name = NULL;
        if (option == 1)
            add_operand(parsed, optarg);
        else if (option == 'p' || option == 'P')
            note_wish(&flat, &parsed->flat, option == 'p', name);
        else if (option == 'q' || option == 'Q')
            note_wish(&graph, &parsed->graph, option == 'q', name);
        else if (!apply_switch(parsed, option))
            return refuse(arguments.items[optind - 1]);
    }
    for (int i = optind; i < count; i++)
        add_operand(parsed, arguments.items[i]);
    if (!parsed->program)
        parsed->program = "a.out";
    if (!parsed->paths.count)
        vector_push(&parsed->paths, "gmon.out");

    bool prints_both = !flat.asked && !graph.asked && !parsed->writes_sum;
    parsed->style.has_flat = flat.asked || (prints_both && !flat.refused);
    parsed->style.has_graph = graph.asked || (prints_both && !graph.refused);
    return NULL;
}

void gprof_options_deinit(struct gprof_options *parsed) {
    vector_deinit(&parsed->flat.included);
    vector_deinit(&parsed->flat.excluded);
    vector_deinit(&parsed->graph.included);
    vector_deinit(&parsed->graph.excluded);
    vector_deinit(&parsed->paths);
}
