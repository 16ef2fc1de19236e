/* The linker's table in .eh_frame_hdr is searched in place. Only where that is absent (static
 * programs) or has no answer (.debug_frame) is a section scanned, once, into a table of our own. */
#include "binary/frame_index.h"

#include "binary/address_range.h"
#include "binary/encoded_pointer.h"

#include <dwarf.h>
#include <string.h>

struct scanned_entry {
    uint64_t begin_address, offset;
};

struct frame_section {
    struct elf_section content;
    bool is_debug_frame, scanned;
    VECTOR(struct scanned_entry) entries;
};

struct frame_index {
    const struct elf_image *image;
    bool header_read;
    struct span table; /* pairs of 32-bit offsets from the header: to a function, to its entry */
    struct frame_section eh_frame, debug_frame;
};

struct frame_index *frame_index_create(const struct elf_image *image) {
    struct frame_index *index = memory_allocate(1, sizeof *index);
    index->image = image;
    index->debug_frame.is_debug_frame = true;
    return index;
}

void frame_index_destroy(struct frame_index *index) {
    if (!index)
        return;
    vector_deinit(&index->eh_frame.entries);
    vector_deinit(&index->debug_frame.entries);
    free(index);
}

/* Opens the record at `offset`, as a cursor that ends with it, and reads where its CIE is. For a
 * CIE that is UINT64_MAX. */
static struct cursor open_record(const struct frame_section *section, uint64_t offset,
                                 uint64_t *common_offset) {
    struct cursor in = cursor_at(section->content.data, offset);
    uint64_t length = cursor_unsigned(&in, 4);
    bool wide = length == UINT32_MAX;
    if (wide)
        length = cursor_unsigned(&in, 8);
    if (length > cursor_left(&in))
        in.failed = true;
    else
        in.data.size = in.offset + length;
    uint64_t id_offset = in.offset;
    if (section->is_debug_frame)
        *common_offset = (uint64_t)cursor_signed(&in, wide ? 8 : 4);
    else
        *common_offset = id_offset - cursor_unsigned(&in, 4);
    if (!section->is_debug_frame && *common_offset == id_offset)
        *common_offset = UINT64_MAX;
    return in;
}

struct encodings {
    uint8_t pointer, handlers;
    bool augmented;
};

static bool read_common(const struct frame_section *section, uint64_t offset, size_t word_size,
                        struct frame_entry *entry, struct encodings *encodings) {
    uint64_t common_offset;
    struct cursor in = open_record(section, offset, &common_offset);
    uint64_t version = cursor_unsigned(&in, 1);
    const char *augmentation = cursor_string(&in);
    if (version >= 4)
        cursor_bytes(&in, 2);
    entry->code_alignment = cursor_uleb(&in);
    entry->data_alignment = cursor_sleb(&in);
    entry->return_register = (uint32_t)(version == 1 ? cursor_unsigned(&in, 1) : cursor_uleb(&in));
    entry->signal_frame = strchr(augmentation, 'S');
    *encodings = (struct encodings){DW_EH_PE_absptr, DW_EH_PE_omit, *augmentation == 'z'};
    if (encodings->augmented) {
        struct cursor data = cursor_at(cursor_span(&in), 0);
        for (const char *letter = augmentation + 1; *letter; letter++) {
            if (*letter == 'R')
                encodings->pointer = (uint8_t)cursor_unsigned(&data, 1);
            else if (*letter == 'L')
                encodings->handlers = (uint8_t)cursor_unsigned(&data, 1);
            else if (*letter == 'P')
                encoded_pointer_read(&data, (uint8_t)cursor_unsigned(&data, 1), 0, word_size);
        }
    } else if (*augmentation && !entry->signal_frame) {
        return false;
    }
    entry->initial_instructions = cursor_bytes(&in, cursor_left(&in));
    return !in.failed && common_offset == UINT64_MAX;
}

static bool read_entry(const struct frame_section *section, uint64_t offset, size_t word_size,
                       struct frame_entry *entry) {
    uint64_t common_offset;
    struct encodings encodings;
    struct cursor in = open_record(section, offset, &common_offset);
    if (in.failed || !read_common(section, common_offset, word_size, entry, &encodings))
        return false;
    entry->begin_address =
        encoded_pointer_read(&in, encodings.pointer, section->content.address, word_size);
    entry->end_address =
        entry->begin_address + encoded_pointer_read(&in, encodings.pointer & 0x0f, 0, word_size);
    struct cursor data = cursor_at(encodings.augmented ? cursor_span(&in) : (struct span){0}, 0);
    uint64_t data_address = section->content.address + in.offset - data.data.size;
    entry->handlers_address = 0;
    if (encodings.handlers != DW_EH_PE_omit) {
        uint64_t address = encoded_pointer_read(&data, encodings.handlers, data_address, word_size);
        entry->handlers_address = address == data_address ? 0 : address;
    }
    entry->instructions = cursor_bytes(&in, cursor_left(&in));
    return !in.failed && entry->end_address > entry->begin_address;
}

static void read_header(struct frame_index *index) {
    const struct elf_section *header = &index->image->eh_frame_header;
    size_t word_size = index->image->word_size;
    struct cursor in = cursor_at(header->data, 0);
    struct span encodings = cursor_bytes(&in, 4);
    index->header_read = true;
    if (in.failed || encodings.bytes[0] != 1 ||
        encodings.bytes[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    uint64_t address = encoded_pointer_read(&in, encodings.bytes[1], header->address, word_size);
    uint64_t count = encoded_pointer_read(&in, encodings.bytes[2], header->address, word_size);
    index->table = cursor_bytes(&in, MIN(count, cursor_left(&in) / 8) * 8);
    index->eh_frame.content =
        (struct elf_section){address, elf_image_bytes_at(index->image, address)};
}

static uint64_t table_address(const struct frame_index *index, size_t row, size_t column) {
    int32_t offset;
    memcpy(&offset, index->table.bytes + 8 * row + 4 * column, sizeof offset);
    return index->image->eh_frame_header.address + (uint64_t)(int64_t)offset;
}

static bool find_in_table(const struct frame_index *index, uint64_t address,
                          struct frame_entry *entry) {
    size_t low = 0, high = index->table.size / 8;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table_address(index, middle, 0) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && read_entry(&index->eh_frame,
                             table_address(index, low - 1, 1) - index->eh_frame.content.address,
                             index->image->word_size, entry);
}

static void scan(const struct elf_image *image, struct frame_section *section) {
    section->scanned = true;
    section->content =
        elf_image_section(image, section->is_debug_frame ? ".debug_frame" : ".eh_frame");
    for (uint64_t offset = 0, common_offset; offset + 4 <= section->content.data.size;) {
        struct cursor record = open_record(section, offset, &common_offset);
        struct frame_entry entry;
        /* Entries of code that the linker discarded begin at 0. */
        if (read_entry(section, offset, image->word_size, &entry) && entry.begin_address)
            vector_push(&section->entries, (struct scanned_entry){entry.begin_address, offset});
        offset = record.data.size;
    }
    vector_sort(&section->entries, address_compare);
}

static bool find_by_scan(const struct elf_image *image, struct frame_section *section,
                         uint64_t address, struct frame_entry *entry) {
    if (!section->scanned)
        scan(image, section);
    size_t low = address_rank(section->entries.items, section->entries.count,
                              sizeof(struct scanned_entry), address);
    return low &&
           read_entry(section, section->entries.items[low - 1].offset, image->word_size, entry);
}

static bool covers(const struct frame_entry *entry, uint64_t address) {
    return entry->begin_address <= address && address < entry->end_address;
}

bool frame_index_find(struct frame_index *index, uint64_t address, struct frame_entry *entry) {
    if (!index->header_read)
        read_header(index);
    bool found = index->table.size ? find_in_table(index, address, entry)
                                   : find_by_scan(index->image, &index->eh_frame, address, entry);
    if (found && covers(entry, address))
        return true;
    return find_by_scan(index->image, &index->debug_frame, address, entry) &&
           covers(entry, address);
}
