#include "finalize/notes.h"

#include "base/text.h"
#include "finalize/finalize.h"
#include "store/own_code.h"

#include <inttypes.h>

#define MISSING_FILE_NOTE_LIMIT 3
#define MISSING_LINES_NOTE_LIMIT 2
#define NO_DEBUG_INFORMATION "has no debug information"

void notes_on_journal(struct result *result, const struct journal_status *status, bool ended) {
    bool running = status->being_written && !ended;
    if (status->damaged_bytes)
        result_add_note(result,
                        "The journal is damaged at offset %" PRIu64 ", and %" PRIu64
                        " bytes of it were skipped; copy the result again, or collect again.",
                        status->first_damage_offset, status->damaged_bytes);
    if (running)
        result_add_note(result, "The collection is still running, so this covers only the time "
                                "until now; report again when it has ended.");
    else if (status->offset < status->size)
        result_add_note(result,
                        "The journal is cut short at offset %" PRIu64 ", so this covers only what "
                        "came before; copy the result again, or collect again.",
                        status->offset);
    else if (!ended)
        result_add_note(result, "The collection did not end cleanly, or its journal was copied in "
                                "part, so its last moments may be missing; copy the result again, "
                                "or collect again for the whole run.");
}

static void note_missing_file(struct result *result, const struct module *module) {
    static const char remedy[] = "so its functions have no names; finalize again with --search-dir "
                                 "and a folder that has the file that ran";
    const char *path = module->record.path;
    if (module->state == MODULE_CHANGED)
        result_add_note(result, "%s has changed since the run, %s.", path, remedy);
    else if (module->state == MODULE_UNREADABLE)
        result_add_note(result, "%s cannot be read (%s), %s.", path, module->cause, remedy);
    else
        result_add_note(result, "%s was not found, %s.", path, remedy);
}

static bool is_packaged(const char *path) {
    return text_starts_with(path, "/lib") ||
           (text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/"));
}

static void note_missing_lines(struct result *result, const struct result_module *row,
                               const struct module *module) {
    const char *problem = NO_DEBUG_INFORMATION;
    if (module->binary->debug_damaged)
        problem = "has corrupt debug information";
    else if (row->names == NAMES_LINES)
        problem = NO_DEBUG_INFORMATION " for most of the code that ran";
    result_add_note(result, "%s %s, so %s missing; %s.", row->name, problem,
                    row->names == NAMES_EXPORTED ? "source lines and some function names are"
                                                 : "source lines and inlined functions are",
                    is_packaged(row->path) ? "install its debug package, or build it with -g"
                                           : "build it with -g");
}

bool finalize_note_is_hint(const struct result_note *note) {
    return strstr(note->text, " " NO_DEBUG_INFORMATION);
}

/* The user's own program matters even where it only calls others. */
static bool lacks_lines(const struct heat_map *map, const struct result_module *row,
                        struct heat heat, uint64_t lineless_ns) {
    if (heat_reaches(map, lineless_ns, 5) && lineless_ns > heat.self_ns / 2)
        return true;
    return row->names != NAMES_LINES && !is_packaged(row->path) &&
           heat_reaches(map, heat.total_ns, 25);
}

void notes_on_modules(const struct namer *namer, const struct heat_map *heat) {
    struct result *result = namer->result;
    AUTO_FREE uint64_t *lineless_ns = memory_allocate(result->modules.count, sizeof *lineless_ns);
    for (size_t id = 1; id < heat->location_count; id++) {
        const struct result_location *location = &result->locations.items[id];
        const struct result_site *site = &result->sites.items[location->site];
        if (!site->line && !result->functions.items[site->function].line)
            lineless_ns[location->module] += heat->locations[id].self_ns;
    }
    CLEANUP(vector_deinit) heat_ranking ranking = {0};
    heat_rank(heat->modules, result->modules.count, &ranking);
    size_t files_left = MISSING_FILE_NOTE_LIMIT;
    size_t lines_left = MISSING_LINES_NOTE_LIMIT;
    VECTOR_FOR_EACH (rank, &ranking) {
        const struct module *module = &namer->modules.items[rank->id];
        const struct result_module *row = &result->modules.items[rank->id];
        if (row->kind != MODULE_FILE || own_code_is_sonde(row->name))
            continue;
        if (!module->binary && files_left && heat_reaches(heat, rank->heat.total_ns, 1)) {
            files_left--;
            note_missing_file(result, module);
        } else if (module->binary && lines_left &&
                   lacks_lines(heat, row, rank->heat, lineless_ns[rank->id])) {
            lines_left--;
            note_missing_lines(result, row, module);
        }
    }
}
