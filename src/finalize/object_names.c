#include "finalize/object_names.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "finalize/data_names.h"
#include "store/own_code.h"

#include <inttypes.h>
#include <string.h>

struct variables {
    struct symbol_table table;
    bool loaded;
};

/* A member or element is named by its offset. */
static bool name_by_variable(struct namer *namer, struct variables *by_module, frame_code variable,
                             struct buffer *name) {
    const struct binary *binary =
        variable ? namer_open_module(namer, frame_module(variable)) : NULL;
    struct variables *variables = &by_module[frame_module(variable)];
    if (!binary)
        return false;
    if (!variables->loaded)
        symbol_table_init_variables(&variables->table, binary->image, binary->debug_file.image);
    variables->loaded = true;
    const struct symbol *symbol = symbol_table_find(&variables->table, frame_offset(variable));
    if (!symbol)
        return false;
    static const char unnamed_critical[] = ".gomp_critical_user_";
    const char *text = symbol->name;
    if (text_starts_with(text, unnamed_critical))
        text += strlen(unnamed_critical);
    if (*text == '.')
        return false;
    buffer_append_text(name, demangle(&namer->arena, text).name);
    if (frame_offset(variable) > symbol->range.begin)
        buffer_format(name, "+0x%" PRIx64, frame_offset(variable) - symbol->range.begin);
    return true;
}

static uint32_t leaf_location(const struct result *result, uint32_t stack) {
    return result->stacks.items[stack].location;
}

static void append_place(const struct result *result, const struct result_object *object,
                         struct buffer *name) {
    const struct result_site *site = &result->sites.items[object->site];
    const char *function = result->functions.items[site->function].name;
    buffer_append_text(name, function);
    if (site->line)
        buffer_format(name, " at %s:%" PRIu32, file_base_name(result->files.items[site->file].path),
                      site->line);
    else if (object->role == ROLE_REGION && !strstr(function, "@0x"))
        buffer_format(name, " at 0x%" PRIx64,
                      result->locations.items[leaf_location(result, object->origin)].address);
}

void object_names_apply(struct namer *namer, const struct object_clues *clues) {
    struct result *result = namer->result;
    AUTO_FREE struct variables *variables =
        memory_allocate(namer->modules.count + 1, sizeof *variables);
    CLEANUP(buffer_deinit) struct buffer name = {0};
    for (size_t id = 1; id < result->objects.count; id++) {
        struct result_object *object = &result->objects.items[id];
        object->site = own_site(result, object->origin);
        name.size = 0;
        if (object->role == ROLE_REGION && object->site) {
            append_place(result, object, &name);
        } else if (!name_by_variable(namer, variables, clues[id - 1].variable, &name)) {
            buffer_append_text(&name, *object->name ? object->name : object->kind);
            if (object->site) {
                buffer_append_text(&name, clues[id - 1].saw_making ? " made in " : " used in ");
                append_place(result, object, &name);
            } else if (object->address && !*object->name) {
                buffer_format(&name, " at 0x%" PRIx64, object->address);
            }
        }
        object->name = arena_copy_string(&result->arena, buffer_text(&name));
    }
    for (size_t module = 0; module < namer->modules.count; module++)
        symbol_table_deinit(&variables[module].table);
    data_names_settle(result);
}
