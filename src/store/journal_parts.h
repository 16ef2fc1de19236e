/* A job's result has a journal from each collector: journal-N, where N is the launcher's rank. */
#pragma once

#include "base/error.h"
#include "store/clock_map.h"

struct journal_part {
    uint32_t number;
    uint64_t origin_unix_ns; /* its time 0; or 0 if it has no whole chunk */
    struct clock_map clock;
};

/* A zeroed list is empty. */
struct journal_parts {
    VECTOR(struct journal_part) list; /* by rising number */
};

/* The caller frees it. */
NEVER_NULL char *journal_part_path(const char *directory, uint32_t number);
/* Whether a file of a result has a journal's name. */
bool journal_part_number(const char *name, uint32_t *number);

/* 0 if there is none. */
uint32_t journal_first_part(const char *directory);
/* When the result was begun, by its own record, since a copy may have other file times. 0 if the
 * journal does not tell, or does not yet. */
uint64_t journal_start_unix_ns(const char *directory);

/* Finds at least one part: without any file, part 0, whose reader will fail. With several, their
 * clocks are aligned as well as the hosts' time of day is. */
void journal_parts_init(struct journal_parts *parts, const char *directory);
/* Finds only the numbers, and perhaps none. */
void journal_parts_list(struct journal_parts *parts, const char *directory);
void journal_parts_deinit(struct journal_parts *parts);

/* Whether the collector of any part is alive. */
bool journal_parts_being_written(const char *directory);
bool journal_parts_exist(const char *directory);
