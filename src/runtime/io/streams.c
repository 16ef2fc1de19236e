/* A FILE reaches the kernel by calls inside the C library, which no preloaded `write` sees. But
 * each goes through a table of functions, whose layout is part of glibc's ABI. So three entries of
 * those tables are replaced. That sees each filling and flushing of a buffer, whatever caused it,
 * and costs a buffered call nothing. */
#include "runtime/io/streams.h"

#include "runtime/io/record.h"
#include "runtime/link.h"

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    ENTRIES_BEFORE_READ = 14,
};

struct entries {
    ssize_t (*read)(FILE *stream, void *bytes, ssize_t size);
    ssize_t (*write)(FILE *stream, const void *bytes, ssize_t size);
    void *seek;
    int (*close)(FILE *stream);
};

static struct entries originals;
static THREAD_LOCAL unsigned write_count;

static ssize_t stream_read(FILE *stream, void *bytes, ssize_t size) {
    struct call call = record_begin(stream->_fileno);
    ssize_t result = originals.read(stream, bytes, size);
    record_end(call, IO_READS, result, PROBE_CALLER);
    return result;
}

static ssize_t stream_write(FILE *stream, const void *bytes, ssize_t size) {
    struct call call = record_begin(stream->_fileno);
    ssize_t result = originals.write(stream, bytes, size);
    record_end(call, IO_WRITES, result, PROBE_CALLER);
    write_count++;
    return result;
}

static int stream_close(FILE *stream) {
    struct call call = record_begin(stream->_fileno);
    files_forget(call.descriptor);
    int result = originals.close(stream);
    files_forget(call.descriptor);
    record_end(call, 0, 0, PROBE_CALLER);
    return result;
}

struct segment {
    uintptr_t begin, end;
    bool is_protected;
};

/* Finds the data around the address `begin`: what is read-only after relocation, if it is in that.
 */
static int find_segment(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct segment *found = argument;
    uintptr_t address = found->begin;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        uintptr_t begin = module->dlpi_addr + header->p_vaddr;
        bool is_protected = header->p_type == PT_GNU_RELRO;
        if (address - begin < header->p_filesz && !found->is_protected &&
            (is_protected || (header->p_type == PT_LOAD && header->p_flags & PF_W)))
            *found = (struct segment){begin, begin + header->p_filesz, is_protected};
    }
    return found->end != 0;
}

/* The loader leaves a last, partial page writable. */
static bool protect(const struct segment *segment, int protection) {
    uintptr_t begin = segment->begin & -system_page_size(),
              end = segment->end & -system_page_size();
    return !segment->is_protected || system_call(SYS_mprotect, begin, end - begin, protection) == 0;
}

/* The tables for wide streams and for popen have no public name, and are found by their content. */
bool streams_intercept(void) {
    void **table = dlsym(RTLD_NEXT, "_IO_file_jumps");
    if (!table || table[ENTRIES_BEFORE_READ] != dlsym(RTLD_NEXT, "_IO_file_read"))
        return false;
    originals = *(struct entries *)&table[ENTRIES_BEFORE_READ];
    struct segment segment = {(uintptr_t)table};
    if (!dl_iterate_phdr(find_segment, &segment) || !protect(&segment, PROT_READ | PROT_WRITE))
        return false;
    for (uintptr_t at = segment.begin & -sizeof(void *); at + sizeof originals <= segment.end;
         at += sizeof(void *)) {
        struct entries *entries = system_pointer(at);
        if (entries->read != originals.read || entries->write != originals.write)
            continue;
        entries->read = stream_read;
        entries->write = stream_write;
        if (entries->close == originals.close)
            entries->close = stream_close;
    }
    protect(&segment, PROT_READ);
    return true;
}

#define WRAP_OPEN(name, parameters, arguments)                                                     \
    WRAPPER(FILE *, name, RECORD_UNPACK parameters) {                                              \
        uint64_t begin_stamp = sonde_runtime_stamp();                                              \
        FILE *stream = NEXT(name)(RECORD_UNPACK arguments);                                        \
        record_opening(begin_stamp, stream ? stream->_fileno : -1, PROBE_CALLER);                  \
        return stream;                                                                             \
    }

WRAP_OPEN(fopen, (const char *path, const char *mode), (path, mode))
WRAP_OPEN(fopen64, (const char *path, const char *mode), (path, mode))

/* Its time has the flush of the old file in it, which is counted already. */
#define WRAP_REOPEN(name)                                                                          \
    WRAPPER(FILE *, name, const char *path, const char *mode, FILE *old) {                         \
        int descriptor = old->_fileno;                                                             \
        FILE *stream = NEXT(name)(path, mode, old);                                                \
        files_forget(descriptor);                                                                  \
        record_opening(sonde_runtime_stamp(), stream ? stream->_fileno : -1, PROBE_CALLER);        \
        return stream;                                                                             \
    }

WRAP_REOPEN(freopen)
WRAP_REOPEN(freopen64)

WRAPPER(int, pclose, FILE *stream) {
    int descriptor = stream->_fileno;
    int result = NEXT(pclose)(stream);
    files_forget(descriptor);
    return result;
}

/* Before glibc 2.37, dprintf goes through the tables. Since then it does not. */
static int end_printing(struct call call, unsigned earlier_count, int result, const void *caller) {
    if (write_count == earlier_count && result > 0)
        record_end(call, IO_WRITES, result, caller);
    return result;
}

#define PRINT(name, ...)                                                                           \
    ({                                                                                             \
        unsigned earlier_count = write_count;                                                      \
        struct call call = record_begin(file);                                                     \
        end_printing(call, earlier_count, NEXT(name)(file, __VA_ARGS__), PROBE_CALLER);            \
    })

WRAPPER(int, vdprintf, int file, const char *format, va_list values) {
    return PRINT(vdprintf, format, values);
}

WRAPPER(int, __vdprintf_chk, int file, int level, const char *format, va_list values) {
    return PRINT(__vdprintf_chk, level, format, values);
}

WRAPPER(int, dprintf, int file, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int result = PRINT(vdprintf, format, values);
    va_end(values);
    return result;
}

WRAPPER(int, __dprintf_chk, int file, int level, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int result = PRINT(__vdprintf_chk, level, format, values);
    va_end(values);
    return result;
}
