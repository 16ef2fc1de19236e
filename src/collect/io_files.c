#include "collect/io_files.h"

#include <string.h>

static const struct {
    const char *name, *nameless, *others;
} kinds[IO_FILE_KIND_COUNT] = {
    [IO_FILE_STORAGE] = {FILE_KIND_STORAGE, "[unknown file]", "[other files]"},
    [IO_FILE_PIPE] = {FILE_KIND_PIPE, "[pipe]", "[pipe]"},
    [IO_FILE_SOCKET] = {FILE_KIND_SOCKET, "[socket]", "[socket]"},
    [IO_FILE_TERMINAL] = {FILE_KIND_TERMINAL, "[terminal]", "[terminal]"},
    [IO_FILE_DEVICE] = {FILE_KIND_DEVICE, "[device]", "[device]"},
    [IO_FILE_KERNEL] = {FILE_KIND_KERNEL, "[kernel]", "[kernel]"},
};

void io_files_deinit(struct io_files *files) {
    interner_deinit(&files->names);
    vector_deinit(&files->objects);
    map_deinit(&files->numbers);
    VECTOR_FOR_EACH (partial, &files->partial_names)
        buffer_deinit(&partial->text);
    vector_deinit(&files->partial_names);
}

static struct io_partial_name *find_partial(const struct io_files *files, uint32_t thread) {
    VECTOR_FOR_EACH (partial, &files->partial_names)
        if (partial->thread == thread)
            return partial;
    return NULL;
}

void io_files_abandon(struct io_files *files, uint32_t thread) {
    struct io_partial_name *partial = find_partial(files, thread);
    if (!partial)
        return;
    buffer_deinit(&partial->text);
    *partial = files->partial_names.items[--files->partial_names.count];
}

static uint32_t intern(struct io_files *files, enum io_file_kind kind, const char *name) {
    AUTO_FREE char *text = memory_format("%d%s", kind, name);
    if (*name != '/' || files->names.strings.count < files->limit ||
        interner_find(&files->names, text))
        return interner_add(&files->names, text);
    recorder_note(
        files->recorder,
        "The program used more than %zu files. The I/O of the later ones is summed as %s.",
        files->limit, kinds[IO_FILE_STORAGE].others);
    AUTO_FREE char *others = memory_format("%d%s", kind, kinds[kind].others);
    return interner_add(&files->names, others);
}

void io_files_add(struct io_files *files, const struct annotated_thread *thread,
                  const struct annotation *event) {
    if (!find_partial(files, thread->id))
        vector_push(&files->partial_names, (struct io_partial_name){thread->id});
    struct buffer *text = &find_partial(files, thread->id)->text;
    if (event->kind == STREAM_IO_NAME) {
        const char *piece = (const char *)event->operands;
        if (text->size < IO_NAME_LIMIT)
            buffer_append(text, piece, strnlen(piece, IO_NAME_PIECE_SIZE));
        return;
    }
    enum io_file_kind kind = (enum io_file_kind)(event->operands[1] % IO_FILE_KIND_COUNT);
    map_set(&files->numbers, map_pair(thread->process_id, (uint32_t)event->operands[0]),
            intern(files, kind, text->size ? buffer_text(text) : kinds[kind].nameless));
    io_files_abandon(files, thread->id);
}

uint32_t io_files_object(struct io_files *files, uint32_t process, uint32_t number) {
    uint32_t name = map_get(&files->numbers, map_pair(process, number));
    if (!name) {
        name =
            intern(files, IO_FILE_STORAGE,
                   number == IO_NUMBER_NOT_OPEN ? "[not opened]" : kinds[IO_FILE_STORAGE].nameless);
        map_set(&files->numbers, map_pair(process, number), name);
    }
    if (name > files->objects.count)
        vector_resize(&files->objects, name);
    uint32_t *object = &files->objects.items[name - 1];
    if (!*object) {
        const char *text = interner_string(&files->names, name);
        *object = recorder_add_object(files->recorder,
                                      (struct journal_object){.role = ROLE_IO,
                                                              .kind = kinds[*text - '0'].name,
                                                              .label = text + 1});
    }
    return *object;
}
