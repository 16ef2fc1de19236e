/* Records what was run, where and when. */
#pragma once

#include "collect/collect.h"
#include "store/journal_writer.h"

#include <sys/types.h>

void run_facts_write_machine(struct journal_writer *journal);
/* `command` ends with NULL. */
void run_facts_write_command(struct journal_writer *journal, char *const *command);
/* Its place in a job; or if the program is the launcher, what that leaves out. */
void run_facts_write_job(struct journal_writer *journal, const struct collect_options *options,
                         pid_t target);
