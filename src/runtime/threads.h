/* Starts and stops the tick in every thread and forked child, and tells the collector of them. */
#pragma once

/* For the first thread of a program. */
void threads_start_first(void);
