#include "binary/landing_pads.h"

#include "binary/encoded_pointer.h"

bool landing_pads_find(const struct elf_image *image, const struct frame_entry *entry,
                       u64_vector *addresses) {
    uint64_t table = entry->handlers_address, origin = entry->begin_address;
    if (!table)
        return true;
    struct cursor in = cursor_at(elf_image_bytes_at(image, table), 0);
    uint8_t encoding = (uint8_t)cursor_unsigned(&in, 1);
    if (encoding != DW_EH_PE_omit)
        origin = encoded_pointer_read(&in, encoding, table, image->word_size);
    if (cursor_unsigned(&in, 1) != DW_EH_PE_omit)
        cursor_uleb(&in); /* the way to the types */
    encoding = (uint8_t)cursor_unsigned(&in, 1);
    struct cursor sites = cursor_at(cursor_span(&in), 0);
    while (cursor_left(&sites)) {
        encoded_pointer_read(&sites, encoding, 0, image->word_size); /* the calls' start */
        encoded_pointer_read(&sites, encoding, 0, image->word_size); /* and length */
        uint64_t pad = encoded_pointer_read(&sites, encoding, 0, image->word_size);
        cursor_uleb(&sites); /* the action */
        if (pad)
            vector_push(addresses, origin + pad);
    }
    return !in.failed && !sites.failed;
}
