#include "binary/line_table.h"

#include "base/cursor.h"
#include "binary/address_range.h"
#include "binary/section.h"
#include "binary/source_path.h"

#include <dwarf.h>

struct line_file {
    const char *name;
    uint64_t directory;
    const char *path; /* joined on first use */
};

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

/* Rows with rising addresses. */
struct line_sequence {
    struct address_range range;
    size_t first, count;
};

typedef VECTOR(struct line_file) line_file_vector;

struct line_table {
    const struct debug_sections *sections;
    struct interner *paths;
    const char *directory;
    line_file_vector directories, files;

    size_t offset_size;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct span operand_counts;
    struct cursor program; /* what has not been run yet */

    VECTOR(struct line_row) rows;
    VECTOR(struct line_sequence) sequences;
};

static void read_old_lists(struct line_table *table, struct cursor *cursor) {
    vector_push(&table->directories, (struct line_file){.name = ""});
    for (const char *name = cursor_string(cursor); *name; name = cursor_string(cursor))
        vector_push(&table->directories, (struct line_file){.name = name});
    vector_push(&table->files, (struct line_file){.name = ""});
    for (const char *name = cursor_string(cursor); *name; name = cursor_string(cursor)) {
        vector_push(&table->files, (struct line_file){name, cursor_uleb(cursor)});
        cursor_uleb(cursor); /* time */
        cursor_uleb(cursor); /* size */
    }
}

static uint64_t read_field(const struct line_table *table, struct cursor *cursor, uint64_t form,
                           const char **text) {
    switch (form) {
    case DW_FORM_string:
        *text = cursor_string(cursor);
        return 0;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        *text =
            section_string(table->sections->data[form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR],
                           cursor_unsigned(cursor, table->offset_size));
        return 0;
    case DW_FORM_udata:
        return cursor_uleb(cursor);
    case DW_FORM_data1:
        return cursor_unsigned(cursor, 1);
    case DW_FORM_data2:
        return cursor_unsigned(cursor, 2);
    case DW_FORM_data4:
        return cursor_unsigned(cursor, 4);
    case DW_FORM_data8:
        return cursor_unsigned(cursor, 8);
    case DW_FORM_data16:
        return cursor_bytes(cursor, 16).size;
    case DW_FORM_block:
        return cursor_span(cursor).size;
    default:
        cursor->failed = true;
        return 0;
    }
}

/* DWARF 5 lists the fields of an entry, and then the entries. */
static void read_list(struct line_table *table, struct cursor *cursor, line_file_vector *list) {
    uint64_t field_count = cursor_unsigned(cursor, 1);
    struct cursor layout = *cursor;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_uleb(cursor);
    for (uint64_t left = cursor_uleb(cursor); left && field_count && !cursor->failed; left--) {
        struct line_file entry = {.name = ""};
        struct cursor fields = layout;
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t content = cursor_uleb(&fields);
            const char *text = "";
            uint64_t number = read_field(table, cursor, cursor_uleb(&fields), &text);
            if (content == DW_LNCT_path)
                entry.name = text;
            else if (content == DW_LNCT_directory_index)
                entry.directory = number;
        }
        vector_push(list, entry);
    }
}

static void read_header(struct line_table *table, uint64_t offset) {
    struct cursor section = cursor_at(table->sections->data[DEBUG_LINE], offset);
    struct cursor cursor = cursor_at(debug_sections_read_unit(&section, &table->offset_size), 0);
    uint64_t version = cursor_unsigned(&cursor, 2);
    if (version < 2 || version > 5)
        return;
    if (version == 5)
        cursor_bytes(&cursor, 2); /* the sizes of an address and a segment */
    struct span header = cursor_bytes(&cursor, cursor_unsigned(&cursor, table->offset_size));
    struct cursor program = cursor;
    cursor = cursor_at(header, 0);
    table->instruction_size = (uint8_t)cursor_unsigned(&cursor, 1);
    cursor_bytes(&cursor, version >= 4 ? 2 : 1); /* operations per instruction; is_stmt */
    table->line_base = (int8_t)cursor_signed(&cursor, 1);
    table->line_range = (uint8_t)cursor_unsigned(&cursor, 1);
    table->opcode_base = (uint8_t)cursor_unsigned(&cursor, 1);
    table->operand_counts = cursor_bytes(&cursor, table->opcode_base - UINT64_C(1));
    if (cursor.failed || !table->line_range)
        return;
    table->program = program;
    if (version < 5) {
        read_old_lists(table, &cursor);
    } else {
        read_list(table, &cursor, &table->directories);
        read_list(table, &cursor, &table->files);
    }
}

struct line_table *line_table_create(const struct debug_sections *sections, uint64_t offset,
                                     const char *directory, struct interner *paths) {
    struct line_table *table = memory_allocate(1, sizeof *table);
    table->sections = sections;
    table->paths = paths;
    table->directory = directory ? directory : "";
    read_header(table, offset);
    return table;
}

void line_table_destroy(struct line_table *table) {
    vector_deinit(&table->directories);
    vector_deinit(&table->files);
    vector_deinit(&table->rows);
    vector_deinit(&table->sequences);
    free(table);
}

const char *line_table_file(struct line_table *table, uint64_t index) {
    if (index >= table->files.count || !*table->files.items[index].name)
        return NULL;
    struct line_file *file = &table->files.items[index];
    if (!file->path) {
        const line_file_vector *directories = &table->directories;
        /* Directory 0 is the one of the compilation, and the others may be relative to it. */
        bool has_base = directories->count && *directories->items[0].name;
        bool has_folder = file->directory && file->directory < directories->count;
        AUTO_FREE char *path = source_path_join(
            has_base ? directories->items[0].name : table->directory,
            has_folder ? directories->items[file->directory].name : "", file->name);
        file->path = interner_string(table->paths, interner_add(table->paths, path));
    }
    return file->path;
}

struct line_machine {
    struct line_row row;
    size_t first; /* of the rows of the open sequence */
};

/* Of several rows for one address, the last describes the instruction. */
static void emit_row(struct line_table *table, const struct line_machine *machine) {
    struct line_row row = machine->row;
    if (table->rows.count > machine->first && vector_last(&table->rows)->address >= row.address)
        table->rows.count--;
    if (table->rows.count > machine->first && vector_last(&table->rows)->line == row.line &&
        vector_last(&table->rows)->file == row.file)
        return;
    vector_push(&table->rows, row);
}

/* The linker moves the lines of code that it discards to address 0. */
static void end_sequence(struct line_table *table, struct line_machine *machine) {
    size_t count = table->rows.count - machine->first;
    uint64_t begin = count ? table->rows.items[machine->first].address : 0;
    if (begin && begin < machine->row.address)
        vector_push(&table->sequences,
                    (struct line_sequence){{begin, machine->row.address}, machine->first, count});
    else
        table->rows.count = machine->first;
    *machine = (struct line_machine){{.file = 1, .line = 1}, table->rows.count};
}

static void run_extended(struct line_table *table, struct line_machine *machine) {
    struct cursor operands = cursor_at(cursor_span(&table->program), 0);
    uint64_t opcode = cursor_unsigned(&operands, 1);
    size_t size = cursor_left(&operands);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(table, machine);
    else if (opcode == DW_LNE_set_address && size && size <= sizeof(uint64_t))
        machine->row.address = cursor_unsigned(&operands, size);
}

static void run_standard(struct line_table *table, struct line_machine *machine, uint8_t opcode) {
    struct cursor *program = &table->program;
    struct line_row *row = &machine->row;
    switch (opcode) {
    case 0:
        run_extended(table, machine);
        break;
    case DW_LNS_copy:
        emit_row(table, machine);
        break;
    case DW_LNS_advance_pc:
        row->address += cursor_uleb(program) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_sleb(program);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_uleb(program);
        break;
    case DW_LNS_const_add_pc:
        row->address += (uint64_t)((UINT8_MAX - table->opcode_base) / table->line_range) *
                        table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_unsigned(program, 2);
        break;
    default:
        for (uint8_t left = table->operand_counts.bytes[opcode - 1]; left; left--)
            cursor_uleb(program);
    }
}

static void run_program(struct line_table *table) {
    struct line_machine machine = {.row = {.file = 1, .line = 1}};
    while (cursor_left(&table->program)) {
        uint8_t opcode = table->program.data.bytes[table->program.offset++];
        if (opcode < table->opcode_base) {
            run_standard(table, &machine, opcode);
            continue;
        }
        int step = opcode - table->opcode_base;
        machine.row.address += (uint64_t)(step / table->line_range) * table->instruction_size;
        machine.row.line += (uint32_t)(table->line_base + step % table->line_range);
        emit_row(table, &machine);
    }
    vector_sort(&table->sequences, address_compare);
}

struct line_span line_table_find(struct line_table *table, uint64_t address) {
    if (cursor_left(&table->program))
        run_program(table);
    const struct line_sequence *sequence = ADDRESS_FIND(&table->sequences, address);
    if (!sequence) {
        size_t next = ADDRESS_RANK(&table->sequences, address);
        bool is_last = next == table->sequences.count;
        return (struct line_span){
            .end_address = is_last ? UINT64_MAX : table->sequences.items[next].range.begin};
    }
    const struct line_row *rows = table->rows.items + sequence->first;
    size_t next = address_rank(rows, sequence->count, sizeof *rows, address);
    struct line_span span = {.end_address =
                                 next < sequence->count ? rows[next].address : sequence->range.end};
    if (next && rows[next - 1].line) {
        span.file = line_table_file(table, rows[next - 1].file);
        span.line = span.file ? rows[next - 1].line : 0;
    }
    return span;
}
