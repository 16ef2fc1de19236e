/* The events of OpenMP's parallel regions. Their operands are:
 *
 *   STREAM_REGION_RUNTIME  an address in Sonde's wrappers, and one in the OpenMP runtime. It comes
 *                          before each opening. With 0 for the runtime, it says instead that
 *                          another tool has the runtime's attention.
 *   STREAM_REGION_OPEN     the instance, and the address of the region's code, or 0 if only the
 *                          call is known. The site is the opener's.
 *   STREAM_REGION_ENTER    the instance, and the size of the team. Each member sends it, a worker
 *                          with the runtime's call as its site.
 *   STREAM_REGION_LEAVE    none. The member has reached the barrier that ends the region.
 *   STREAM_REGION_CLOSE    the instance. It ends every member's wait, and workers are then idle.
 *   STREAM_REGION_TASK     1 when a thread breaks off a wait to run a task, and 0 on its return.
 *
 * An instance is a number that is unique in its process. */
#pragma once

#include "wire/waits.h"
