/* Records what was run, where and when. */
#pragma once

#include "store/journal_writer.h"

void run_facts_write_machine(struct journal_writer *journal);
/* `command` ends with NULL. */
void run_facts_write_command(struct journal_writer *journal, char *const *command);
