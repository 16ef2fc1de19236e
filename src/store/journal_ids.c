#include "store/journal_ids.h"

#include "base/text.h"

#include <inttypes.h>

/* Numbers keys from `earlier` + 1 on, and tells whether this one is new. */
static bool number(struct map *map, uint32_t earlier, uint64_t key, uint32_t *id) {
    uint32_t fresh = earlier + (uint32_t)map->count + 1;
    *id = map_intern(map, key, fresh);
    return *id == fresh;
}

/* Likewise, for what parts may share. Takes over the text. */
static bool number_by_identity(struct interner *identities, struct map *map, char *identity,
                               uint32_t *id) {
    size_t known = identities->strings.count;
    uint32_t written = *id;
    *id = interner_add(identities, identity);
    free(identity);
    map_set(map, written, *id);
    return *id > known;
}

static uint32_t visit_location(struct journal_reader *reader, frame_code frame) {
    uint32_t id;
    if (number(&reader->locations, 0, frame, &id) && reader->visitor.location)
        reader->visitor.location(reader->visitor.context, id, frame);
    return id;
}

uint32_t journal_ids_visit_stack(struct journal_reader *reader, uint32_t parent,
                                 uint32_t location) {
    uint32_t id;
    if (number(&reader->stacks, 0, map_pair(parent, location), &id) && reader->visitor.stack)
        reader->visitor.stack(reader->visitor.context, id, parent, location);
    return id;
}

uint32_t journal_ids_visit_thread(struct journal_reader *reader, struct journal_thread thread) {
    number(&reader->threads, reader->earlier_threads, thread.id, &thread.id);
    number(&reader->processes, reader->earlier_processes, thread.process, &thread.process);
    thread.begin_ns = journal_ids_time(reader, thread.begin_ns);
    thread.end_ns = thread.end_ns ? journal_ids_time(reader, thread.end_ns) : 0;
    if (reader->visitor.thread)
        reader->visitor.thread(reader->visitor.context, &thread);
    return thread.id;
}

uint32_t journal_ids_find_location(struct journal_reader *reader, uint64_t written) {
    const u32_vector *known = &reader->written_locations;
    if (written - 1 < known->count && known->items[written - 1])
        return known->items[written - 1];
    return visit_location(reader, frame_make(0, MARKER_DAMAGED));
}

uint32_t journal_ids_find_stack(struct journal_reader *reader, uint64_t written) {
    const u32_vector *known = &reader->written_stacks;
    if (written - 1 < known->count && known->items[written - 1])
        return known->items[written - 1];
    return journal_ids_visit_stack(reader, 0, journal_ids_find_location(reader, 0));
}

uint32_t journal_ids_find_thread(struct journal_reader *reader, uint32_t written) {
    uint32_t id = map_get(&reader->threads, written);
    const char *name = marker_name(MARKER_DAMAGED);
    return id ? id
              : journal_ids_visit_thread(
                    reader,
                    (struct journal_thread){.id = written, .name = name, .process_name = name});
}

/* At the limit, a child goes beside its parent. */
static struct task_place place_below(const struct journal_reader *reader, uint32_t parent) {
    struct task_place above =
        parent ? reader->task_places.items[parent - 1] : (struct task_place){0};
    return above.depth == TASK_DEPTH_LIMIT ? above : (struct task_place){parent, above.depth + 1};
}

uint32_t journal_ids_visit_task(struct journal_reader *reader, struct journal_task task) {
    uint32_t known = map_get(&reader->tasks, task.id);
    if (known)
        return known;
    struct task_place place = place_below(reader, task.parent);
    task.parent = place.parent;
    char *identity = memory_format("%" PRIu32 " %s", task.parent, task.name);
    if (!number_by_identity(&reader->task_identities, &reader->tasks, identity, &task.id))
        return task.id;
    vector_push(&reader->task_places, place);
    if (reader->visitor.task)
        reader->visitor.task(reader->visitor.context, &task);
    return task.id;
}

uint32_t journal_ids_find_task(struct journal_reader *reader, uint32_t written) {
    return written ? journal_ids_visit_task(
                         reader, (struct journal_task){written, 0, marker_name(MARKER_DAMAGED)})
                   : 0;
}

uint32_t journal_ids_visit_written_frame(struct journal_reader *reader, uint64_t written_module,
                                         uint64_t offset) {
    uint32_t module = map_get(&reader->modules, written_module);
    if (!module && written_module)
        offset = MARKER_DAMAGED;
    else if (!module && (!offset || offset >= MARKER_LIMIT))
        offset = MARKER_UNKNOWN;
    return visit_location(reader, frame_make(module, offset));
}

uint32_t journal_ids_visit_object(struct journal_reader *reader, struct journal_object object) {
    if (number(&reader->objects, reader->earlier_objects, object.id, &object.id) &&
        reader->visitor.object)
        reader->visitor.object(reader->visitor.context, &object);
    return object.id;
}

uint32_t journal_ids_find_object(struct journal_reader *reader, uint32_t written) {
    uint32_t known = written ? map_get(&reader->objects, written) : 0;
    return !written || known
               ? known
               : journal_ids_visit_object(
                     reader, (struct journal_object){
                                 .id = written, .kind = "", .label = marker_name(MARKER_DAMAGED)});
}

/* A file is known by its path and build id, or else its size and time. */
static char *identify_module(const struct journal_reader *reader,
                             const struct journal_module *module) {
    struct buffer text = {0};
    if (module->kind == MODULE_ANONYMOUS || (module->kind == MODULE_FILE && !module->file_size)) {
        buffer_format(&text, "own %" PRIu32 " %" PRIu32, reader->part, module->id);
        return buffer_text(&text);
    }
    buffer_format(&text, "%d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32 " ", module->kind,
                  module->base, module->file_size, module->build_id.size ? 0 : module->modified_ns,
                  module->image.size ? chunk_crc(module->image.bytes, module->image.size) : 0);
    text_append_hex(&text, module->build_id);
    buffer_format(&text, " %s", module->path);
    return buffer_text(&text);
}

void journal_ids_visit_module(struct journal_reader *reader, struct journal_module module) {
    if (!map_get(&reader->modules, module.id) &&
        number_by_identity(&reader->module_identities, &reader->modules,
                           identify_module(reader, &module), &module.id) &&
        reader->visitor.module)
        reader->visitor.module(reader->visitor.context, &module);
}
