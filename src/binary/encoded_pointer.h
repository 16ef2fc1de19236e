/* The pointers in .eh_frame and in the tables of exception handlers. */
#pragma once

#include "base/cursor.h"

#include <dwarf.h>

/* `base` is the address of the cursor's first byte. */
static inline uint64_t encoded_pointer_read(struct cursor *in, uint8_t encoding, uint64_t base,
                                            size_t word_size) {
    uint64_t value = (encoding & 0x70) == DW_EH_PE_pcrel ? base + in->offset : 0;
    unsigned format = encoding & 0x07;
    bool is_signed = encoding & DW_EH_PE_signed;
    size_t size = format == DW_EH_PE_absptr ? word_size : (size_t)1 << (format - 1);
    if (format == DW_EH_PE_uleb128)
        value += is_signed ? (uint64_t)cursor_sleb(in) : cursor_uleb(in);
    else if (size <= 8)
        value += is_signed ? (uint64_t)cursor_signed(in, size) : cursor_unsigned(in, size);
    else
        in->failed = true;
    return word_size == 4 ? (uint32_t)value : value;
}
