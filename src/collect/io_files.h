/* The files that the I/O wrappers name (wire/io.h), as objects of the journal. */
#pragma once

#include "collect/annotations.h"
#include "wire/io.h"

/* Set the first two, and zero the rest. */
struct io_files {
    struct recorder *recorder;
    size_t limit;          /* of the names that are told apart */
    struct interner names; /* each begins with a digit, its kind */
    u32_vector objects;    /* by name, less one; 0 until it is stored */
    struct map numbers;    /* names, by process and number */
    /* The names that threads are in the middle of sending. */
    VECTOR(struct io_partial_name {
        uint32_t thread;
        struct buffer text;
    }) partial_names;
};

void io_files_deinit(struct io_files *files);

/* Takes STREAM_IO_NAME and STREAM_IO_FILE. */
void io_files_add(struct io_files *files, const struct annotated_thread *thread,
                  const struct annotation *event);
/* Forgets what the thread has sent of a name. */
void io_files_abandon(struct io_files *files, uint32_t thread);

uint32_t io_files_object(struct io_files *files, uint32_t process, uint32_t number);
