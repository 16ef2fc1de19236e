/* Finds the files that may be the records of a source file. No folder is listed twice. */
#pragma once

#include "base/interner.h"
#include "records/record.h"

/* One run of a compiler. */
struct compilation {
    const char *directory; /* where it ran */
    const char *source;
    const char *producer; /* the compiler and, for gcc, its flags */
    const char *binary;   /* that holds its code */
    uint64_t built_ns;    /* when that was last changed, or 0 */
};

struct record_candidate {
    const char *path; /* valid until the search is released */
    enum record_format format;
    uint64_t modified_ns;
    uint64_t rank; /* the lower, the likelier */
    bool is_own;   /* its name and place fit no other source file */
};
typedef VECTOR(struct record_candidate) record_candidates;

struct record_folder {
    string_vector files;   /* those with the name of a record */
    string_vector folders; /* but for links and hidden ones */
    bool was_walked;
};

/* Set `search_directories`, and zero the rest. */
struct record_search {
    const string_vector *search_directories;
    struct arena arena;
    struct interner paths;
    VECTOR(struct record_folder) folders; /* by id in `paths` */
    string_vector far_files;              /* the paths of the records that walks found */
    struct interner text_names;           /* that flags gave to -fopt-info files */
    size_t entries_left;
    bool has_begun;
    bool is_incomplete; /* the search directories hold too many entries */
};

#define RECORD_SEARCH_ENTRY_LIMIT 200000

void record_search_deinit(struct record_search *search);
/* Tell it of every compilation before looking for the records of any. */
void record_search_expect(struct record_search *search, const struct compilation *compilation);
/* Fills an empty vector, the likeliest first. */
void record_search_find(struct record_search *search, const struct compilation *compilation,
                        record_candidates *candidates);

bool compilation_is_by_gcc(const struct compilation *compilation);
/* Whether its flags are known, and which format they ask for. */
bool compilation_tells_flags(const struct compilation *compilation);
bool compilation_asks_for(const struct compilation *compilation, enum record_format format);
