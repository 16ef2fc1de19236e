/* A clock that costs half of what clock_gettime does. It counts about once a nanosecond or more. */
#pragma once

#ifdef __aarch64__
#include "arch/aarch64/cycle_counter.h"
#else
#include "arch/x86_64/cycle_counter.h"
#endif
