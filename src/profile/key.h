/* The keys that samples are grouped and filtered by. A new key is a row in key.c. */
#pragma once

#include "profile/column.h"
#include "profile/profile.h"

/* What a key looks at: one frame of a stack, or a sample's other columns. */
struct subject {
    uint32_t location, site;
    uint32_t columns[SAMPLE_COLUMN_COUNT];
    uint32_t outer_loop; /* unless 0, it counts in place of the location's innermost loop */
};

struct scan;
/* A row of the scan's current block, at the innermost frame of the program's own. The columns that
 * were not asked for are 0. */
struct subject subject_at_own_frame(const struct scan *scan, size_t index);

struct key_field {
    struct column column;
    union cell (*read)(const struct profile *profile, const struct subject *subject);
};

#define KEY_FIELD_LIMIT 4

struct key {
    const char *name, *description;
    enum sample_column column; /* SAMPLE_STACK for a key of frames */
    /* Equal for the subjects that share a row. */
    uint64_t (*identify)(const struct profile *profile, const struct subject *subject);
    struct key_field fields[KEY_FIELD_LIMIT]; /* up to the first without a title */
    /* Accepts a spelling that is not the value of one field. May be NULL. */
    bool (*also_matches)(const struct profile *profile, const struct subject *subject,
                         const char *typed);
};

enum key_id {
    KEY_FUNCTION,
    KEY_MODULE,
    KEY_SOURCE_FILE,
    KEY_SOURCE_LINE,
    KEY_ADDRESS,
    KEY_LOOP,
    KEY_BASIC_BLOCK,
    KEY_THREAD,
    KEY_PROCESS,
    KEY_CPUID,
    KEY_RANK,
    KEY_HOST,
    KEY_TASK,
    KEY_TASK_PATH,
    KEY_FRAME,
    KEY_REGION,
    KEY_SYNC_OBJECT,
    KEY_HOLDER,
    KEY_DATA_OBJECT,
    KEY_FILE,
    KEY_COUNT,
};
extern const struct key key_table[KEY_COUNT];

/* No key is in a list twice. */
struct key_list {
    const struct key *keys[KEY_COUNT];
    size_t count;
};

bool key_list_has(const struct key_list *list, enum key_id key);

/* Whether it has the key of loops or of blocks. */
bool key_list_needs_loops(const struct key_list *list);
/* Loads what the keys read, beyond the tables of the result. */
MUST_USE struct error *key_list_prepare(const struct key_list *list, struct profile *profile);

MUST_USE struct error *key_find(const char *name, const struct key **key);
/* Stands for two keys in a list. */
#define KEY_TASK_FUNCTION "task-function"

/* Reads "KEY,...". */
MUST_USE struct error *key_list_parse(const char *text, struct key_list *list);

/* Whether `typed` is one of the ways in which people name this subject's value of the key. With
 * `exactly`, only the fields' own values count. */
bool key_matches(const struct key *key, const struct profile *profile,
                 const struct subject *subject, const char *typed, bool exactly);
