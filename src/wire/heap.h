/* What the allocator's wrappers tell the collector. A block is announced after it is allocated and
 * withdrawn before it is freed, so the events of one address are in order whatever the threads.
 *
 *   STREAM_HEAP_BLOCK   address, size           a block that stands for itself
 *   STREAM_HEAP_SAMPLE  address, weight : size  32 bits each; one that stands for `weight` bytes
 *   STREAM_HEAP_FREE    address                 of a block that was announced
 *   STREAM_HEAP_MAP     address, size           an anonymous mapping, in whole pages
 *   STREAM_HEAP_UNMAP   address, size           any range
 *   STREAM_HEAP_REMAP   address, size           the new place of the thread's last UNMAP
 *   STREAM_HEAP_UNDO                            the thread's last FREE or UNMAP failed
 *   STREAM_HEAP_HIDDEN                          the executable has its own malloc, which is unseen
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HEAP_USUAL_EXACT_SIZE (64 << 10)
#define HEAP_USUAL_OBJECT_SIZE 1024 /* where smaller blocks are not sampled */
#define HEAP_LARGEST_EXACT_SIZE (1 << 30)

struct heap_settings {
    uint32_t exact_size; /* every block of at least so many bytes is announced */
    bool samples_smaller;
};
