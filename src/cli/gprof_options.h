/* The command line of `sonde gprof`, which follows gprof's grammar and not Sonde's. */
#pragma once

#include "import/gmon_symbols.h"
#include "report/gprof_style.h"

/* Names of functions. */
struct gprof_choice {
    string_vector included; /* all, if it is empty */
    string_vector excluded;
};

struct gprof_options {
    struct gprof_style style;
    struct gprof_choice flat, graph;
    enum gmon_symbol_choice symbols;
    bool by_line, keeps_mangled, writes_sum, wants_help, wants_version;
    const char *program;
    string_vector paths;
};

/* The options point into the words, which end with NULL. Release them even after an error. */
MUST_USE struct error *gprof_options_parse(struct gprof_options *parsed, char *const *words);
void gprof_options_deinit(struct gprof_options *parsed);
