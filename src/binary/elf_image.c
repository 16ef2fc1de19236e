#include "binary/elf_image.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static uintptr_t page_size;

/* A mapped file was cut short, as `cp` does to its target. Zeros are malformed input, which every
 * parser handles. */
static void replace_lost_page(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    char *page = (char *)info->si_addr - ((uintptr_t)info->si_addr & (page_size - 1));
    if (info->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED) {
        (void)signal(signal_number, SIG_DFL);
        (void)raise(signal_number);
    }
}

static void set_up_once(void) {
    elf_version(EV_CURRENT);
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static void set_up(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_once);
}

/* As much of the range as the file has. */
static struct span file_range(const struct elf_image *image, uint64_t offset, uint64_t size) {
    struct cursor cursor = cursor_at(image->file, offset);
    return cursor_bytes(&cursor, MIN(size, cursor_left(&cursor)));
}

static void find_build_id(struct elf_image *image, struct span notes, uint64_t alignment) {
    uint64_t mask = alignment == 8 ? 7 : 3;
    for (struct cursor in = cursor_at(notes, 0); cursor_left(&in) && !image->build_id.size;) {
        uint64_t name_size = cursor_unsigned(&in, 4);
        uint64_t content_size = cursor_unsigned(&in, 4);
        uint64_t type = cursor_unsigned(&in, 4);
        struct span name = cursor_bytes(&in, name_size);
        cursor_bytes(&in, -in.offset & mask);
        struct span content = cursor_bytes(&in, content_size);
        if (type == NT_GNU_BUILD_ID && name.size == 4 && memcmp(name.bytes, "GNU", 4) == 0)
            image->build_id = content;
        cursor_bytes(&in, -in.offset & mask);
    }
}

static void read_segments(struct elf_image *image) {
    size_t count = 0;
    GElf_Phdr header;
    elf_getphdrnum(image->elf, &count);
    for (size_t i = 0; i < count && gelf_getphdr(image->elf, (int)i, &header); i++) {
        struct span data = file_range(image, header.p_offset, header.p_filesz);
        if (header.p_type == PT_LOAD)
            vector_push(&image->segments,
                        (struct elf_segment){header.p_vaddr, header.p_offset, header.p_filesz,
                                             header.p_memsz, header.p_flags & PF_X});
        else if (header.p_type == PT_GNU_EH_FRAME)
            image->eh_frame_header = (struct elf_section){header.p_vaddr, data};
        else if (header.p_type == PT_NOTE)
            find_build_id(image, data, header.p_align);
    }
}

/* Takes over `file`. */
static struct error *parse(struct span file, bool mapped, struct elf_image **image) {
    struct elf_image *fresh = memory_allocate(1, sizeof *fresh);
    fresh->file = file;
    fresh->mapped = mapped;
    fresh->elf = elf_memory((char *)file.bytes, file.size);
    GElf_Ehdr header;
    if (!fresh->elf || !gelf_getehdr(fresh->elf, &header) ||
        header.e_ident[EI_DATA] != ELFDATA2LSB) {
        elf_image_destroy(fresh);
        return error_damaged("it is not a valid ELF file");
    }
    fresh->machine = header.e_machine;
    fresh->word_size = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    fresh->entry_address = header.e_entry;
    read_segments(fresh);
    /* Files of debug information may have no segments. */
    if (!fresh->build_id.size)
        find_build_id(fresh, elf_image_section(fresh, ".note.gnu.build-id").data, 4);
    *image = fresh;
    return NULL;
}

struct error *elf_image_open(const char *path, struct elf_image **image) {
    CLEANUP(file_close) int descriptor = file_open_regular(path);
    if (descriptor < 0)
        return error_failure("%s", strerror(errno));
    return elf_image_map(descriptor, image);
}

struct error *elf_image_map(int descriptor, struct elf_image **image) {
    set_up();
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_failure("%s", strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size < (off_t)sizeof(Elf32_Ehdr))
        return error_damaged("it is not a valid ELF file");
    /* Writable, because libelf updates a section's header in place when it decompresses it. */
    size_t size = (size_t)status.st_size;
    void *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_failure("%s", strerror(errno));
    TRY(parse((struct span){bytes, size}, true, image));
    (*image)->modified_ns = clock_timespec_ns(status.st_mtim);
    return NULL;
}

struct error *elf_image_from_memory(struct span bytes, struct elf_image **image) {
    set_up();
    struct buffer copy = {0};
    buffer_append(&copy, bytes.bytes, bytes.size);
    return parse(buffer_span(&copy), false, image);
}

void elf_image_destroy(struct elf_image *image) {
    if (!image)
        return;
    elf_end(image->elf);
    if (image->mapped)
        munmap((void *)image->file.bytes, image->file.size);
    else
        free((void *)image->file.bytes);
    vector_deinit(&image->segments);
    free(image);
}

bool elf_image_has_build_id(const struct elf_image *image, struct span build_id) {
    return build_id.size && build_id.size == image->build_id.size &&
           memcmp(build_id.bytes, image->build_id.bytes, build_id.size) == 0;
}

bool elf_image_has_code(const struct elf_image *image) {
    VECTOR_FOR_EACH (segment, &image->segments)
        if (segment->executable && segment->file_size)
            return true;
    return false;
}

bool elf_image_address_of(const struct elf_image *image, uint64_t file_offset, uint64_t *address) {
    VECTOR_FOR_EACH (segment, &image->segments) {
        if (file_offset - segment->file_offset < segment->file_size) {
            *address = segment->address + (file_offset - segment->file_offset);
            return true;
        }
    }
    return false;
}

struct span elf_image_bytes_at(const struct elf_image *image, uint64_t address) {
    VECTOR_FOR_EACH (segment, &image->segments) {
        uint64_t inside = address - segment->address;
        if (inside < segment->file_size)
            return file_range(image, segment->file_offset + inside, segment->file_size - inside);
    }
    return (struct span){0};
}

struct elf_section elf_image_section(const struct elf_image *image, const char *name) {
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return (struct elf_section){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        const char *found =
            gelf_getshdr(section, &header) ? elf_strptr(image->elf, names, header.sh_name) : NULL;
        if (!found || strcmp(found, name) != 0 || header.sh_type == SHT_NOBITS)
            continue;
        if (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
            break;
        Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_buf)
            return (struct elf_section){header.sh_addr, {data->d_buf, data->d_size}};
    }
    return (struct elf_section){0};
}
