/* The files of a result whose program ran again to have its loops measured. The survey's journals
 * lie in a folder, and give the times. Each later run is a round: its ranks leave a small database
 * each, and the one that concludes adds another about the machine. */
#pragma once

#include "store/result.h"

#define LOOP_FILE_MACHINE UINT32_MAX /* in place of a rank */

struct loop_file {
    uint32_t round, rank;
};

typedef VECTOR(struct loop_file) loop_file_vector;

/* The caller frees it. */
NEVER_NULL char *loop_file_path(const char *directory, struct loop_file file);
/* By round, then rank. The caller releases it. */
loop_file_vector loop_files_list(const char *directory);

/* Where the journals with a result's times are: its survey's folder, or else the directory itself.
 * The caller frees it. */
NEVER_NULL char *loop_files_find_journals(const char *directory);

/* Moves a survey's journal into the folder, and removes its result.db. */
MUST_USE struct error *loop_files_set_aside(const char *directory);
/* Gives a new result the survey and the rounds of an earlier one. */
MUST_USE struct error *loop_files_inherit(const char *earlier, const char *directory);
/* Undoes that, for a run that never began. */
void loop_files_discard(const char *directory);
