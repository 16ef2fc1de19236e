#include "profile/key.h"

#include "base/file.h"
#include "base/map.h"
#include "profile/data_keys.h"
#include "profile/job_keys.h"
#include "profile/lookup.h"
#include "profile/loop_keys.h"
#include "profile/loop_table.h"
#include "profile/scan.h"
#include "profile/task_keys.h"
#include "profile/wait_keys.h"

#include <ctype.h>
#include <string.h>

struct subject subject_at_own_frame(const struct scan *scan, size_t index) {
    struct subject subject = {0};
    for (size_t column = 0; column < SAMPLE_COLUMN_COUNT; column++)
        if (scan->wanted & SCAN_COLUMN(column))
            subject.columns[column] = scan->columns[column][index];
    struct own_frame frame = profile_own_frame(scan->profile, subject.columns[SAMPLE_STACK]);
    subject.location = frame.location;
    subject.site = frame.site;
    return subject;
}

static const struct result_site *site_of(const struct profile *profile,
                                         const struct subject *subject) {
    return &profile->result->sites.items[subject->site];
}

static const struct result_function *function_of(const struct profile *profile,
                                                 const struct subject *subject) {
    return &profile->result->functions.items[site_of(profile, subject)->function];
}

static const struct result_location *location_of(const struct profile *profile,
                                                 const struct subject *subject) {
    return &profile->result->locations.items[subject->location];
}

static const struct result_thread *thread_of(const struct profile *profile,
                                             const struct subject *subject) {
    return &profile->result->threads.items[subject->columns[SAMPLE_THREAD]];
}

static uint64_t function_id(const struct profile *profile, const struct subject *subject) {
    return site_of(profile, subject)->function;
}

static union cell function_name(const struct profile *profile, const struct subject *subject) {
    return cell_text(function_of(profile, subject)->name);
}

static union cell function_full_name(const struct profile *profile, const struct subject *subject) {
    return cell_text(profile_full_name(function_of(profile, subject)));
}

static union cell function_file(const struct profile *profile, const struct subject *subject) {
    uint32_t file = function_of(profile, subject)->file;
    return cell_text(file_base_name(profile->result->files.items[file].path));
}

static bool function_matches(const struct profile *profile, const struct subject *subject,
                             const char *typed) {
    return lookup_match_function(function_of(profile, subject), typed) != MATCH_NONE;
}

static uint64_t module_id(const struct profile *profile, const struct subject *subject) {
    return location_of(profile, subject)->module;
}

static union cell module_name(const struct profile *profile, const struct subject *subject) {
    uint64_t module = module_id(profile, subject);
    return cell_text(module ? profile->result->modules.items[module].name : "[no module]");
}

static union cell function_module(const struct profile *profile, const struct subject *subject) {
    return cell_text(profile->result->modules.items[function_of(profile, subject)->module].name);
}

static union cell module_path(const struct profile *profile, const struct subject *subject) {
    return cell_text(profile->result->modules.items[module_id(profile, subject)].path);
}

static uint64_t file_id(const struct profile *profile, const struct subject *subject) {
    return site_of(profile, subject)->file;
}

static union cell file_path(const struct profile *profile, const struct subject *subject) {
    return cell_text(profile->result->files.items[file_id(profile, subject)].path);
}

static union cell file_name(const struct profile *profile, const struct subject *subject) {
    const char *path = file_path(profile, subject).text;
    return cell_text(*path ? file_base_name(path) : "[no source]");
}

static uint64_t line_id(const struct profile *profile, const struct subject *subject) {
    return map_pair(site_of(profile, subject)->file, site_of(profile, subject)->line);
}

static union cell line_number(const struct profile *profile, const struct subject *subject) {
    return cell_nonzero(site_of(profile, subject)->line);
}

static uint64_t address_id(const struct profile *profile, const struct subject *subject) {
    return profile->instructions ? profile->instructions[subject->location] : subject->location;
}

static union cell address_value(const struct profile *profile, const struct subject *subject) {
    const struct result_location *location = location_of(profile, subject);
    return cell_number(location->module ? location->address : CELL_BLANK);
}

static union cell address_function(const struct profile *profile, const struct subject *subject) {
    struct subject leaf = {.site = profile_leaf_site(profile, subject->location)};
    return function_name(profile, &leaf);
}

static uint64_t thread_id(const struct profile *profile, const struct subject *subject) {
    (void)profile;
    return subject->columns[SAMPLE_THREAD];
}

static union cell thread_name(const struct profile *profile, const struct subject *subject) {
    return cell_text(thread_id(profile, subject) ? thread_of(profile, subject)->name
                                                 : marker_name(MARKER_UNATTRIBUTED));
}

static union cell thread_tid(const struct profile *profile, const struct subject *subject) {
    return cell_nonzero(thread_of(profile, subject)->tid);
}

static uint64_t process_id(const struct profile *profile, const struct subject *subject) {
    return thread_of(profile, subject)->process;
}

static union cell process_name(const struct profile *profile, const struct subject *subject) {
    uint64_t process = process_id(profile, subject);
    return cell_text(process ? profile->result->processes.items[process].name
                             : marker_name(MARKER_UNATTRIBUTED));
}

static union cell process_pid(const struct profile *profile, const struct subject *subject) {
    return cell_nonzero(profile->result->processes.items[process_id(profile, subject)].pid);
}

static uint64_t cpu_id(const struct profile *profile, const struct subject *subject) {
    (void)profile;
    return subject->columns[SAMPLE_CPU];
}

static union cell cpu_number(const struct profile *profile, const struct subject *subject) {
    uint64_t cpu = cpu_id(profile, subject);
    return cell_number(cpu == CPU_UNKNOWN ? CELL_BLANK : cpu);
}

/* The whole path, or its last parts. */
static bool path_matches(const char *path, const char *typed, size_t typed_length) {
    size_t length = strlen(path);
    if (typed_length == 0 || typed_length > length)
        return false;
    const char *tail = path + length - typed_length;
    return strncmp(tail, typed, typed_length) == 0 && (tail == path || tail[-1] == '/');
}

static bool number_matches(uint64_t number, const char *typed, int base) {
    if (number == CELL_BLANK || !isxdigit((unsigned char)*typed))
        return false;
    char *end;
    return strtoull(typed, &end, base) == number && !*end;
}

static bool line_matches(const struct profile *profile, const struct subject *subject,
                         const char *typed) {
    const char *colon = strrchr(typed, ':');
    return colon && number_matches(line_number(profile, subject).number, colon + 1, 10) &&
           path_matches(file_path(profile, subject).text, typed, (size_t)(colon - typed));
}

const struct key key_table[KEY_COUNT] = {
    [KEY_FUNCTION] = {"function",
                      "A function of the source, with its clones and inlined copies",
                      SAMPLE_STACK,
                      function_id,
                      {{{"Function", COLUMN_FUNCTION, COLUMN_NAMES, MATCH_NAME}, function_name},
                       {{"Function (Full)", COLUMN_FUNCTION, COLUMN_NAMES | COLUMN_DETAIL,
                         MATCH_NAME},
                        function_full_name},
                       {{"Module", COLUMN_TEXT, COLUMN_OPTIONAL, MATCH_MODULE}, function_module},
                       {{"Source File", COLUMN_TEXT, COLUMN_DETAIL}, function_file}},
                      function_matches},
    [KEY_MODULE] = {"module",
                    "An executable or shared library",
                    SAMPLE_STACK,
                    module_id,
                    {{{"Module", COLUMN_TEXT, COLUMN_NAMES, MATCH_MODULE}, module_name},
                     {{"Module Path", COLUMN_PATH, COLUMN_NAMES | COLUMN_OPTIONAL}, module_path}}},
    [KEY_SOURCE_FILE] = {"source-file",
                         "A source file",
                         SAMPLE_STACK,
                         file_id,
                         {{{"Source File", COLUMN_TEXT, COLUMN_NAMES, MATCH_FILE}, file_name},
                          {{"Source Path", COLUMN_PATH, COLUMN_NAMES | COLUMN_OPTIONAL},
                           file_path}}},
    [KEY_SOURCE_LINE] = {"source-line",
                         "A line of a source file; in a filter, FILE:LINE",
                         SAMPLE_STACK,
                         line_id,
                         {{{"Source File", COLUMN_TEXT, 0, MATCH_FILE}, file_name},
                          {{"Source Line", COLUMN_INTEGER, COLUMN_NAMES, MATCH_LINE}, line_number},
                          {{"Source Path", COLUMN_PATH, COLUMN_DETAIL}, file_path}},
                         line_matches},
    [KEY_ADDRESS] = {"address",
                     "An instruction's address within its module",
                     SAMPLE_STACK,
                     address_id,
                     {{{"Address", COLUMN_ADDRESS, COLUMN_NAMES, MATCH_NAME}, address_value},
                      {{"Function", COLUMN_FUNCTION, 0, MATCH_NAME}, address_function},
                      {{"Module", COLUMN_TEXT, COLUMN_OPTIONAL, MATCH_MODULE}, function_module}}},
    [KEY_LOOP] = {"loop",
                  "A loop of the source; in a filter, its ID, name or FILE:LINE",
                  SAMPLE_STACK,
                  loop_key_id,
                  {{{"Loop", COLUMN_FUNCTION, COLUMN_NAMES, MATCH_PLACE}, loop_key_name},
                   {{"Loop ID", COLUMN_INTEGER, COLUMN_NAMES}, loop_key_number},
                   {{"Module", COLUMN_TEXT, COLUMN_OPTIONAL, MATCH_MODULE}, loop_key_module}},
                  loop_key_matches},
    [KEY_BASIC_BLOCK] =
        {"basic-block",
         "Instructions that run in a row, by the address of the first",
         SAMPLE_STACK,
         loop_key_block_id,
         {{{"Basic Block", COLUMN_ADDRESS, COLUMN_NAMES, MATCH_NAME}, loop_key_block},
          {{"Code Of", COLUMN_FUNCTION, 0, MATCH_NAME}, loop_key_block_owner},
          {{"Module", COLUMN_TEXT, COLUMN_OPTIONAL, MATCH_MODULE}, loop_key_block_module}}},
    [KEY_THREAD] = {"thread",
                    "A thread; in a filter, its name or id",
                    SAMPLE_THREAD,
                    thread_id,
                    {{{"Thread", COLUMN_TEXT, COLUMN_NAMES, MATCH_PROGRAM}, thread_name},
                     {{"TID", COLUMN_INTEGER, COLUMN_NAMES}, thread_tid},
                     {{"Process", COLUMN_TEXT, COLUMN_DETAIL, MATCH_PROGRAM}, process_name},
                     {{"PID", COLUMN_INTEGER, COLUMN_DETAIL}, process_pid}}},
    [KEY_PROCESS] = {"process",
                     "A process; in a filter, its name or id",
                     SAMPLE_THREAD,
                     process_id,
                     {{{"Process", COLUMN_TEXT, COLUMN_NAMES, MATCH_PROGRAM}, process_name},
                      {{"PID", COLUMN_INTEGER, COLUMN_NAMES}, process_pid}}},
    [KEY_CPUID] = {"cpuid",
                   "A logical CPU, by its number",
                   SAMPLE_CPU,
                   cpu_id,
                   {{{"CPU", COLUMN_INTEGER, COLUMN_NAMES, MATCH_NAME}, cpu_number}}},
    [KEY_RANK] = {"rank",
                  "A rank of an MPI job; in a filter, also a list such as 0-3,8",
                  SAMPLE_THREAD,
                  job_key_rank_id,
                  {{{"Rank", COLUMN_INTEGER, COLUMN_NAMES, MATCH_NAME}, job_key_rank}},
                  job_key_rank_matches},
    [KEY_HOST] = {"host",
                  "The machine",
                  SAMPLE_THREAD,
                  job_key_host_id,
                  {{{"Host", COLUMN_TEXT, COLUMN_NAMES, MATCH_NAME}, job_key_host}}},
    [KEY_TASK] = {"task",
                  "The innermost of the program's own tasks",
                  SAMPLE_TASK,
                  task_key_name_id,
                  {{{"Task", COLUMN_TEXT, COLUMN_NAMES, MATCH_NAME}, task_key_name}},
                  task_key_name_matches},
    [KEY_TASK_PATH] = {"task-path",
                       "A task with those around it; in a filter, a task and all within it",
                       SAMPLE_TASK,
                       task_key_path_id,
                       {{{"Task Path", COLUMN_PATH, COLUMN_NAMES, MATCH_NAME}, task_key_path}},
                       task_key_path_matches},
    [KEY_FRAME] = {"frame",
                   "The program's event or iteration; in a filter, also FIRST-LAST",
                   SAMPLE_FRAME,
                   task_key_frame_id,
                   {{{"Frame", COLUMN_INTEGER, COLUMN_NAMES, MATCH_NAME}, task_key_frame}},
                   task_key_frame_matches},
    [KEY_REGION] = {"region",
                    "An OpenMP region; in a filter, also its function or FILE:LINE",
                    SAMPLE_REGION,
                    wait_key_region_id,
                    {{{"Region", COLUMN_TEXT, COLUMN_NAMES, MATCH_PLACE}, wait_key_region}},
                    wait_key_region_matches},
    [KEY_SYNC_OBJECT] =
        {"sync-object",
         "What threads wait for; in a filter, its name or kind",
         SAMPLE_OBJECT,
         wait_key_object_id,
         {{{"Sync Object", COLUMN_TEXT, COLUMN_NAMES, MATCH_PLACE}, wait_key_object},
          {{"Kind", COLUMN_TEXT, COLUMN_NAMES | COLUMN_OPTIONAL, MATCH_NAME}, wait_key_kind}}},
    [KEY_FILE] = {"file",
                  "The file that is read or written; in a filter, its path, name or kind",
                  SAMPLE_OBJECT,
                  wait_key_object_id,
                  {{{"File", COLUMN_PATH, COLUMN_NAMES, MATCH_NAME}, wait_key_object},
                   {{"Kind", COLUMN_TEXT, COLUMN_NAMES | COLUMN_OPTIONAL, MATCH_NAME},
                    wait_key_kind}}},
    [KEY_HOLDER] = {"holder",
                    "The function that held the lock during a wait",
                    SAMPLE_HOLDER,
                    wait_key_holder_id,
                    {{{"Holder", COLUMN_FUNCTION, COLUMN_NAMES | COLUMN_SPARSE, MATCH_NAME},
                      wait_key_holder}},
                    wait_key_holder_matches},
    [KEY_DATA_OBJECT] =
        {"data-object",
         "The data that code touched; in a filter, its name, kind or allocating line",
         SAMPLE_DATA,
         data_key_id,
         {{{"Data Object", COLUMN_TEXT, COLUMN_NAMES, MATCH_PLACE}, data_key_name},
          {{"Data Kind", COLUMN_TEXT, COLUMN_NAMES | COLUMN_DETAIL, MATCH_NAME}, data_key_kind}},
         data_key_matches},
};

static bool field_matches(enum column_type type, union cell cell, const char *typed) {
    switch (type) {
    case COLUMN_PATH:
        return path_matches(cell.text, typed, strlen(typed));
    case COLUMN_INTEGER:
        return number_matches(cell.number, typed, 10);
    case COLUMN_ADDRESS:
        return number_matches(cell.number, typed, 16);
    default:
        return strcmp(cell.text, typed) == 0;
    }
}

bool key_matches(const struct key *key, const struct profile *profile,
                 const struct subject *subject, const char *typed, bool exactly) {
    if ((key == &key_table[KEY_FUNCTION] || key == &key_table[KEY_THREAD]) && lookup_id(typed))
        return key->identify(profile, subject) == lookup_id(typed);
    for (size_t i = 0; i < KEY_FIELD_LIMIT; i++) {
        const struct key_field *field = &key->fields[i];
        if (field->column.flags & COLUMN_NAMES &&
            field_matches(field->column.type, field->read(profile, subject), typed))
            return true;
    }
    return !exactly && key->also_matches && key->also_matches(profile, subject, typed);
}

/* KEY_COUNT for KEY_TASK_FUNCTION. */
static struct error *find_index(const char *name, size_t *index) {
    const char *names[KEY_COUNT + 1] = {[KEY_COUNT] = KEY_TASK_FUNCTION};
    for (size_t i = 0; i < KEY_COUNT; i++)
        names[i] = key_table[i].name;
    return lookup_name("key", name, names, COUNT_OF(names), index);
}

struct error *key_find(const char *name, const struct key **key) {
    size_t index = 0;
    TRY(find_index(name, &index));
    if (index == KEY_COUNT)
        return error_usage(KEY_TASK_FUNCTION " is two keys; filter by task= and by function=");
    *key = &key_table[index];
    return NULL;
}

bool key_list_has(const struct key_list *list, enum key_id key) {
    for (size_t i = 0; i < list->count; i++)
        if (list->keys[i] == &key_table[key])
            return true;
    return false;
}

bool key_list_needs_loops(const struct key_list *list) {
    return key_list_has(list, KEY_LOOP) || key_list_has(list, KEY_BASIC_BLOCK);
}

struct error *key_list_prepare(const struct key_list *list, struct profile *profile) {
    return key_list_needs_loops(list) ? loop_table_load(profile) : NULL;
}

static void add_once(struct key_list *list, enum key_id key) {
    if (!key_list_has(list, key))
        list->keys[list->count++] = &key_table[key];
}

struct error *key_list_parse(const char *text, struct key_list *list) {
    *list = (struct key_list){0};
    AUTO_FREE char *copy = memory_copy_string(text);
    char *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        size_t index = 0;
        TRY(find_index(name, &index));
        if (index == KEY_COUNT)
            add_once(list, KEY_TASK);
        add_once(list, index == KEY_COUNT ? KEY_FUNCTION : (enum key_id)index);
    }
    return list->count ? NULL : error_usage("--group-by needs a key, as in --group-by module");
}
