/* Text for people that is no table: facts, headings and lists, wrapped to the terminal. */
#pragma once

#include "report/terminal.h"

#define SHEET_LABEL_WIDTH 10
#define SHEET_ITEM_INDENT 2

/* Set `style`, and zero the rest. */
struct sheet {
    const struct report_style *style;
    struct buffer text, printable;
};

void sheet_deinit(struct sheet *sheet);

/* Writes the text so far, and forgets it. */
void sheet_flush(struct sheet *sheet, FILE *out);
/* Valid until the sheet is used again. */
const char *sheet_printable(struct sheet *sheet, const char *text);

void sheet_add_fact(struct sheet *sheet, const char *label, const char *format, ...)
    PRINTF_LIKE(3, 4);
void sheet_add_heading(struct sheet *sheet, const char *heading);
/* A heading over something that is wrong. */
void sheet_add_alarm(struct sheet *sheet, const char *heading);
void sheet_add_item(struct sheet *sheet, enum ink ink, const char *mark, const char *text);
/* A command is never wrapped, so that it can be copied. The line is left open. */
void sheet_add_command(struct sheet *sheet, const char *command);
