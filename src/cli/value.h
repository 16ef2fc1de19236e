/* The readers of parameters' values. Each comment gives the type of the field that is set. */
#pragma once

#include "cli/grammar.h"

typedef struct error *value_reader(const struct parameter *parameter, const char *typed,
                                   struct invocation *invocation);

value_reader value_switch;     /* bool */
value_reader value_choice;     /* an enum that is numbered as the parameter's choices */
value_reader value_is_off;     /* bool, from the choices on and off */
value_reader value_source;     /* adds the source `unit` for true or hw, or else removes it */
value_reader value_list;       /* const char *: as value_names, but spelled as it was typed */
value_reader value_text;       /* const char * */
value_reader value_ranges;     /* const char *, which base/ranges.h reads */
value_reader value_texts;      /* string_vector */
value_reader value_filters;    /* string_vector, each KEY=VALUE */
value_reader value_names;      /* const char *: a comma list, which a repeated option extends */
value_reader value_path;       /* const char *; may be given only once */
value_reader value_paths;      /* string_vector */
value_reader value_results;    /* the result, and then the second */
value_reader value_percent;    /* struct percentage */
value_reader value_duration;   /* uint64_t nanoseconds, from `minimum` to `maximum` of `unit` */
value_reader value_moment;     /* likewise, and never 0, which stands for none */
value_reader value_limit;      /* likewise, or 0 for "unlimited" */
value_reader value_count;      /* uint32_t */
value_reader value_row_limit;  /* size_t */
value_reader value_time_range; /* struct selection */
value_reader value_sort_down;  /* struct report_request */
value_reader value_sort_up;    /* struct report_request */
value_reader value_knob;       /* whatever the knob's own row says */
