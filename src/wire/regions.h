/* The events of OpenMP's parallel regions. Their operands are:
 *
 *   STREAM_REGION_OPEN   the instance, and the address of the region's code. The site is the
 * opener's. STREAM_REGION_CLOSE  the instance. STREAM_REGION_ENTER  the instance, and the size of
 * the team. Each member sends it. STREAM_REGION_LEAVE  the instance. */
#pragma once

#include "wire/waits.h"
