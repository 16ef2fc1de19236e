/* When a result was begun, by its own record: a copy of it may have other file times. */
#pragma once

#include <stdint.h>

/* 0 if its journal does not tell, or does not yet. */
uint64_t journal_start_unix_ns(const char *directory);
