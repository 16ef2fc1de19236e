/* The content of result.db: tables in memory, and blobs that are read on demand.
 *
 * An id is an index into its table. Row 0 of every table is zeroed and stands for "none". Strings
 * live in `arena`; in a loaded result none is NULL, and when saving, NULL counts as empty. Loading
 * checks every id, and that a parent's id is below its child's, so readers need no checks.
 * To add a column or a table, add it here and to the descriptors in result_schema.c. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"
#include "store/format.h"
#include "store/result_loops.h"
#include "store/result_roofs.h"

struct result_fact {
    const char *key, *value;
};

/* A sentence about something that the result lacks, with the remedy. */
struct result_note {
    const char *text;
};

enum module_names {
    NAMES_NONE,     /* its file was missing, changed or unreadable */
    NAMES_EXPORTED, /* stripped: exported symbols, and bounds from the unwind data */
    NAMES_SYMBOLS,  /* a whole symbol table */
    NAMES_LINES,    /* and debug information */
};

struct result_module {
    const char *name; /* "libc.so.6", "[vdso]" */
    const char *path;
    const char *build_id; /* hexadecimal */
    uint32_t kind;        /* enum module_kind */
    uint32_t names;       /* enum module_names */
    uint32_t machine;     /* ELF's EM_ value */
};

struct result_file {
    const char *path;
    uint32_t source;  /* blob with its text, or 0 */
    const char *note; /* why the text is absent or may be out of date; else empty */
};

/* A function of the source, in one module. Its clones, cold parts and inlined copies share the row.
 * A marker is a function too, in module 0. */
struct result_function {
    const char *name;      /* demangled and qualified, without parameters */
    const char *full_name; /* with them; empty where it equals `name` */
    uint32_t module;
    uint32_t file, line; /* of its definition, or 0 */
    uint64_t address;    /* of its entry; 0 if it was only seen inlined */
    uint32_t marker;     /* enum marker, or 0 */
    const char *flags;   /* the compiler and its options, where the code was saved */
};

/* A source line within a function. If the function was inlined here, `host` is the line of the
 * function that it was inlined into; the chain of hosts ends at the function that owns the code. */
struct result_site {
    uint32_t function;
    uint32_t file, line; /* or 0 */
    uint32_t host;
};

struct result_location {
    uint32_t module;
    uint32_t site;    /* the innermost; never 0 */
    uint64_t address; /* as the module's own symbols count it; inside an instruction */
};

struct result_stack {
    uint32_t parent;   /* the caller's stack, or 0 at a root */
    uint32_t location; /* never 0 */
};

/* One contiguous piece of a hot function's machine code. */
struct result_code {
    uint32_t function;
    const char *symbol; /* such as "solve.cold" */
    uint64_t address;
    uint32_t size;
    uint32_t bytes; /* blob */
};

/* The saved code from `address` up to the next row's belongs to `site`, which may be 0. Sorted by
 * code, then address. */
struct result_code_line {
    uint32_t code;
    uint32_t site;
    uint64_t address;
};

/* An entry of a jump table that a piece of saved code names. Sorted by code, and then as in memory.
 */
struct result_jump_target {
    uint32_t code;
    uint64_t table_address, target;
};

/* The name of an address that saved code calls or jumps to. */
struct result_label {
    uint32_t module;
    uint64_t address;
    const char *name;
};

enum remark_verdict {
    REMARK_SET_ASIDE, /* a record of the function's source file is not to be trusted */
    REMARK_SCALAR,
    REMARK_VECTORIZED,
};

/* What a compiler's record says of one loop in saved code. */
struct result_remark {
    uint32_t function;     /* that owns the code */
    uint32_t file, line;   /* of the loop, where the compiler places it */
    uint32_t host_line;    /* of the call in `function` that it was inlined at; 0 if none is told */
    uint32_t verdict;      /* enum remark_verdict, or one from a later version */
    uint32_t gain_percent; /* the estimate of scalar over vector cost, or 0 */
    uint32_t names_function; /* 0 if the record may mean a copy of the loop in another function */
    const char *text;        /* the compiler's messages, a line each; or why it was set aside */
    const char *record;      /* its path */
};

/* What one collector recorded. */
struct result_part {
    uint32_t number; /* of its journal */
    const char *host;
    uint64_t begin_ns, end_ns;
    uint64_t cpu_ns;      /* the kernel's total */
    uint32_t exit_status; /* plus one; 0 if it is not known */
    uint32_t ended_cleanly;
};

/* A rank of the job that was recorded. Rows are in no order. */
struct result_rank {
    uint32_t number; /* in MPI_COMM_WORLD; else as the launcher told it */
    uint32_t part;
    uint32_t process; /* that initialized MPI under Sonde's wrappers, or 0 */
};

/* About TRACE_BLOCK_CAPACITY events of one thread. store/trace_block.h writes and reads these. */
struct result_trace_block {
    uint64_t begin_ns, end_ns;
    uint32_t count;
    uint32_t events;   /* blob */
    uint32_t previous; /* the thread's block before this one, or 0 */
};

struct result_process {
    uint32_t pid;
    const char *name;
    uint32_t part;
    uint32_t rank; /* a row of the ranks, or 0 */
};

/* Thread 0, in process 0, has the unattributed time. In a job, each part has such a thread of its
 * own, whose tid and pid are 0 too. */
struct result_thread {
    uint32_t process;
    uint32_t tid;
    const char *name;
    uint64_t begin_ns, end_ns;
    uint32_t continues;        /* 1 if it began by exec; such rows do not add to the thread count */
    uint32_t last_trace_block; /* or 0 */
};

/* A name within a parent task, so that an id stands for a whole nesting. */
struct result_task {
    uint32_t parent;   /* or 0 */
    uint32_t namesake; /* the first task of the same name, which may be this one */
    const char *name;
    uint32_t marker; /* MARKER_UNATTRIBUTED for the time of which no task is known; else 0 */
};

/* A counter's updates since its previous row. The values are the bits of doubles. */
struct result_counter {
    uint64_t time_ns;
    const char *name;
    uint64_t updates, least, most, last;
};

struct result_mark {
    uint64_t time_ns;
    uint32_t kind; /* enum mark_kind, or a kind from a later version */
    const char *label;
};

/* Something that threads wait for, or a parallel region. */
struct result_object {
    const char *name; /* such as "table_lock", or "Mutex made in open_table at table.c:40" */
    const char *kind; /* such as "Mutex" */
    uint32_t role;    /* enum object_role */
    uint32_t process;
    uint64_t address; /* in that process, or 0 */
    uint32_t origin;  /* the stack that made it or first used it, or 0 */
    uint32_t site;    /* the program's own line in that stack, or 0 */
    uint64_t size;    /* of data, in bytes: the largest of its name; or 0 */
};

/* A run is stored as a sample at its beginning, with no stack, and with these instead: */
#define RUN_DURATION_LOW SAMPLE_WEIGHT
#define RUN_DURATION_HIGH SAMPLE_CPU /* bits 32 to 47, which reach 78 hours */

/* store/sample_block.h writes and reads these. Their times may overlap. */
struct result_block {
    uint64_t begin_ns, end_ns; /* of its first and last sample */
    uint32_t count;
    uint32_t series; /* enum series, or one from a later version */
    /* Blobs; 0 for a column of zeros. Times are microseconds after `begin_ns`. */
    uint32_t columns[SAMPLE_COLUMN_COUNT];
};

typedef VECTOR(struct result_block) block_vector;

struct result {
    struct arena arena;
    struct result_database *database;
    struct column_cache *column_cache; /* or NULL */
    const char *directory;

    VECTOR(struct result_fact) facts;
    VECTOR(struct result_note) notes;
    VECTOR(struct result_module) modules;
    VECTOR(struct result_file) files;
    VECTOR(struct result_function) functions;
    VECTOR(struct result_site) sites;
    VECTOR(struct result_location) locations;
    VECTOR(struct result_stack) stacks;
    VECTOR(struct result_code) code;
    VECTOR(struct result_code_line) code_lines;
    VECTOR(struct result_jump_target) jump_targets;
    VECTOR(struct result_label) labels;
    VECTOR(struct result_remark) remarks;
    VECTOR(struct result_stretch) stretches;
    VECTOR(struct result_uncounted) uncounted;
    VECTOR(struct result_chosen_loop) chosen_loops;
    VECTOR(struct result_watched_loop) watched_loops;
    VECTOR(struct result_dependence) dependences;
    VECTOR(struct result_stride) strides;
    VECTOR(struct result_roof) roofs;
    VECTOR(struct result_process) processes;
    VECTOR(struct result_thread) threads;
    VECTOR(struct result_mark) marks;
    VECTOR(struct result_task) tasks;
    VECTOR(struct result_counter) counters;
    VECTOR(struct result_object) objects;
    VECTOR(struct result_part) parts;
    VECTOR(struct result_rank) ranks;
    VECTOR(struct result_trace_block) trace_blocks;
    block_vector blocks, run_blocks;
};

/* Starts a result that has only the rows 0. Nothing appears in `directory` before result_save. */
MUST_USE struct error *result_create(const char *directory, struct result **result);
/* Opens a directory's result.db. The error is ERROR_DAMAGED if the file is missing or corrupt. */
MUST_USE struct error *result_load(const char *directory, struct result **result);
/* Likewise, but quick: all tables but the facts stay empty. */
MUST_USE struct error *result_load_facts(const char *directory, struct result **result);
/* These two are for a database of another name than result.db. */
MUST_USE struct error *result_create_file(const char *path, struct result **result);
MUST_USE struct error *result_load_file(const char *path, struct result **result);
/* Starts a result in `directory` that has all the content of another, with the same ids. */
MUST_USE struct error *result_copy(const struct result *model, const char *directory,
                                   struct result **result);
/* Accepts NULL. */
void result_destroy(struct result *result);

/* Replaces the NULL strings of a created result by empty ones, which makes it fit for readers. */
void result_seal(struct result *result);
/* Seals a created result and replaces result.db with it, atomically. Even if this fails, the result
 * can be read. */
MUST_USE struct error *result_save(struct result *result);

/* Compresses the bytes into a created result, and gives their id. */
MUST_USE struct error *result_add_blob(struct result *result, struct span bytes, uint32_t *id);
/* Replaces the content of `bytes`. Any thread may call this. */
MUST_USE struct error *result_read_blob(const struct result *result, uint32_t id,
                                        struct buffer *bytes);

void result_set_fact(struct result *result, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The empty string, or 0, if the fact is absent. */
const char *result_fact(const struct result *result, const char *key);
uint64_t result_number(const struct result *result, const char *key);
bool result_is_of(const struct result *result, const char *analysis);
/* Whether its samples tell when they were taken, as those of some imports do not. */
bool result_has_times(const struct result *result);
/* Whether it is a survey, or of an analysis that builds on one. */
bool result_is_survey(const struct result *result);
/* A note that is there already is not added again. */
void result_add_note(struct result *result, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether it is a pause or a resume by the program. The user's have no label. */
static inline bool result_mark_is_own_pause(const struct result_mark *mark) {
    return mark->kind != MARK_PLAIN && *mark->label;
}

/* The outermost site of a stack's last location: in the function that all else there was inlined
 * into. */
static inline uint32_t result_stack_owner_site(const struct result *result, uint32_t stack) {
    uint32_t site = result->locations.items[result->stacks.items[stack].location].site;
    while (result->sites.items[site].host)
        site = result->sites.items[site].host;
    return site;
}
