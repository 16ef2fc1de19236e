/* Files and paths. These set errno and return false or -1; the caller knows what to advise. */
#pragma once

#include "base/buffer.h"

/* Opens for reading, and refuses a pipe, device or folder, so that it cannot hang. */
int file_open_regular(const char *path);
/* Appends a regular file (those in /proc too) to `content`. Past `limit` bytes: EFBIG. */
MUST_USE bool file_read(const char *path, size_t limit, struct buffer *content);
MUST_USE bool file_write_all(int descriptor, const void *bytes, size_t size);
/* The number that a file starts with, or `fallback`. */
long file_read_number(const char *path, long fallback);

/* Makes a folder and its missing parents. It may exist already. */
MUST_USE bool file_make_directories(const char *path, unsigned mode);

/* CLEANUP(file_close) int descriptor = ...; accepts -1, and keeps errno. */
void file_close(int *descriptor);

/* Sonde's folder in the user's cache, which may not exist; or NULL. The caller frees it. */
char *file_cache_folder(void);

/* The part after the last slash. */
const char *file_base_name(const char *path);
