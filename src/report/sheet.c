#include "report/sheet.h"

#include "base/text.h"

#include <string.h>

void sheet_deinit(struct sheet *sheet) {
    buffer_deinit(&sheet->text);
    buffer_deinit(&sheet->printable);
}

void sheet_flush(struct sheet *sheet, FILE *out) {
    fputs(buffer_text(&sheet->text), out);
    sheet->text.size = 0;
}

const char *sheet_printable(struct sheet *sheet, const char *text) {
    sheet->printable.size = 0;
    text_append_printable(&sheet->printable, text);
    return buffer_text(&sheet->printable);
}

void sheet_add_fact(struct sheet *sheet, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    terminal_append(&sheet->text, sheet->style, INK_BOLD, label);
    terminal_repeat(&sheet->text, " ", SHEET_LABEL_WIDTH - strlen(label));
    terminal_append_wrapped(&sheet->text, sheet->style, INK_PLAIN, SHEET_LABEL_WIDTH,
                            sheet_printable(sheet, text));
}

void sheet_add_heading(struct sheet *sheet, const char *heading) {
    buffer_append_text(&sheet->text, "\n");
    terminal_append_wrapped(&sheet->text, sheet->style, INK_BOLD, 0, heading);
}

void sheet_add_alarm(struct sheet *sheet, const char *heading) {
    buffer_append_text(&sheet->text, "\n");
    terminal_append_wrapped(&sheet->text, sheet->style, INK_RED, 0, heading);
}

void sheet_add_item(struct sheet *sheet, enum ink ink, const char *mark, const char *text) {
    terminal_append(&sheet->text, sheet->style, ink, mark);
    buffer_append_text(&sheet->text, " ");
    terminal_append_wrapped(&sheet->text, sheet->style, INK_PLAIN, SHEET_ITEM_INDENT,
                            sheet_printable(sheet, text));
}

void sheet_add_command(struct sheet *sheet, const char *command) {
    terminal_repeat(&sheet->text, " ", SHEET_ITEM_INDENT);
    terminal_append(&sheet->text, sheet->style, INK_CYAN, sheet_printable(sheet, command));
}
