#include "store/journal_format.h"

#include <zlib.h>

uint32_t chunk_crc(const void *bytes, size_t size) {
    return (uint32_t)crc32_z(0, bytes, size);
}

uint32_t chunk_header_crc(const struct chunk_header *header) {
    return chunk_crc(header, offsetof(struct chunk_header, header_crc));
}

void journal_put_id(struct buffer *column, uint32_t id, uint32_t *highest) {
    if (id <= *highest) {
        buffer_put_uleb(column, (uint64_t)id << 1);
    } else {
        buffer_put_uleb(column, (uint64_t)(id - *highest) << 1 | 1);
        *highest = id;
    }
}

uint64_t journal_get_id(struct cursor *column, uint64_t *highest) {
    uint64_t code = cursor_uleb(column);
    return code & 1 ? *highest += code >> 1 : code >> 1;
}

void journal_put_module(struct buffer *out, const struct journal_module *module) {
    buffer_put_uleb(out, module->id);
    buffer_put_uleb(out, module->kind);
    buffer_put_string(out, module->path);
    buffer_put_string(out, module->held_path);
    buffer_put_string(out, module->root_path);
    buffer_put_span(out, module->build_id);
    buffer_put_uleb(out, module->file_size);
    buffer_put_uleb(out, module->modified_ns);
    buffer_put_uleb(out, module->base);
    buffer_put_uleb(out, module->pid);
    buffer_put_span(out, module->image);
}

struct journal_module journal_get_module(struct cursor *in) {
    struct journal_module module;
    module.id = (uint32_t)cursor_uleb(in);
    module.kind = (enum module_kind)cursor_uleb(in);
    module.path = cursor_string(in);
    module.held_path = cursor_string(in);
    module.root_path = cursor_string(in);
    module.build_id = cursor_span(in);
    module.file_size = cursor_uleb(in);
    module.modified_ns = cursor_uleb(in);
    module.base = cursor_uleb(in);
    module.pid = (uint32_t)cursor_uleb(in);
    module.image = cursor_span(in);
    return module;
}

void journal_put_thread(struct buffer *out, const struct journal_thread *thread) {
    buffer_put_uleb(out, thread->id);
    buffer_put_uleb(out, thread->process);
    buffer_put_uleb(out, thread->pid);
    buffer_put_uleb(out, thread->tid);
    buffer_put_string(out, thread->name);
    buffer_put_string(out, thread->process_name);
    buffer_put_uleb(out, thread->begin_ns);
    buffer_put_uleb(out, thread->end_ns);
    buffer_put_uleb(out, thread->continues);
}

struct journal_thread journal_get_thread(struct cursor *in) {
    struct journal_thread thread;
    thread.id = (uint32_t)cursor_uleb(in);
    thread.process = (uint32_t)cursor_uleb(in);
    thread.pid = (uint32_t)cursor_uleb(in);
    thread.tid = (uint32_t)cursor_uleb(in);
    thread.name = cursor_string(in);
    thread.process_name = cursor_string(in);
    thread.begin_ns = cursor_uleb(in);
    thread.end_ns = cursor_uleb(in);
    thread.continues = cursor_uleb(in);
    return thread;
}

void journal_put_mark(struct buffer *out, const struct journal_mark *mark) {
    buffer_put_uleb(out, mark->time_ns);
    buffer_put_uleb(out, mark->kind);
    buffer_put_string(out, mark->label);
}

struct journal_mark journal_get_mark(struct cursor *in) {
    struct journal_mark mark;
    mark.time_ns = cursor_uleb(in);
    mark.kind = (enum mark_kind)cursor_uleb(in);
    mark.label = cursor_string(in);
    return mark;
}

void journal_put_task(struct buffer *out, const struct journal_task *task) {
    buffer_put_uleb(out, task->id);
    buffer_put_uleb(out, task->parent);
    buffer_put_string(out, task->name);
}

struct journal_task journal_get_task(struct cursor *in) {
    struct journal_task task;
    task.id = (uint32_t)cursor_uleb(in);
    task.parent = (uint32_t)cursor_uleb(in);
    task.name = cursor_string(in);
    return task;
}

void journal_put_object(struct buffer *out, const struct journal_object *object) {
    buffer_put_uleb(out, object->id);
    buffer_put_uleb(out, object->role);
    buffer_put_string(out, object->kind);
    buffer_put_string(out, object->label);
    buffer_put_uleb(out, object->thread);
    buffer_put_uleb(out, object->address);
    buffer_put_uleb(out, object->variable);
    buffer_put_uleb(out, object->saw_making);
    buffer_put_uleb(out, object->frame_count);
    for (size_t i = object->frame_count; i-- > 0;)
        buffer_put_uleb(out, object->frames[i]);
    if (object->size)
        buffer_put_uleb(out, object->size);
}

struct journal_object journal_get_object(struct cursor *in) {
    struct journal_object object = {0};
    object.id = (uint32_t)cursor_uleb(in);
    uint64_t role = cursor_uleb(in);
    object.role = role < ROLE_COUNT ? (enum object_role)role : ROLE_OTHER;
    object.kind = cursor_string(in);
    object.label = cursor_string(in);
    object.thread = (uint32_t)cursor_uleb(in);
    object.address = cursor_uleb(in);
    object.variable = cursor_uleb(in);
    object.saw_making = cursor_uleb(in);
    object.frame_count = cursor_uleb(in);
    in->failed |= object.frame_count > cursor_left(in);
    return object;
}

void journal_put_code(struct buffer *out, const struct journal_code *code) {
    buffer_put_uleb(out, code->first);
    buffer_put_uleb(out, code->size);
    buffer_put_string(out, code->name);
}

struct journal_code journal_get_code(struct cursor *in) {
    struct journal_code code;
    code.first = cursor_uleb(in);
    code.size = cursor_uleb(in);
    code.name = cursor_string(in);
    return code;
}

void journal_put_counter(struct buffer *out, const struct journal_counter *counter) {
    buffer_put_uleb(out, counter->time_ns);
    buffer_put_string(out, counter->name);
    buffer_put_uleb(out, counter->updates);
    buffer_put_uleb(out, real_to_bits(counter->least));
    buffer_put_uleb(out, real_to_bits(counter->most));
    buffer_put_uleb(out, real_to_bits(counter->last));
}

struct journal_counter journal_get_counter(struct cursor *in) {
    struct journal_counter counter;
    counter.time_ns = cursor_uleb(in);
    counter.name = cursor_string(in);
    counter.updates = cursor_uleb(in);
    counter.least = real_from_bits(cursor_uleb(in));
    counter.most = real_from_bits(cursor_uleb(in));
    counter.last = real_from_bits(cursor_uleb(in));
    return counter;
}

void journal_put_totals(struct buffer *out, const struct journal_totals *totals) {
    buffer_put_uleb(out, totals->time_ns);
    buffer_put_uleb(out, totals->paused_ns);
    buffer_put_uleb(out, totals->cpu_ns);
    buffer_put_uleb(out, totals->system_ns);
    buffer_put_uleb(out, totals->lost_samples);
    buffer_put_uleb(out, totals->final);
}

struct journal_totals journal_get_totals(struct cursor *in) {
    struct journal_totals totals;
    totals.time_ns = cursor_uleb(in);
    totals.paused_ns = cursor_uleb(in);
    totals.cpu_ns = cursor_uleb(in);
    totals.system_ns = cursor_uleb(in);
    totals.lost_samples = cursor_uleb(in);
    totals.final = cursor_uleb(in);
    return totals;
}
